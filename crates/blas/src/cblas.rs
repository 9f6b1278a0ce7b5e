//! The CBLAS ABI.

use std::ffi::c_int;

use tiermul::Triangle;

use crate::arguments::{BadArgument, Dialect, Op};
use crate::number::{C32, C64};
use crate::xerbla;

/// `CblasRowMajor`.
pub const ROW_MAJOR: c_int = 101;
/// `CblasColMajor`.
pub const COL_MAJOR: c_int = 102;
/// `CblasNoTrans`.
pub const NO_TRANS: c_int = 111;
/// `CblasTrans`.
pub const TRANS: c_int = 112;
/// `CblasConjTrans`, which for real numbers is [`TRANS`].
pub const CONJ_TRANS: c_int = 113;
/// `CblasUpper`.
pub const UPPER: c_int = 121;
/// `CblasLower`.
pub const LOWER: c_int = 122;

#[inline]
pub(crate) fn op(code: c_int) -> Option<Op> {
    match code {
        NO_TRANS => Some(Op::NONE),
        TRANS => Some(Op::TRANSPOSE),
        CONJ_TRANS => Some(Op::ADJOINT),
        _ => None,
    }
}

#[inline]
pub(crate) fn triangle(code: c_int) -> Option<Triangle> {
    match code {
        UPPER => Some(Triangle::Upper),
        LOWER => Some(Triangle::Lower),
        _ => None,
    }
}

/// Runs a routine, which is told whether the layout is row-major, and reports a bad argument.
///
/// `swaps` pairs the positions of the CBLAS arguments that the routine exchanges in a row-major call.
#[inline(always)]
pub(crate) fn in_layout(
    (dialect, symbol): (Dialect, &str),
    layout: c_int,
    swaps: &[[c_int; 2]],
    routine: impl FnOnce(bool) -> Result<(), BadArgument>,
) {
    let row_major = layout == ROW_MAJOR;
    // The layout comes before the Fortran routine's first argument.
    if let Err(bad) = if row_major || layout == COL_MAJOR { routine(row_major) } else { Err(BadArgument(0)) } {
        let number = bad.0 + 1;
        let swap = swaps.iter().find(|pair| row_major && pair.contains(&number));
        xerbla::cblas(dialect, symbol, swap.map_or(number, |[first, second]| first + second - number));
    }
}

/// Defines a routine under each name, for that type of element and that type of alpha and beta.
macro_rules! entry_points {
    (gemm, $dialect:expr, $int:ty: $($name:ident($number:ty, $scalar:ty)),*) => {$(
        /// `C = alpha·op(A)·op(B) + beta·C`, where C is `m × n` and the sums have `k` terms.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            layout: c_int,
            transa: c_int,
            transb: c_int,
            m: $int,
            n: $int,
            k: $int,
            alpha: $scalar,
            a: *const $number,
            lda: $int,
            b: *const $number,
            ldb: $int,
            beta: $scalar,
            c: *mut $number,
            ldc: $int,
        ) {
            use $crate::{cblas::*, number::Scalar, routines};
            in_layout(($dialect, stringify!($name)), layout, &[[4, 5], [9, 11]], |row_major| {
                let (mut ops, mut sizes) = ([op(transa), op(transb)], [m, n, k].map(i64::from));
                let mut inputs = [(a, lda.into()), (b, ldb.into())];
                // Cᵀ = op(B)ᵀ·op(A)ᵀ. The reference numbers a bad transpose before it swaps anything.
                if row_major && ops[0].is_some() && ops[1].is_some() {
                    ops.swap(0, 1);
                    sizes.swap(0, 1);
                    inputs.swap(0, 1);
                }
                // SAFETY: the contracts agree, and a row-major matrix is its column-major transpose.
                unsafe { routines::gemm($dialect, ops, sizes, [alpha.value(), beta.value()], inputs, (c, ldc.into())) }
            });
        }
    )*};
    (gemv, $dialect:expr, $int:ty: $($name:ident($number:ty, $scalar:ty)),*) => {$(
        /// `y = alpha·op(A)·x + beta·y`, where A is `m × n`.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            layout: c_int,
            trans: c_int,
            m: $int,
            n: $int,
            alpha: $scalar,
            a: *const $number,
            lda: $int,
            x: *const $number,
            incx: $int,
            beta: $scalar,
            y: *mut $number,
            incy: $int,
        ) {
            use $crate::{cblas::*, number::Scalar, routines};
            in_layout(($dialect, stringify!($name)), layout, &[[3, 4]], |row_major| {
                let op = op(trans).map(|op| if row_major { op.transposed() } else { op });
                let sizes = if row_major { [n, m] } else { [m, n] }.map(i64::from);
                let inputs = [(a, lda.into()), (x, incx.into())];
                // SAFETY: the contracts agree, and a row-major matrix is its column-major transpose.
                unsafe { routines::gemv(op, sizes, [alpha.value(), beta.value()], inputs, (y, incy.into())) }
            });
        }
    )*};
    (rank_update $routine:ident, $dialect:expr, $int:ty: $($name:ident($number:ty, $scalar:ty)),*) => {$(
        /// `C = alpha·op(A)·op(A)ᵀ + beta·C` on one triangle, where op(A) is `n × k`. herk conjugates the last
        /// factor.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            layout: c_int,
            uplo: c_int,
            trans: c_int,
            n: $int,
            k: $int,
            alpha: $scalar,
            a: *const $number,
            lda: $int,
            beta: $scalar,
            c: *mut $number,
            ldc: $int,
        ) {
            use $crate::{cblas::*, number::Scalar, routines};
            in_layout(($dialect, stringify!($name)), layout, &[], |row_major| {
                let (sizes, a, c) = ([n, k].map(i64::from), (a, lda.into()), (c, ldc.into()));
                let update = routines::RankUpdate { triangle: triangle(uplo), op: op(trans), row_major, sizes, a, c };
                // SAFETY: the contracts agree.
                unsafe { routines::$routine(update, [alpha.value(), beta.value()]) }
            });
        }
    )*};
    (dot, $dialect:expr, $int:ty: $($name:ident($number:ty)),*) => {$(
        /// The sum of `n` products of x and y.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            n: $int,
            x: *const $number,
            incx: $int,
            y: *const $number,
            incy: $int,
        ) -> $number {
            // SAFETY: the contracts agree.
            let sum = unsafe { $crate::routines::dot(false, n.into(), [(x, incx.into()), (y, incy.into())]) };
            sum.map_err(|bad| $crate::xerbla::cblas($dialect, stringify!($name), bad.0)).unwrap_or_default()
        }
    )*};
    (dot_sub, $dialect:expr, $int:ty: $($name:ident($number:ty, $conjugates:literal)),*) => {$(
        /// Writes the sum of `n` products of x and y. dotc conjugates x.
        ///
        /// # Safety
        /// See [the crate's contract](crate#safety).
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            n: $int,
            x: *const $number,
            incx: $int,
            y: *const $number,
            incy: $int,
            result: *mut $number,
        ) {
            let vectors = [(x, incx.into()), (y, incy.into())];
            // SAFETY: the contracts agree, and the result is writable.
            unsafe { $crate::routines::dot($conjugates, n.into(), vectors).map(|sum| result.write(sum)) }
                .unwrap_or_else(|bad| $crate::xerbla::cblas($dialect, stringify!($name), bad.0));
        }
    )*};
}
pub(crate) use entry_points;

entry_points!(gemm, Dialect::Reference, c_int:
    cblas_sgemm(f32, f32), cblas_dgemm(f64, f64), cblas_cgemm(C32, *const C32), cblas_zgemm(C64, *const C64));
entry_points!(gemv, Dialect::Reference, c_int:
    cblas_sgemv(f32, f32), cblas_dgemv(f64, f64), cblas_cgemv(C32, *const C32), cblas_zgemv(C64, *const C64));
entry_points!(rank_update syrk, Dialect::Reference, c_int:
    cblas_ssyrk(f32, f32), cblas_dsyrk(f64, f64), cblas_csyrk(C32, *const C32), cblas_zsyrk(C64, *const C64));
entry_points!(rank_update herk, Dialect::Reference, c_int: cblas_cherk(C32, f32), cblas_zherk(C64, f64));
entry_points!(dot, Dialect::Reference, c_int: cblas_sdot(f32), cblas_ddot(f64));
entry_points!(dot_sub, Dialect::Reference, c_int:
    cblas_cdotu_sub(C32, false), cblas_zdotu_sub(C64, false), cblas_cdotc_sub(C32, true), cblas_zdotc_sub(C64, true));
