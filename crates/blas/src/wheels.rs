//! The names that PyPI's NumPy and SciPy import from the OpenBLAS in their wheels.
//!
//! NumPy uses CBLAS with 64-bit integers, and SciPy the Fortran ABI with 32-bit ones. Complex dot products are
//! left to OpenBLAS, whose kernels for them are faster.

use std::ffi::{c_char, c_int};

use crate::arguments::Dialect;
use crate::number::{C32, C64};
use crate::{cblas, fortran};

cblas::entry_points!(gemm, Dialect::Wheel, i64:
    scipy_cblas_sgemm64_(f32, f32), scipy_cblas_cgemm64_(C32, *const C32),
    scipy_cblas_dgemm64_(f64, f64), scipy_cblas_zgemm64_(C64, *const C64));
cblas::entry_points!(gemv, Dialect::Wheel, i64:
    scipy_cblas_sgemv64_(f32, f32), scipy_cblas_cgemv64_(C32, *const C32),
    scipy_cblas_dgemv64_(f64, f64), scipy_cblas_zgemv64_(C64, *const C64));
cblas::entry_points!(rank_update syrk, Dialect::Wheel, i64:
    scipy_cblas_ssyrk64_(f32, f32), scipy_cblas_csyrk64_(C32, *const C32),
    scipy_cblas_dsyrk64_(f64, f64), scipy_cblas_zsyrk64_(C64, *const C64));
cblas::entry_points!(dot, Dialect::Wheel, i64: scipy_cblas_sdot64_(f32), scipy_cblas_ddot64_(f64));

fortran::entry_points!(
    gemm,
    Dialect::Wheel,
    scipy_sgemm_(f32),
    scipy_dgemm_(f64),
    scipy_cgemm_(C32),
    scipy_zgemm_(C64)
);
fortran::entry_points!(
    gemv,
    Dialect::Wheel,
    scipy_sgemv_(f32),
    scipy_dgemv_(f64),
    scipy_cgemv_(C32),
    scipy_zgemv_(C64)
);
fortran::entry_points!(rank_update syrk, Dialect::Wheel,
    scipy_ssyrk_(f32, f32), scipy_dsyrk_(f64, f64), scipy_csyrk_(C32, C32), scipy_zsyrk_(C64, C64));
fortran::entry_points!(rank_update herk, Dialect::Wheel, scipy_cherk_(C32, f32), scipy_zherk_(C64, f64));
fortran::entry_points!(dot, Dialect::Wheel, scipy_sdot_(f32, false), scipy_ddot_(f64, false));
