//! The CBLAS ABI. A row-major call runs as the column-major call on the transposes.

use std::ffi::{CStr, c_int};

use crate::routines::{self, BadArgument, Transpose};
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

fn transpose(code: c_int) -> Option<Transpose> {
    match code {
        NO_TRANS => Some(Transpose::No),
        TRANS | CONJ_TRANS => Some(Transpose::Yes),
        _ => None,
    }
}

/// The layout, which comes before the Fortran routine's first argument.
const BAD_LAYOUT: BadArgument = BadArgument(0);

/// `swaps` pairs the positions of the CBLAS arguments that change places in a row-major call.
#[cold]
fn report(routine: &CStr, layout: c_int, swaps: &[[c_int; 2]], bad: BadArgument) {
    let (number, row_major) = (bad.0 + 1, layout == ROW_MAJOR);
    let swap = swaps.iter().find(|pair| row_major && pair.contains(&number));
    xerbla::cblas(routine, swap.map_or(number, |[first, second]| first + second - number));
}

macro_rules! entry_points {
    ($float:ty: $gemm:ident as $gemm_name:literal, $gemv:ident as $gemv_name:literal) => {
        /// `C = alpha·op(A)·op(B) + beta·C`, where C is `m × n` and the sums have `k` terms.
        ///
        /// # Safety
        /// Each matrix is aligned and as large as its sizes and leading dimension say. A and B are initialised unless
        /// alpha is 0, and C is unless beta is 0. Nothing else reaches C during the call.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $gemm(
            layout: c_int,
            transa: c_int,
            transb: c_int,
            m: c_int,
            n: c_int,
            k: c_int,
            alpha: $float,
            a: *const $float,
            lda: c_int,
            b: *const $float,
            ldb: c_int,
            beta: $float,
            c: *mut $float,
            ldc: c_int,
        ) {
            let (transa, transb, a, b, c) = (transpose(transa), transpose(transb), (a, lda), (b, ldb), (c, ldc));
            // SAFETY: the contracts agree, and a row-major matrix is its column-major transpose.
            let outcome = unsafe {
                match layout {
                    ROW_MAJOR if transa.is_some() && transb.is_some() => {
                        routines::gemm([transb, transa], [n, m, k], alpha, b, a, beta, c)
                    }
                    // The reference numbers a bad transpose before it swaps anything.
                    ROW_MAJOR | COL_MAJOR => routines::gemm([transa, transb], [m, n, k], alpha, a, b, beta, c),
                    _ => Err(BAD_LAYOUT),
                }
            };
            outcome.unwrap_or_else(|bad| report($gemm_name, layout, &[[4, 5], [9, 11]], bad));
        }

        /// `y = alpha·op(A)·x + beta·y`, where A is `m × n`.
        ///
        /// # Safety
        /// Each array is aligned and as large as its sizes and step say. A and x are initialised unless alpha is 0,
        /// and y is unless beta is 0. Nothing else reaches y during the call.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $gemv(
            layout: c_int,
            trans: c_int,
            m: c_int,
            n: c_int,
            alpha: $float,
            a: *const $float,
            lda: c_int,
            x: *const $float,
            incx: c_int,
            beta: $float,
            y: *mut $float,
            incy: c_int,
        ) {
            let (trans, a, x, y) = (transpose(trans), (a, lda), (x, incx), (y, incy));
            // SAFETY: the contracts agree, and a row-major matrix is its column-major transpose.
            let outcome = unsafe {
                match layout {
                    ROW_MAJOR => routines::gemv(trans.map(Transpose::flipped), [n, m], alpha, a, x, beta, y),
                    COL_MAJOR => routines::gemv(trans, [m, n], alpha, a, x, beta, y),
                    _ => Err(BAD_LAYOUT),
                }
            };
            outcome.unwrap_or_else(|bad| report($gemv_name, layout, &[[3, 4]], bad));
        }
    };
}

entry_points!(f32: cblas_sgemm as c"cblas_sgemm", cblas_sgemv as c"cblas_sgemv");
entry_points!(f64: cblas_dgemm as c"cblas_dgemm", cblas_dgemv as c"cblas_dgemv");
