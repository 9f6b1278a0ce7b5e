//! A random product, and the check of every tier's result against the oracle's.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;
use tiermul::oracle::Oracle;
use tiermul::{Complex, Matmul, Operand, Product, Triangle};

use super::batches::Batches;
use super::expectation::Expectation;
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

/// The smallest shapes that repay matrix instructions: several bands of rows, or one.
pub fn matrix_sizes() -> impl Strategy<Value = Sizes> {
    prop_oneof![3 => [24..=50usize, 60..=135, 120..=200], 1 => [12..=16usize, 125..=135, 380..=400]]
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
    pub batches: Batches,
    pub a: Contents,
    pub b: Contents,
    pub c: Contents,
    pub alpha: f64,
    pub beta: f64,
    pub imaginary: [f64; 2],
    pub triangle: Option<Triangle>,
    pub f32_activations: bool,
    pub bf16_activations: bool,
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
                let batches = Batches::default();
                let imaginary = [seed, seed >> 32].map(|bits| C::IMAGINARY[bits as u32 as usize % C::IMAGINARY.len()]);
                Self {
                    m,
                    n,
                    k,
                    batches,
                    a,
                    b,
                    c,
                    alpha,
                    beta,
                    imaginary,
                    triangle: None,
                    f32_activations: false,
                    bf16_activations: false,
                    cache_sizes,
                    seed,
                }
            },
        )
    }

    /// An operand with batch axes can't be a vector.
    pub fn batched(self, batches: Batches) -> Self {
        let axis = |size: Option<usize>, batch: &[usize]| size.or(batch.first().map(|_| 1));
        Self { m: axis(self.m, &batches.a), n: axis(self.n, &batches.b), batches, ..self }
    }

    /// With one triangle or the other, as its seed says.
    pub fn halved(self) -> Self {
        Self { triangle: Some(if self.seed >> 9 & 1 == 0 { Triangle::Lower } else { Triangle::Upper }), ..self }
    }

    /// Those of `a`, `b` and the output.
    pub fn shapes(&self) -> [Vec<usize>; 3] {
        let (Self { m, n, batches, .. }, k) = (self, Some(self.k));
        [shape(&batches.a, [*m, k]), shape(&batches.b, [k, *n]), shape(&batches.c, [*m, *n])]
    }

    pub fn matmul(&self) -> Matmul<'static> {
        let (alpha, beta) = (Complex::new(self.alpha, self.imaginary[0]), Complex::new(self.beta, self.imaginary[1]));
        let matmul = Matmul::new().complex_alpha(alpha).complex_beta(beta).f32_activations(self.f32_activations);
        let matmul = self.triangle.map_or(matmul, |triangle| matmul.triangle(triangle));
        let matmul = matmul.grouped_heads(self.batches.grouped_heads).bf16_activations(self.bf16_activations);
        self.cache_sizes.map_or(matmul, |(l1, l2)| matmul.cache_sizes(l1, l2))
    }

    pub fn operands<A: Sample, B: Sample>(&self) -> (Tensor<A>, Tensor<B>) {
        let [a, b, _] = self.shapes();
        (self.a.tensor(&a, self.seed), self.b.tensor(&b, !self.seed))
    }

    pub fn output<C: Sample>(&self) -> Tensor<C> {
        self.output_of(&self.shapes()[2])
    }

    /// An output before the product: poisoned if it must not be read, and with canaries in its gaps.
    pub fn output_of<C: Sample>(&self, shape: &[usize]) -> Tensor<C> {
        let (unread, seed) =
            (self.beta == 0.0 && self.imaginary[1] == 0.0 && self.triangle.is_none(), self.seed.rotate_left(32));
        let c = if unread { Tensor::filled(shape, self.c.layout, C::POISON) } else { self.c.tensor(shape, seed) };
        c.with_canaries(&mut Rng::with_seed(!seed))
    }

    /// Holds each tier to the oracle, and to writing nothing but the output's elements.
    pub fn check<A, B, C>(&self, a: A, b: B) -> TestCaseResult
    where
        A: Product<B, C>,
        B: Operand,
        C: Sample,
    {
        self.check_into::<A, B, C>(a, b, &self.shapes()[2])
    }

    /// The same for operands of any sizes, whose product has this shape.
    pub fn check_into<A, B, C>(&self, a: A, b: B, shape: &[usize]) -> TestCaseResult
    where
        A: Product<B, C>,
        B: Operand,
        C: Sample,
    {
        let matmul = self.matmul();
        let oracle = Oracle::<A, B, C>::new(&matmul, a, b)?;
        prop_assert_eq!(oracle.shape(), shape);
        Expectation::new(self.output_of(shape), |index, previous| oracle.expect(index, previous))
            .check(|tier, c| matmul.tier(tier).run(a, b, c))
    }
}

pub fn shape(batch: &[usize], matrix: [Option<usize>; 2]) -> Vec<usize> {
    batch.iter().copied().chain(matrix.into_iter().flatten()).collect()
}
