//! Products on raw pointers that have no way to fail, for the interfaces that can't return an error.

use core::mem::MaybeUninit;

use super::matmul::Matmul;
use super::{defaults, verbose};
use crate::error::Error;
use crate::kernel::Scaling;
use crate::operand::{Geometry, Origins, Strides, Triangle, View, ViewMut};
use crate::path::direct::tiny::{TINY_SIDE, Tiny};
use crate::support::runs;
use crate::tables::Multiplies;
use crate::threads::Executor;

/// Of the tiles that go through the stack.
const SIDE: usize = TINY_SIDE / 4;

/// A type that a [`Gemm`] multiplies: `f32`, `f64`, `f16`, `bf16`, `Complex<f32>` or `Complex<f64>`.
pub trait GemmElement: Multiplies + Sealed {}

pub trait Sealed {}

macro_rules! gemm_elements {
    ($($element:ty),*) => {$(
        impl GemmElement for $element {}
        impl Sealed for $element {}
    )*};
}

gemm_elements!(f32, f64);
#[cfg(feature = "half")]
gemm_elements!(half::f16, half::bf16);
#[cfg(feature = "complex")]
gemm_elements!(num_complex::Complex<f32>, num_complex::Complex<f64>);

/// `C = alpha·A·B + beta·C` on raw pointers. It can't fail.
///
/// Without memory for scratch it multiplies the operands where they lie, and on a bad `TIERMUL_TIER` it warns once and
/// takes the best tier. By default it uses `TIERMUL_NUM_THREADS` threads, or else one.
///
/// ```
/// use tiermul::{Gemm, Triangle};
///
/// let (a, mut c) = ([1.0, 2.0], [0.0; 4]);
/// let (column, row) = ((a.as_ptr(), [1, 1]), (a.as_ptr(), [1, 1]));
/// let syrk = Gemm::new([2, 1, 2], 1.0_f64, column, row, 0.0, (c.as_mut_ptr(), [2, 1])).triangle(Triangle::Upper);
/// // SAFETY: the arrays hold a vector and its outer product.
/// unsafe { syrk.run() };
/// assert_eq!(c, [1.0, 2.0, 0.0, 4.0]);
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Gemm<'a, T> {
    sizes: [usize; 3],
    alpha: [f64; 2],
    a: Raw<T>,
    b: Raw<T>,
    beta: [f64; 2],
    c: Raw<T>,
    conjugated: [bool; 2],
    triangle: Option<Triangle>,
    threads: Option<usize>,
    executor: Option<&'a dyn Executor>,
}

#[derive(Clone, Copy)]
struct Raw<T> {
    origin: *mut T,
    strides: [isize; 2],
}

impl<T> Raw<T> {
    fn at(self, row: usize, column: usize) -> Self {
        let [down, along] = self.strides;
        let offset = (row as isize).wrapping_mul(down).wrapping_add((column as isize).wrapping_mul(along));
        Self { origin: self.origin.wrapping_offset(offset), ..self }
    }
}

impl<T> core::fmt::Debug for Gemm<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Gemm").field("sizes", &self.sizes).finish_non_exhaustive()
    }
}

impl<'a, T: GemmElement> Gemm<'a, T> {
    /// The sizes are `[m, k, n]`: A is `m × k`, B `k × n` and C `m × n`. Each comes with its row stride and its column
    /// stride, in elements.
    #[inline(always)]
    pub fn new(
        sizes: [usize; 3],
        alpha: T,
        a: (*const T, [isize; 2]),
        b: (*const T, [isize; 2]),
        beta: T,
        c: (*mut T, [isize; 2]),
    ) -> Self {
        let [a, b, c] =
            [(a.0.cast_mut(), a.1), (b.0.cast_mut(), b.1), c].map(|(origin, strides)| Raw { origin, strides });
        let (alpha, beta) = (T::as_pair(alpha), T::as_pair(beta));
        Self { sizes, alpha, a, b, beta, c, conjugated: [false; 2], triangle: None, threads: None, executor: None }
    }

    /// Whether to conjugate A, and B.
    #[inline(always)]
    pub fn conjugate(self, a: bool, b: bool) -> Self {
        Self { conjugated: [a, b], ..self }
    }

    /// As [`Matmul::triangle`].
    #[inline(always)]
    pub fn triangle(self, triangle: Triangle) -> Self {
        Self { triangle: Some(triangle), ..self }
    }

    /// As [`Matmul::threads`], but 0 counts as 1.
    #[inline(always)]
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// As [`Matmul::executor`].
    #[inline(always)]
    pub fn executor(self, executor: &'a dyn Executor) -> Self {
        Self { executor: Some(executor), ..self }
    }

    /// Runs the product.
    ///
    /// # Safety
    /// Each matrix is aligned and lies in one allocation. A and B are initialised unless alpha is 0, and what is
    /// written of C is unless beta is 0. The elements of C are distinct, and nothing else reaches them during the call.
    #[inline(always)]
    pub unsafe fn run(self) {
        let Self { sizes: [rows, depth, columns], alpha: [alpha, _], a, b, beta: [beta, _], c, .. } = self;
        // SAFETY: the contracts agree, and the strides are those of these matrices.
        unsafe {
            // The caller vouches for the layouts, so a tiny product needs no views.
            if let (Some(tier), None, true) = (verbose::quiet_tier(), self.triangle, alpha != 0.0) {
                let geometry = Geometry {
                    rows,
                    columns,
                    depth,
                    left: Strides::new([rows, depth], a.strides, T::KIND),
                    right: Strides::new([depth, columns], b.strides, T::KIND).transposed(),
                    output: Strides::new([rows, columns], c.strides, T::KIND),
                };
                let origins = Origins { a: a.origin.cast(), b: b.origin.cast(), c: c.origin.cast(), ..Origins::NULL };
                if Tiny::run_once(T::FAMILY, tier, geometry, Scaling { alpha, beta }, origins) {
                    return;
                }
            }
            Self { ..self }.run_any();
        }
    }

    /// This and the rest have the contract of [`run`](Self::run).
    #[inline(never)]
    unsafe fn run_any(&self) {
        // SAFETY: the contracts agree, and an attempt that fails has written nothing.
        unsafe {
            if self.is_small_triangle() {
                return self.whole_and_halved();
            }
            // Memory may be short, or the rows of C may interleave, which no view allows.
            if self.attempt(self.threads.unwrap_or_else(defaults::threads).max(1)).is_err() {
                self.in_tiles();
            }
        }
    }

    #[inline(never)]
    unsafe fn attempt(&self, threads: usize) -> Result<(), Error> {
        let &Self { sizes: [m, k, n], alpha, a, b, beta, c, conjugated, triangle, executor, .. } = self;
        let mut options = Matmul::new().tier(defaults::tier_or_best()).threads(threads).alpha(alpha[0]).beta(beta[0]);
        (options.0.imaginary, options.0.triangle, options.0.threads.executor) =
            ([alpha[1], beta[1]], triangle, executor);
        // SAFETY: the caller lends all three matrices. With an alpha of 0 the inputs are never read.
        unsafe {
            let (a, b) = (
                View::from_raw_parts(a.origin, &[m, k], &a.strides)?,
                View::from_raw_parts(b.origin, &[k, n], &b.strides)?,
            );
            let (a, b) = (if conjugated[0] { a.conj() } else { a }, if conjugated[1] { b.conj() } else { b });
            options.run(a, b, ViewMut::from_raw_parts(c.origin, &[m, n], &c.strides)?)
        }
    }

    fn is_small_triangle(&self) -> bool {
        let [m, k, n] = self.sizes;
        // Halves would round their sums too early.
        let has_sums = size_of::<T>() > 2 && self.alpha != [0.0; 2] && k > 0;
        self.triangle.is_some() && has_sums && m.max(n) <= SIDE && k <= TINY_SIDE
    }

    /// A whole tiny product takes less time than the planning of half of one.
    unsafe fn whole_and_halved(&self) {
        let mut sums = MaybeUninit::<[[T; SIDE]; SIDE]>::uninit();
        let c = Raw { origin: sums.as_mut_ptr().cast(), strides: [SIDE as isize, 1] };
        // SAFETY: the product fits `sums`, and writes the elements that are then read.
        unsafe {
            Self { beta: [0.0; 2], c, triangle: None, ..*self }.run();
            for row in 0..self.sizes[0] {
                for column in 0..self.sizes[2] {
                    self.finish([row, column], T::as_pair(*c.at(row, column).origin));
                }
            }
        }
    }

    /// Writes an element's product plus beta times what was there, unless it lies outside the triangle.
    #[inline(always)]
    unsafe fn finish(&self, [row, column]: [usize; 2], product: [f64; 2]) {
        if self.triangle.is_none_or(|triangle| triangle.contains(row, column)) {
            let (place, adds) = (self.c.at(row, column).origin, self.beta != [0.0; 2]);
            // SAFETY: the element is inside C. Being volatile keeps the read inside its branch.
            unsafe {
                let sum =
                    if adds { plus(product, scaled(self.beta, T::as_pair(place.read_volatile()))) } else { product };
                place.write(T::from_pair(sum));
            }
        }
    }

    /// Tiny products need no scratch. Their sums are added up in `f64`, as those of any deep product's pieces are.
    #[cold]
    unsafe fn in_tiles(&self) {
        let [m, k, n] = self.sizes;
        let depth = if self.alpha == [0.0; 2] { 0 } else { k };
        for (rows, columns) in runs(if n == 0 { 0 } else { m }, SIDE)
            .flat_map(|rows| runs(n, SIDE).map(move |columns| (rows.clone(), columns)))
        {
            let places = || (0..rows.len()).flat_map(|row| (0..columns.len()).map(move |column| (row, column)));
            let (mut sums, mut totals) = ([[T::from_pair([0.0; 2]); SIDE]; SIDE], [[[0.0; 2]; SIDE]; SIDE]);
            for steps in runs(depth, if T::KIND.is_complex() { SIDE } else { TINY_SIDE }) {
                let (a, b) = (self.a.at(rows.start, steps.start), self.b.at(steps.start, columns.start));
                let (sizes, c) = (
                    [rows.len(), steps.len(), columns.len()],
                    Raw { origin: sums.as_mut_ptr().cast(), strides: [SIDE as isize, 1] },
                );
                let tile = Self { sizes, alpha: [1.0, 0.0], a, b, beta: [0.0; 2], c, triangle: None, ..*self };
                // SAFETY: the tile is inside the product, and fits `sums`. Halves would round their sums too early.
                let has_sums = size_of::<T>() > 2 && unsafe { tile.attempt(1) }.is_ok();
                for (row, column) in places() {
                    // SAFETY: the element is inside the tile.
                    let sum = if has_sums { T::as_pair(sums[row][column]) } else { unsafe { tile.dot(row, column) } };
                    totals[row][column] = plus(totals[row][column], sum);
                }
            }
            for (row, column) in places() {
                let product = if depth == 0 { [0.0; 2] } else { scaled(self.alpha, totals[row][column]) };
                // SAFETY: the element is inside C.
                unsafe { self.finish([rows.start + row, columns.start + column], product) };
            }
        }
    }

    /// One element of `A·B`, for types and strides that suit no tiny kernel.
    unsafe fn dot(&self, row: usize, column: usize) -> [f64; 2] {
        let term = |step| {
            // SAFETY: these elements are inside their matrices.
            let [mut a, mut b] =
                [self.a.at(row, step), self.b.at(step, column)].map(|at| T::as_pair(unsafe { *at.origin }));
            for (number, conjugated) in [&mut a, &mut b].into_iter().zip(self.conjugated) {
                number[1] = if conjugated { -number[1] } else { number[1] };
            }
            if T::KIND.is_complex() {
                [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]
            } else {
                [a[0] * b[0], 0.0]
            }
        };
        (0..self.sizes[1]).map(term).fold([0.0; 2], plus)
    }
}

fn plus(one: [f64; 2], other: [f64; 2]) -> [f64; 2] {
    [one[0] + other[0], one[1] + other[1]]
}

/// A part of the factor that is 0 multiplies nothing.
fn scaled(factor: [f64; 2], [real, imaginary]: [f64; 2]) -> [f64; 2] {
    let times = |part: f64, number: [f64; 2]| if part == 0.0 { [-0.0; 2] } else { number.map(|value| part * value) };
    plus(times(factor[0], [real, imaginary]), times(factor[1], [-imaginary, real]))
}
