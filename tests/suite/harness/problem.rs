//! A random product, and the check of every tier's result against the oracle's.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;
use tiermul::oracle::Oracle;
use tiermul::{Matmul, Operand, Product};

use super::cpu;
use super::layout::Layout;
use super::sample::{Sample, Values};
use super::tensor::Tensor;

/// The sizes m, n and k.
pub type Sizes = [usize; 3];

/// Three sizes up to the given limits, each limit on any axis.
pub fn sizes_up_to(limits: Sizes) -> impl Strategy<Value = Sizes> {
    (limits.map(|limit| 1..=limit), 0..3usize, any::<bool>()).prop_map(|(mut sizes, turns, mirrored)| {
        sizes.rotate_left(turns);
        if mirrored {
            sizes.reverse();
        }
        sizes
    })
}

/// Shapes for each path, small enough for an emulator.
pub fn small_sizes() -> impl Strategy<Value = Sizes> {
    prop_oneof![
        2 => [0..=3usize, 0..=3, 0..=3],
        1 => sizes_up_to([1, 40, 40]).prop_map(|sizes| sizes.map(|size| size - 1)),
        3 => sizes_up_to([1, 100, 300]),
        4 => sizes_up_to([17, 70, 150]),
        3 => [17..=50usize, 17..=70, 1..=40],
        1 => sizes_up_to([3, 8, 3000]),
    ]
}

/// The CPU's own cache sizes, or ones so small that small shapes cross every loop's edge, or absurd ones.
fn cache_sizes() -> impl Strategy<Value = Option<(usize, usize)>> {
    prop_oneof![
        3 => Just(None),
        4 => (128..4096usize, 1024..32768usize).prop_map(Some),
        1 => (select(&[0, 1, usize::MAX]), select(&[0, 1, usize::MAX])).prop_map(Some),
    ]
}

#[derive(Clone, Copy, Debug)]
pub struct Contents {
    pub layout: Layout,
    values: Values,
}

impl Contents {
    fn all(layouts: impl Strategy<Value = Layout>) -> impl Strategy<Value = Self> {
        (layouts, Values::all()).prop_map(|(layout, values)| Self { layout, values })
    }

    pub fn tensor<T: Sample>(self, shape: &[usize], seed: u64) -> Tensor<T> {
        Tensor::random(shape, self.layout, self.values, &mut Rng::with_seed(seed))
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// A missing size makes its operand a vector.
    pub m: Option<usize>,
    pub n: Option<usize>,
    pub k: usize,
    pub a: Contents,
    pub b: Contents,
    pub c: Contents,
    pub alpha: f64,
    pub beta: f64,
    pub f32_activations: bool,
    pub cache_sizes: Option<(usize, usize)>,
    pub seed: u64,
}

impl Problem {
    /// Problems with an output of type `C`.
    pub fn all<C: Sample>(sizes: impl Strategy<Value = Sizes>) -> impl Strategy<Value = Self> {
        let input = || Contents::all(Layout::inputs());
        let contents = (input(), input(), Contents::all(Layout::outputs()));
        let options = (select(C::ALPHAS), select(C::BETAS), cache_sizes());
        (sizes, any::<[bool; 2]>(), contents, options, any::<u64>().no_shrink()).prop_map(
            |([m, n, k], vectors, (a, b, c), (alpha, beta, cache_sizes), seed)| {
                let axis = |size, vector: bool| (size != 1 || !vector).then_some(size);
                let (m, n) = (axis(m, vectors[0]), axis(n, vectors[1]));
                Self { m, n, k, a, b, c, alpha, beta, f32_activations: false, cache_sizes, seed }
            },
        )
    }

    pub fn matmul(&self) -> Matmul {
        let matmul = Matmul::new().alpha(self.alpha).beta(self.beta).f32_activations(self.f32_activations);
        self.cache_sizes.map_or(matmul, |(l1, l2)| matmul.cache_sizes(l1, l2))
    }

    pub fn operands<A: Sample, B: Sample>(&self) -> (Tensor<A>, Tensor<B>) {
        let a = self.a.tensor(&shape([self.m, Some(self.k)]), self.seed);
        (a, self.b.tensor(&shape([Some(self.k), self.n]), !self.seed))
    }

    /// The output before the product: poisoned if it must not be read, and with canaries in its gaps.
    pub fn output<C: Sample>(&self) -> Tensor<C> {
        let (shape, seed) = (shape([self.m, self.n]), self.seed.rotate_left(32));
        let unread = self.beta == 0.0;
        let c = if unread {
            Tensor::filled(&shape, self.c.layout, C::POISON)
        } else {
            self.c.tensor(&shape, seed)
        };
        c.with_canaries(&mut Rng::with_seed(!seed))
    }

    /// Holds each tier to the oracle, and to writing nothing but the output's elements.
    pub fn check<A, B, C>(&self, a: A, b: B) -> TestCaseResult
    where
        A: Product<B, C> + Copy,
        B: Operand + Copy,
        C: Sample,
    {
        let before = self.output::<C>();
        let matmul = self.matmul();
        let oracle = Oracle::new(&matmul, a, b)?;
        prop_assert_eq!(oracle.shape(), &before.placement.shape[..]);
        let mut expected: Vec<_> = before.buffer.iter().map(|_| None).collect();
        before.placement.for_each(|index, at| expected[at] = oracle.expect(index, before.buffer[at]));

        for tier in cpu::tiers() {
            let mut after = before.clone();
            matmul.tier(tier).run(a, b, after.view_mut())?;
            for (at, (&got, expected)) in after.buffer.iter().zip(&expected).enumerate() {
                match expected {
                    Some(expected) => prop_assert!(
                        expected.admits(got),
                        "{tier} gave {got:?} for {:e} ± {:e} at {at} in {:?}",
                        expected.value(),
                        expected.bound(),
                        before.placement,
                        tier = tier,
                        got = got,
                        at = at,
                    ),
                    None => prop_assert!(got == before.buffer[at], "{tier} wrote {got:?} into a gap at {at}"),
                }
            }
        }
        Ok(())
    }
}

pub fn shape(axes: [Option<usize>; 2]) -> Vec<usize> {
    axes.into_iter().flatten().collect()
}
