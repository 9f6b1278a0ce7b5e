//! The Fortran ABI: column-major, with every argument passed by address.
//!
//! Fortran appends the lengths of the strings to the arguments. They are never read, so C may leave them out.
//! Functions return their values as gfortran's do on x86-64 and AArch64, complex ones too.

use std::ffi::{c_char, c_int};

use tiermul::Triangle;

use crate::arguments::{Dialect, Op};
use crate::number::{C32, C64};

#[inline]
pub(crate) fn op(letter: c_char) -> Option<Op> {
    match letter.to_ne_bytes() {
        [b'N' | b'n'] => Some(Op::NONE),
        [b'T' | b't'] => Some(Op::TRANSPOSE),
        [b'C' | b'c'] => Some(Op::ADJOINT),
        _ => None,
    }
}

#[inline]
pub(crate) fn triangle(letter: c_char) -> Option<Triangle> {
    match letter.to_ne_bytes() {
        [b'U' | b'u'] => Some(Triangle::Upper),
        [b'L' | b'l'] => Some(Triangle::Lower),
        _ => None,
    }
}

/// Defines a routine under each name, for that type of element. A rank update also names the type of alpha and beta.
macro_rules! entry_points {
    (gemm, $dialect:expr, $($name:ident($number:ty)),*) => {$(
        /// `C = alpha·op(A)·op(B) + beta·C`, where C is `m × n` and the sums have `k` terms.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            transa: *const c_char,
            transb: *const c_char,
            m: *const c_int,
            n: *const c_int,
            k: *const c_int,
            alpha: *const $number,
            a: *const $number,
            lda: *const c_int,
            b: *const $number,
            ldb: *const c_int,
            beta: *const $number,
            c: *mut $number,
            ldc: *const c_int,
        ) {
            use $crate::{fortran::*, routines, xerbla};
            // SAFETY: the scalars' pointers are valid, and the rest of the contract is the routine's.
            let outcome = unsafe {
                let (ops, sizes) = ([op(*transa), op(*transb)], [*m, *n, *k].map(i64::from));
                let [lda, ldb, ldc] = [*lda, *ldb, *ldc].map(i64::from);
                routines::gemm($dialect, ops, sizes, [*alpha, *beta], [(a, lda), (b, ldb)], (c, ldc))
            };
            outcome.unwrap_or_else(|bad| xerbla::fortran($dialect, stringify!($name), bad.0));
        }
    )*};
    (gemv, $dialect:expr, $($name:ident($number:ty)),*) => {$(
        /// `y = alpha·op(A)·x + beta·y`, where A is `m × n`.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            trans: *const c_char,
            m: *const c_int,
            n: *const c_int,
            alpha: *const $number,
            a: *const $number,
            lda: *const c_int,
            x: *const $number,
            incx: *const c_int,
            beta: *const $number,
            y: *mut $number,
            incy: *const c_int,
        ) {
            use $crate::{fortran::*, routines, xerbla};
            // SAFETY: the scalars' pointers are valid, and the rest of the contract is the routine's.
            let outcome = unsafe {
                let [m, n, lda, incx, incy] = [*m, *n, *lda, *incx, *incy].map(i64::from);
                routines::gemv(op(*trans), [m, n], [*alpha, *beta], [(a, lda), (x, incx)], (y, incy))
            };
            outcome.unwrap_or_else(|bad| xerbla::fortran($dialect, stringify!($name), bad.0));
        }
    )*};
    (rank_update $routine:ident, $dialect:expr, $($name:ident($number:ty, $scalar:ty)),*) => {$(
        /// `C = alpha·op(A)·op(A)ᵀ + beta·C` on one triangle, where op(A) is `n × k`. herk conjugates the last
        /// factor.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            uplo: *const c_char,
            trans: *const c_char,
            n: *const c_int,
            k: *const c_int,
            alpha: *const $scalar,
            a: *const $number,
            lda: *const c_int,
            beta: *const $scalar,
            c: *mut $number,
            ldc: *const c_int,
        ) {
            use $crate::{fortran::*, routines, xerbla};
            // SAFETY: the scalars' pointers are valid, and the rest of the contract is the routine's.
            let outcome = unsafe {
                let (triangle, op) = (triangle(*uplo), op(*trans));
                let (sizes, a, c) = ([*n, *k].map(i64::from), (a, i64::from(*lda)), (c, i64::from(*ldc)));
                let update = routines::RankUpdate { triangle, op, row_major: false, sizes, a, c };
                routines::$routine(update, [*alpha, *beta])
            };
            outcome.unwrap_or_else(|bad| xerbla::fortran($dialect, stringify!($name), bad.0));
        }
    )*};
    (dot, $dialect:expr, $($name:ident($number:ty, $conjugates:literal)),*) => {$(
        /// The sum of `n` products of x and y. dotc conjugates x.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            n: *const c_int,
            x: *const $number,
            incx: *const c_int,
            y: *const $number,
            incy: *const c_int,
        ) -> $number {
            use $crate::{routines, xerbla};
            // SAFETY: the scalars' pointers are valid, and the rest of the contract is the routine's.
            let outcome = unsafe {
                let [n, incx, incy] = [*n, *incx, *incy].map(i64::from);
                routines::dot($conjugates, n, [(x, incx), (y, incy)])
            };
            outcome.map_err(|bad| xerbla::fortran($dialect, stringify!($name), bad.0)).unwrap_or_default()
        }
    )*};
}
pub(crate) use entry_points;

entry_points!(gemm, Dialect::Reference, sgemm_(f32), dgemm_(f64), cgemm_(C32), zgemm_(C64));
entry_points!(gemv, Dialect::Reference, sgemv_(f32), dgemv_(f64), cgemv_(C32), zgemv_(C64));
entry_points!(rank_update syrk, Dialect::Reference,
    ssyrk_(f32, f32), dsyrk_(f64, f64), csyrk_(C32, C32), zsyrk_(C64, C64));
entry_points!(rank_update herk, Dialect::Reference, cherk_(C32, f32), zherk_(C64, f64));
entry_points!(dot, Dialect::Reference, sdot_(f32, false), ddot_(f64, false), cdotu_(C32, false), zdotu_(C64, false));
entry_points!(dot, Dialect::Reference, cdotc_(C32, true), zdotc_(C64, true));
