//! Weights that multiply only once packed: grouped integers and 8-bit floats.

mod fp8;
mod grouped;

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::{Error, Matmul, Per, View, ViewMut};

use crate::harness::layout::Layout;
use crate::harness::tensor::Tensor;

type Run<'a> = &'a dyn Fn(Matmul, View<f32>, ViewMut<f32>) -> Result<(), Error>;

/// Tokens, rows of weights and depth for each kernel.
fn sizes() -> impl Strategy<Value = [usize; 3]> {
    prop_oneof![
        1 => [0..=2usize, 0..=2, 0..=3],
        3 => [1..=1usize, 1..=70, 1..=400],
        3 => [2..=9usize, 1..=40, 1..=300],
        2 => [10..=30usize, 1..=20, 1..=150],
    ]
}

/// Holds `run` to `alpha · x · wᵀ + beta · y + bias` in f64, on activations that quantizing doesn't change.
fn check_product([m, n, k]: [usize; 3], weights: &[f32], seed: u64, run: Run) -> TestCaseResult {
    let rng = &mut Rng::with_seed(seed);
    let values =
        Vec::from_iter((0..m * k).map(|_| f32::from(rng.i8(-1..=1)) * if rng.u8(..) < 3 { 5e4 } else { 127.0 }));
    let by_columns = Tensor::from_fn(&[k, m], Layout::ROW_MAJOR, |at| values[at[1] * k + at[0]]);
    let x = if rng.bool() { View::new(&values, &[m, k])? } else { by_columns.view().t() };
    let (mut y, matmul) = (vec![3.0; m * n], Matmul::new().alpha(0.5).beta(2.0).bias(Per::Tensor(1_f32)));
    run(if rng.bool() { matmul.cache_sizes(0, 0) } else { matmul }, x, ViewMut::new(&mut y, &[m, n])?)?;
    for (at, &found) in y.iter().enumerate() {
        let terms =
            (0..k).map(|step| f64::from(values[at / n * k + step]) * f64::from(weights[at % n * k + step]) / 2.0);
        let (exact, size) = (7.0 + terms.clone().sum::<f64>(), 7.0 + terms.map(f64::abs).sum::<f64>());
        let bound = (k.min(100) + 6) as f64 * f64::from(f32::EPSILON) / 2.0 * size;
        prop_assert!((f64::from(found) - exact).abs() <= bound, "{} for {} at {}", found, exact, at);
    }
    Ok(())
}
