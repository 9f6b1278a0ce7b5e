//! A complex sum, as real ones.

use super::expected::{Estimate, Precision};

/// The parts of `alpha·Σab + beta·previous`. Every number is its real part and its imaginary one.
pub fn sum(
    precision: Precision,
    factors: impl Iterator<Item = [[f64; 2]; 2]> + Clone,
    [alpha, beta]: [[f64; 2]; 2],
    previous: [f64; 2],
) -> [Estimate; 2] {
    let scaled = |part: usize, scaling| {
        let terms = factors.clone().flat_map(move |[a, b]| match part {
            0 => [([a[0], 0.0], b[0]), ([-a[1], 0.0], b[1])],
            _ => [([a[0], 0.0], b[1]), ([a[1], 0.0], b[0])],
        });
        Estimate::sum(precision, terms, scaling, None, previous[part])
    };
    [(0, -1.0), (1, 1.0)].map(|(part, sign)| {
        let straight = scaled(part, [alpha[0], beta[0]]);
        let crossed = [sign * alpha[1], sign * beta[1]];
        if crossed == [0.0; 2] { straight } else { straight.joined(scaled(1 - part, crossed), precision) }
    })
}
