//! Products drawn at random, with the distribution of `benches/peers`.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seam {
    Ndarray,
    Nalgebra,
    Gemm,
}

impl Seam {
    pub const ALL: [Self; 3] = [Self::Ndarray, Self::Nalgebra, Self::Gemm];
}

#[derive(Clone, Copy)]
pub struct Case {
    pub seam: Seam,
    /// `[m, k, n]`.
    pub sizes: [usize; 3],
    /// Of A, B and C.
    pub row_major: [bool; 3],
    pub is_double: bool,
}

impl Case {
    /// `count` for each seam in turn.
    pub fn drawn(seed: u64, count: usize) -> Vec<Self> {
        let of_seam = |seam| {
            let mut rng = Rng::with_seed(seed);
            let draw = move || Self {
                seam,
                sizes: [(); 3].map(|()| size(&mut rng)),
                row_major: [(); 3].map(|()| rng.bool()),
                is_double: rng.bool(),
            };
            std::iter::repeat_with(draw).filter(Self::is_kept).take(count)
        };
        Seam::ALL.into_iter().flat_map(of_seam).collect()
    }

    /// Of A, B and C.
    pub fn shapes(&self) -> [[usize; 2]; 3] {
        let [m, k, n] = self.sizes;
        [[m, k], [k, n], [m, n]]
    }

    fn is_kept(&self) -> bool {
        let [m, k, n] = self.sizes;
        // With a side of 5 or less nalgebra uses its own loops, patched or not.
        let arrives = self.seam != Seam::Nalgebra || m.min(k).min(n) > 5;
        arrives && m * k * n <= 1 << 28 && (m * k).max(k * n).max(m * n) <= 1 << 22
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([m, k, n], [a, b, c]) = (self.sizes, self.row_major.map(|by_rows| if by_rows { 'r' } else { 'c' }));
        write!(f, "{} {m}x{k}x{n} {a}{b}{c}", if self.is_double { "f64" } else { "f32" })
    }
}

/// Log-uniform within a class, each of which has its percentage of the draws.
fn size(rng: &mut Rng) -> usize {
    let (least, end): (f64, f64) = match rng.u8(..100) {
        0..12 => return 1,
        12..36 => (2.0, 17.0),
        36..62 => (17.0, 129.0),
        62..88 => (129.0, 2049.0),
        _ => (2049.0, 300_001.0),
    };
    (least * (end / least).powf(rng.f64())) as usize
}
