//! The threads of a product.

use tiermul::{Gemm, GemmElement};

/// The threads that a product may use.
#[derive(Clone, Copy, Debug)]
pub enum Parallelism {
    /// Only the caller's.
    None,
    /// Up to this many, from the current rayon pool. 0 is as many as the pool has.
    #[cfg(feature = "rayon")]
    Rayon(usize),
}

impl Parallelism {
    /// Gives its threads to a product of `work` real multiplications.
    #[inline(always)]
    #[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
    pub(crate) fn apply<T: GemmElement>(self, product: Gemm<'_, T>, work: usize) -> Gemm<'_, T> {
        match self {
            #[cfg(feature = "rayon")]
            Self::Rayon(count) if work >= crate::get_threading_threshold() => {
                let count = if count == 0 { rayon_core::current_num_threads() } else { count };
                product.threads(count).executor(&tiermul::Rayon)
            }
            _ => product.threads(1),
        }
    }
}
