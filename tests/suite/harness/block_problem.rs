//! A random product of activations and weights in a block format.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::{Blocks, Error, Format, Matmul, Tier, View, ViewMut};

use super::batches::Batches;
use super::layout::Layout;
use super::problem::{Problem, Sizes, shape};
use super::tensor::Tensor;
use super::weights::{Filling, Weights};

/// The operand that the weights are.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    Right,
    Left,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Right, Self::Left];

    /// `y = x · wᵀ`, which with the weights on the left is asked for as `yᵀ = w · xᵀ`.
    pub fn run(self, matmul: Matmul, x: View<f32>, w: Blocks, y: ViewMut<f32>) -> Result<(), Error> {
        match self {
            Self::Right => matmul.run(x, w.t(), y),
            Self::Left => matmul.run(w, x.t(), y.t()),
        }
    }

    /// `x · wᵀ` for two matrices, in row-major order.
    pub fn product(self, matmul: Matmul, x: View<f32>, w: Blocks) -> Vec<f32> {
        let mut y = Tensor::filled(&[x.shape()[0], w.shape()[0]], Layout::ROW_MAJOR, f32::NAN);
        self.run(matmul, x, w, y.view_mut()).unwrap();
        y.buffer
    }
}

/// Tokens, rows of weights and depth for each kernel, small enough for an emulator.
pub fn small_block_sizes() -> impl Strategy<Value = Sizes> {
    prop_oneof![
        1 => [0..=2usize, 0..=2, 0..=64],
        3 => [1..=1usize, 1..=70, 1..=768],
        3 => [2..=9usize, 1..=70, 1..=300],
        1 => [10..=30usize, 1..=20, 1..=100],
        1 => [1..=5usize, 1..=5, 1..=3000],
    ]
}

/// Enough tokens for matrix instructions.
pub fn matrix_block_sizes() -> impl Strategy<Value = Sizes> {
    [16..=37usize, 1..=52, 1..=320]
}

#[derive(Clone, Debug)]
pub struct BlockProblem {
    format: Format,
    pub side: Side,
    pub filling: Filling,
    /// Its `a` has the activations, and its `b` only the weights' margin.
    pub dense: Problem,
}

impl BlockProblem {
    /// The depth is rounded up to whole blocks.
    pub fn all(format: Format, sizes: impl Strategy<Value = Sizes>) -> impl Strategy<Value = Self> {
        let sizes = sizes.prop_map(move |[m, n, k]| [m, n, k.next_multiple_of(format.block_len())]);
        let side = prop::sample::select(&Side::BOTH);
        (Problem::all::<f32>(sizes), side, Filling::all(), prop::bool::weighted(0.3)).prop_map(
            move |(dense, side, filling, f32_activations)| Self {
                format,
                side,
                filling,
                dense: Problem { f32_activations, ..dense },
            },
        )
    }

    pub fn batched(self, batches: Batches) -> Self {
        Self { dense: self.dense.batched(batches), ..self }
    }

    /// Both have the depth as their last axis.
    pub fn operands(&self) -> (Tensor<f32>, Weights) {
        let Problem { m, n, k, a, b, seed, ref batches, .. } = self.dense;
        let (rng, margin) = (&mut Rng::with_seed(!seed), b.layout.margin);
        let weights = Weights::random(self.format, &shape(&batches.b, [n, Some(k)]), self.filling, margin, rng);
        (a.tensor(&shape(&batches.a, [m, Some(k)]), seed), weights)
    }

    pub fn run(&self, tier: Tier, x: View<f32>, w: Blocks, y: ViewMut<f32>) -> Result<(), Error> {
        self.side.run(self.dense.matmul().tier(tier), x, w, y)
    }

    pub fn check(&self, x: View<f32>, w: Blocks) -> TestCaseResult {
        let dense = &self.dense;
        match self.side {
            Side::Right => dense.check::<_, _, f32>(x, w.t()),
            Side::Left => Problem { m: dense.n, n: dense.m, ..dense.clone() }.check::<_, _, f32>(w, x.t()),
        }
    }
}
