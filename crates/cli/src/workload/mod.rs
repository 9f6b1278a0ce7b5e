//! One product, Y[…, m, n] = X[…, m, k] · W[…, n, k]ᵀ, with its types erased so that commands treat all alike.

mod accuracy;
mod batches;
mod input;
mod layout;
mod packing;
mod product;
mod shape;
mod types;
mod value;

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use tiermul::{Matmul, Tier};

pub use accuracy::Accuracy;
pub use batches::Batches;
pub use layout::{Layout, Layouts};
pub use shape::Shape;
pub use types::Types;

/// What to multiply.
pub struct Case<'a> {
    pub shape: Shape,
    pub batches: Batches,
    pub layouts: Layouts,
    /// W as a file stores it. Without it W is random, as X always is.
    pub weights: Option<&'a [u8]>,
}

impl Case<'_> {
    /// One product of random row-major matrices.
    pub fn new(shape: Shape) -> Self {
        Self { shape, batches: Batches::default(), layouts: Layouts::default(), weights: None }
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", self.shape, self.batches, self.layouts)
    }
}

/// How to multiply it.
#[derive(Clone, Copy)]
pub struct Settings {
    pub tier: Tier,
    pub alpha: f64,
    pub beta: f64,
    /// L1 and L2 bytes, in place of the library's.
    pub cache_sizes: Option<(usize, usize)>,
    /// For block formats only: leave the activations unquantized.
    pub f32_activations: bool,
    /// For bf16 weights only: round the activations to that type.
    pub bf16_activations: bool,
    /// Whether the weights are packed first.
    pub packed: bool,
    pub threads: usize,
}

impl Settings {
    pub fn plain(tier: Tier) -> Self {
        Self {
            tier,
            alpha: 1.0,
            beta: 0.0,
            cache_sizes: None,
            f32_activations: false,
            bf16_activations: false,
            packed: false,
            threads: 1,
        }
    }

    fn matmul(&self) -> Matmul<'static> {
        let matmul = Matmul::new()
            .tier(self.tier)
            .alpha(self.alpha)
            .beta(self.beta)
            .threads(self.threads)
            .f32_activations(self.f32_activations)
            .bf16_activations(self.bf16_activations);
        self.cache_sizes.map_or(matmul, |(l1, l2)| matmul.cache_sizes(l1, l2))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tier {}, alpha {}, beta {}", self.tier, self.alpha, self.beta)?;
        if self.f32_activations {
            f.write_str(", f32 activations")?;
        }
        if self.bf16_activations {
            f.write_str(", bf16 activations")?;
        }
        self.cache_sizes.map_or(Ok(()), |(l1, l2)| write!(f, ", caches of {l1} and {l2} bytes"))
    }
}

/// A case's operands and output, ready to run.
pub trait Workload {
    /// The library's name for the way that it runs this product.
    fn path(&mut self, settings: &Settings) -> Result<&'static str>;

    /// Plans the product, then times this many runs of the plan.
    fn time(&mut self, settings: &Settings, calls: u32) -> Result<Duration>;

    /// Runs once and compares up to `samples` outputs with the oracle's. Also returns the run's time.
    fn verify(&mut self, settings: &Settings, samples: usize) -> Result<(Accuracy, Duration)>;

    /// The size of X, W and Y together.
    fn bytes(&self) -> usize;
}
