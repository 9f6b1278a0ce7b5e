//! Where the wheels' routines differ from the standard ones.

use std::ptr::null;

use tiermul_blas::cblas::{NO_TRANS, ROW_MAJOR, UPPER};
use tiermul_blas::wheels::*;

/// Cut to 32 bits, this would be 0.
#[cfg(target_pointer_width = "64")]
const WIDE: i64 = 1 << 32;

#[test]
#[cfg(target_pointer_width = "64")]
fn the_integers_of_numpy_have_64_bits() {
    let (row, column, mut c) = ([1.0, 2.0].as_ptr(), [3.0, 4.0].as_ptr(), [0.0, 0.0, 0.0, 1.0]);
    let [gemm, gemv, syrk, scaled] = c.each_mut().map(std::ptr::from_mut);
    // SAFETY: the wide strides belong to single rows, and the wide depth to inputs that an alpha of 0 leaves unread.
    unsafe {
        scipy_cblas_dgemm64_(ROW_MAJOR, NO_TRANS, NO_TRANS, 1, 1, 2, 1.0, row, WIDE, column, 1, 0.0, gemm, WIDE);
        scipy_cblas_dgemv64_(ROW_MAJOR, NO_TRANS, 1, 2, 1.0, row, WIDE, column, 1, 0.0, gemv, WIDE);
        scipy_cblas_dsyrk64_(ROW_MAJOR, UPPER, NO_TRANS, 1, 2, 1.0, row, WIDE, 0.0, syrk, WIDE);
        scipy_cblas_dgemv64_(ROW_MAJOR, NO_TRANS, 1, WIDE, 0.0, null(), WIDE, null(), 1, 7.0, scaled, 1);
    }
    assert_eq!(c, [11.0, 11.0, 5.0, 7.0]);
}

#[test]
fn a_vector_longer_than_any_allocation_is_not_read() {
    // SAFETY: a bad call reaches no array.
    assert_eq!(unsafe { scipy_cblas_ddot64_(i64::MAX, null(), 1, null(), 1) }, 0.0);
}

/// SciPy passes an empty array's row count as its leading dimension.
#[test]
fn gemm_takes_a_leading_dimension_of_0_for_a_matrix_without_rows() {
    let (no, mut c) = (c"N".as_ptr(), [1.0, 2.0]);
    // SAFETY: the inputs are empty, and the output has two elements.
    unsafe { scipy_dgemm_(no, no, &2, &1, &0, &1.0, null(), &2, null(), &0, &3.0, c.as_mut_ptr(), &2) };
    assert_eq!(c, [3.0, 6.0]);
}
