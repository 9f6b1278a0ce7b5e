//! The factors that a kernel applies as it stores its sums.

use crate::simd::Lane;

/// `alpha` and `beta`, already rounded to the sum type. For integers alpha is 1, and beta 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct Scaling {
    pub alpha: f64,
    pub beta: f64,
}

impl Scaling {
    pub const PLAIN: Self = Self { alpha: 1.0, beta: 0.0 };

    /// The scaling for the block of depth at `start`: later blocks add to what the first one wrote.
    #[inline]
    pub fn at_depth(self, start: usize) -> Self {
        if start == 0 { self } else { Self { beta: 1.0, ..self } }
    }

    #[inline(always)]
    pub fn nonzero_beta<T: Lane>(self) -> Option<T> {
        (self.beta != 0.0).then_some(T::from_f64(self.beta))
    }
}
