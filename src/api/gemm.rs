//! `sgemm` and `dgemm`: products on raw pointers that have no way to fail.

use super::defaults;
use super::matmul::Matmul;
use crate::error::Error;
use crate::operand::{View, ViewMut};
use crate::path::direct::tiny::TINY_SIDE;
use crate::simd::Lane;
use crate::support::runs;
use crate::tables::Multiplies;

macro_rules! drop_ins {
    ($($name:ident: $float:ident),*) => {$(
        #[doc = concat!("`C = alpha·A·B + beta·C` in `", stringify!($float), "`, with the signature of `matrixmultiply`'s.")]
        ///
        /// A is `m × k`, B `k × n` and C `m × n`. Each comes with its row stride and column stride, in elements. With
        /// a beta of 0, C may be uninitialised; with an alpha of 0, A and B are not read.
        ///
        /// It can't fail. Without memory for scratch it multiplies the operands where they lie, and on a bad
        /// `TIERMUL_TIER` it warns once and takes the best tier. It uses `TIERMUL_NUM_THREADS` threads, or else one.
        ///
        /// ```
        /// let (a, b, mut c) = ([1.0, 2.0], [3.0, 4.0], [0.0]);
        /// // SAFETY: the arrays hold a row, a column and their product.
        #[doc = concat!("unsafe { tiermul::", stringify!($name), "(1, 2, 1, 1.0, a.as_ptr(), 2, 1, b.as_ptr(), 1, 1, 0.0, c.as_mut_ptr(), 1, 1) };")]
        /// assert_eq!(c, [11.0]);
        /// ```
        ///
        /// # Safety
        /// Each matrix is aligned and lies in one allocation. A and B are initialised unless alpha is 0, and C is
        /// unless beta is 0. The elements of C are distinct, and nothing else reaches them during the call.
        #[allow(clippy::too_many_arguments, reason = "the signature is that of `matrixmultiply`")]
        #[inline]
        pub unsafe fn $name(
            m: usize, k: usize, n: usize,
            alpha: $float,
            a: *const $float, rsa: isize, csa: isize,
            b: *const $float, rsb: isize, csb: isize,
            beta: $float,
            c: *mut $float, rsc: isize, csc: isize,
        ) {
            let [a, b, c] = [(a.cast_mut(), [rsa, csa]), (b.cast_mut(), [rsb, csb]), (c, [rsc, csc])]
                .map(|(origin, strides)| Raw { origin, strides });
            // SAFETY: the contracts agree.
            unsafe { Gemm { m, k, n, alpha, a, b, beta, c }.run() }
        }
    )*};
}

drop_ins!(sgemm: f32, dgemm: f64);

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

/// Every method has the contract of [`sgemm`].
#[derive(Clone, Copy)]
struct Gemm<T> {
    m: usize,
    k: usize,
    n: usize,
    alpha: T,
    a: Raw<T>,
    b: Raw<T>,
    beta: T,
    c: Raw<T>,
}

impl<T: Multiplies + Lane + PartialEq> Gemm<T> {
    unsafe fn run(&self) {
        // SAFETY: the contracts agree, and an attempt that fails has written nothing.
        unsafe {
            // Memory may be short, or the rows of C may interleave, which no view allows.
            if self.attempt(defaults::threads()).is_err() {
                self.in_tiles();
            }
        }
    }

    #[inline(never)]
    unsafe fn attempt(&self, threads: usize) -> Result<(), Error> {
        let &Self { m, k, n, alpha, a, b, beta, c } = self;
        let options = Matmul::new().tier(defaults::tier_or_best()).threads(threads);
        // SAFETY: the caller lends all three matrices. With an alpha of 0 the inputs are never read.
        unsafe {
            options.alpha(T::as_f64(alpha)).beta(T::as_f64(beta)).run(
                View::from_raw_parts(a.origin, &[m, k], &a.strides)?,
                View::from_raw_parts(b.origin, &[k, n], &b.strides)?,
                ViewMut::from_raw_parts(c.origin, &[m, n], &c.strides)?,
            )
        }
    }

    /// Tiny products need no scratch. Their sums are added up in `f64`, as those of any deep product's pieces are.
    #[cold]
    unsafe fn in_tiles(&self) {
        const SIDE: usize = 16;
        let depth = if self.alpha == T::ZERO { 0 } else { self.k };
        for rows in runs(if self.n == 0 { 0 } else { self.m }, SIDE) {
            for columns in runs(self.n, SIDE) {
                let (mut sums, mut totals) = ([T::ZERO; SIDE * SIDE], [0.0; SIDE * SIDE]);
                for steps in runs(depth, TINY_SIDE) {
                    let (a, b) = (self.a.at(rows.start, steps.start), self.b.at(steps.start, columns.start));
                    let c = Raw { origin: sums.as_mut_ptr(), strides: [SIDE as isize, 1] };
                    let (m, k, n, alpha, beta) = (rows.len(), steps.len(), columns.len(), T::from_f64(1.0), T::ZERO);
                    let tile = Self { m, k, n, alpha, a, b, beta, c };
                    // SAFETY: the tile is inside the product, and fits `sums`.
                    unsafe { tile.attempt(1).unwrap_or_else(|_| tile.one_by_one()) };
                    totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += T::as_f64(sum));
                }
                for (row, column) in (0..rows.len()).flat_map(|row| (0..columns.len()).map(move |column| (row, column)))
                {
                    let to = self.c.at(rows.start + row, columns.start + column).origin;
                    let product =
                        T::from_f64(if depth == 0 { 0.0 } else { T::as_f64(self.alpha) * totals[row * SIDE + column] });
                    // SAFETY: the element is inside C, and is read only if beta isn't 0.
                    unsafe { product.update(to, Some(self.beta).filter(|&beta| beta != T::ZERO)) };
                }
            }
        }
    }

    /// `C = A·B`, for strides that suit no tiny kernel.
    unsafe fn one_by_one(&self) {
        for (row, column) in (0..self.m).flat_map(|row| (0..self.n).map(move |column| (row, column))) {
            // SAFETY: these elements are inside their matrices.
            unsafe {
                let terms =
                    (0..self.k).map(|step| (*self.a.at(row, step).origin).times(*self.b.at(step, column).origin));
                self.c.at(row, column).origin.write(terms.fold(T::ZERO, T::plus));
            }
        }
    }
}
