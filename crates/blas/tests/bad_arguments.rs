//! What a program's own handlers are told. Elsewhere they would have to be exported.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::ptr::{null, null_mut};

use tiermul_blas::Complex;
use tiermul_blas::cblas::*;
use tiermul_blas::fortran::*;

thread_local! {
    static REPORTS: RefCell<Vec<(String, c_int)>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xerbla_(routine: *const u8, position: &c_int, length: usize) {
    // SAFETY: the name has that length.
    let routine = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(routine, length) });
    REPORTS.with_borrow_mut(|reports| reports.push((routine.into(), *position)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cblas_xerbla(number: c_int, routine: *const c_char, _format: *const c_char) {
    // SAFETY: the name is a C string.
    let routine = unsafe { CStr::from_ptr(routine) }.to_string_lossy();
    REPORTS.with_borrow_mut(|reports| reports.push((routine.into(), number)));
}

#[test]
fn fortran_gemm_names_its_first_bad_argument() {
    for (transa, transb, [m, n, k, lda, ldb, ldc], position) in [
        (c"X", c"X", [-1, 3, 4, 2, 4, 2], 1),
        (c"N", c"", [-1, 3, 4, 2, 4, 2], 2),
        (c"N", c"N", [-1, -1, 4, 2, 4, 2], 3),
        (c"N", c"N", [2, c_int::MIN, -1, 2, 4, 2], 4),
        (c"N", c"N", [2, 3, -1, 0, 4, 2], 5),
        (c"N", c"N", [0, 0, 0, 0, 0, 0], 8),
        (c"T", c"N", [2, 3, 4, 3, 4, 2], 8),
        (c"N", c"N", [2, 3, 4, 2, 3, 2], 10),
        (c"N", c"T", [2, 3, 4, 2, 3, -2], 13),
    ] {
        let (transa, transb) = (transa.as_ptr(), transb.as_ptr());
        // SAFETY: a bad call reaches no array.
        unsafe { dgemm_(transa, transb, &m, &n, &k, &1.0, null(), &lda, null(), &ldb, &0.0, null_mut(), &ldc) };
        assert_eq!(REPORTS.take(), [("DGEMM ".into(), position)]);
    }
}

#[test]
fn fortran_gemv_names_its_first_bad_argument() {
    for (trans, [m, n, lda, incx, incy], position) in [
        (c"X", [-1, 2, 3, 1, 1], 1),
        (c"T", [-1, -1, 3, 1, 1], 2),
        (c"N", [3, -1, 0, 1, 1], 3),
        (c"T", [3, 2, 2, 0, 1], 6),
        (c"N", [3, 2, 3, 0, 0], 8),
        (c"N", [0, 0, 1, -1, 0], 11),
    ] {
        // SAFETY: a bad call reaches no array.
        unsafe { sgemv_(trans.as_ptr(), &m, &n, &1.0, null(), &lda, null(), &incx, &0.0, null_mut(), &incy) };
        assert_eq!(REPORTS.take(), [("SGEMV ".into(), position)]);
    }
}

#[test]
fn cblas_gemm_names_the_same_argument_in_either_layout() {
    for ([transa, transb, m, n, k, lda, ldb, ldc], position) in [
        ([0, 0, 2, 2, 2, 2, 2, 2], 2),
        ([TRANS, 114, 2, 2, 2, 2, 2, 2], 3),
        ([TRANS, TRANS, -1, 2, 2, 2, 2, 2], 4),
        ([TRANS, TRANS, 2, -1, 2, 2, 2, 2], 5),
        ([TRANS, TRANS, 2, 2, -1, 2, 2, 2], 6),
        ([TRANS, TRANS, 2, 2, 2, 1, 2, 2], 9),
        ([TRANS, TRANS, 2, 2, 2, 2, 1, 2], 11),
        ([TRANS, TRANS, 2, 2, 2, 2, 2, 1], 14),
    ] {
        for (layout, number) in [(0, 1), (COL_MAJOR, position), (ROW_MAJOR, position)] {
            // SAFETY: a bad call reaches no array.
            unsafe {
                cblas_sgemm(layout, transa, transb, m, n, k, 1.0, null(), lda, null(), ldb, 0.0, null_mut(), ldc)
            };
            assert_eq!(REPORTS.take(), [("cblas_sgemm".into(), number)]);
        }
    }
}

#[test]
fn cblas_gemv_names_the_same_argument_in_either_layout() {
    for ([trans, m, n, lda, incx, incy], position) in [
        ([0, 2, 2, 2, 1, 1], 2),
        ([TRANS, -1, 2, 2, 1, 1], 3),
        ([TRANS, 2, -1, 2, 1, 1], 4),
        ([TRANS, 2, 2, 1, 1, 1], 7),
        ([TRANS, 2, 2, 2, 0, 1], 9),
        ([TRANS, 2, 2, 2, 1, 0], 12),
    ] {
        for (layout, number) in [(0, 1), (COL_MAJOR, position), (ROW_MAJOR, position)] {
            // SAFETY: a bad call reaches no array.
            unsafe { cblas_dgemv(layout, trans, m, n, 1.0, null(), lda, null(), incx, 0.0, null_mut(), incy) };
            assert_eq!(REPORTS.take(), [("cblas_dgemv".into(), number)]);
        }
    }
}

#[test]
fn fortran_rank_updates_name_their_first_bad_argument() {
    let one = Complex::new(1.0, 0.0);
    for (uplo, trans, [n, k, lda, ldc], position) in [
        (c"N", c"X", [-1, 3, 2, 2], 1),
        (c"U", c"X", [-1, 3, 2, 2], 2),
        (c"L", c"N", [-1, -1, 2, 2], 3),
        (c"U", c"N", [2, -1, 0, 2], 4),
        (c"U", c"N", [0, 0, 0, 0], 7),
        (c"U", c"N", [3, 2, 2, 3], 7),
        (c"U", c"N", [3, 2, 3, 2], 10),
    ] {
        let (uplo, trans) = (uplo.as_ptr(), trans.as_ptr());
        // SAFETY: a bad call reaches no array.
        unsafe {
            zsyrk_(uplo, trans, &n, &k, &one, null(), &lda, &one, null_mut(), &ldc);
            cherk_(uplo, trans, &n, &k, &1.0, null(), &lda, &1.0, null_mut(), &ldc);
        }
        assert_eq!(REPORTS.take(), [("ZSYRK ".into(), position), ("CHERK ".into(), position)]);
    }
}

#[test]
fn cblas_syrk_names_the_same_argument_in_either_layout() {
    for ([uplo, trans, n, k, lda, ldc], position) in [
        ([0, 0, 2, 2, 2, 2], 2),
        ([UPPER, 0, 2, 2, 2, 2], 3),
        ([UPPER, TRANS, -1, 2, 2, 2], 4),
        ([UPPER, TRANS, 2, -1, 2, 2], 5),
        ([LOWER, TRANS, 2, 2, 1, 2], 8),
        ([LOWER, TRANS, 2, 2, 2, 1], 11),
    ] {
        for (layout, number) in [(0, 1), (COL_MAJOR, position), (ROW_MAJOR, position)] {
            // SAFETY: a bad call reaches no array.
            unsafe { cblas_dsyrk(layout, uplo, trans, n, k, 1.0, null(), lda, 0.0, null_mut(), ldc) };
            assert_eq!(REPORTS.take(), [("cblas_dsyrk".into(), number)]);
        }
    }
}

#[test]
fn complex_syrk_and_herk_refuse_each_others_transpose() {
    let one = Complex::new(1.0, 0.0);
    for layout in [COL_MAJOR, ROW_MAJOR] {
        // SAFETY: a bad call reaches no array.
        unsafe {
            cblas_csyrk(layout, UPPER, CONJ_TRANS, 2, 2, &one, null(), 2, &one, null_mut(), 2);
            cblas_zherk(layout, UPPER, TRANS, 2, 2, 1.0, null(), 2, 1.0, null_mut(), 2);
        }
        assert_eq!(REPORTS.take(), [("cblas_csyrk".into(), 3), ("cblas_zherk".into(), 3)]);
    }
}

#[test]
fn a_matrix_larger_than_any_allocation_is_refused() {
    let (one, most) = (Complex::new(1.0, 0.0), c_int::MAX);
    // SAFETY: a bad call reaches no array.
    unsafe { cblas_zgemv(COL_MAJOR, NO_TRANS, most, most, &one, null(), most, null(), 1, &one, null_mut(), 1) };
    assert_eq!(REPORTS.take(), [("cblas_zgemv".into(), 7)]);
}

#[test]
fn a_routine_of_the_wheels_calls_no_handler() {
    use tiermul_blas::wheels::*;
    let no = c"N".as_ptr();
    // SAFETY: a bad call reaches no array.
    unsafe {
        scipy_cblas_dgemv64_(COL_MAJOR, NO_TRANS, -1, 2, 1.0, null(), 2, null(), 1, 0.0, null_mut(), 1);
        scipy_dgemv_(no, &-1, &2, &1.0, null(), &2, null(), &1, &0.0, null_mut(), &1);
    }
    assert_eq!(REPORTS.take(), []);
}
