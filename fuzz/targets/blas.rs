//! The real gemm and gemv routines with any arguments, on arrays that are only as large as those arguments promise.
#![no_main]

use std::cell::Cell;
use std::ffi::c_int;

use arbitrary::Arbitrary;
use tiermul_blas::cblas::*;
use tiermul_blas::fortran::*;

thread_local!(static REFUSED: Cell<bool> = const { Cell::new(false) });

#[unsafe(no_mangle)]
extern "C" fn xerbla_(_routine: *const u8, _position: *const c_int, _length: usize) {
    REFUSED.set(true);
}

#[unsafe(no_mangle)]
extern "C" fn cblas_xerbla(_number: c_int, _routine: *const u8, _format: *const u8) {
    REFUSED.set(true);
}

#[derive(Arbitrary, Debug)]
struct Case {
    double: bool,
    gemv: bool,
    /// `None` is the Fortran ABI.
    layout: Option<u8>,
    transposes: [u8; 2],
    sizes: [i8; 3],
    /// Leading dimensions, or for gemv one and two increments.
    steps: [i8; 3],
    scaling: [i8; 2],
}

/// The elements of a matrix whose `lines` each have `len`. `None` if that is illegal.
fn matrix_len([lines, len]: [c_int; 2], leading: c_int) -> Option<usize> {
    let span = if lines.min(len) > 0 { (lines - 1) * leading + len } else { 0 };
    (lines.min(len) >= 0 && leading >= len.max(1)).then_some(span as usize)
}

macro_rules! check {
    ($case:ident: $float:ident, $cblas_gemm:ident, $gemm:ident, $cblas_gemv:ident, $gemv:ident) => {{
        let ([m, n, k], [lda, ldb, ldc]) = ($case.sizes.map(c_int::from), $case.steps.map(c_int::from));
        let layout = $case.layout.map(|choice| ROW_MAJOR + c_int::from(choice % 3));
        let choices = $case.transposes.map(|choice| choice % 4);
        let [code_a, code_b] = choices.map(|choice| NO_TRANS + c_int::from(choice));
        let [letter_a, letter_b] = choices.map(|choice| [c"n", c"T", c"C", c"X"][usize::from(choice)].as_ptr());
        let lines = |choice: u8, [rows, columns]: [c_int; 2]| {
            if (layout == Some(ROW_MAJOR)) == (choice == 0) { [rows, columns] } else { [columns, rows] }
        };
        let (rows, depth) = if choices[0] == 0 { (m, n) } else { (n, m) };
        let vector_len = |len, step: c_int| matrix_len([len, 1], step.abs());
        let lens = match $case.gemv {
            true => [matrix_len(lines(0, [m, n]), lda), vector_len(depth, ldb), vector_len(rows, ldc)],
            false => [
                matrix_len(lines(choices[0], [m, k]), lda),
                matrix_len(lines(choices[1], [k, n]), ldb),
                matrix_len(lines(0, [m, n]), ldc),
            ],
        };
        let is_legal = !lens.contains(&None) && layout != Some(103) && choices[0] < 3 && ($case.gemv || choices[1] < 3);
        let [a, b, mut output] = lens.map(|len| vec![1.0 as $float; len.unwrap_or(1)]);
        let ([alpha, beta], a, b, c) = ($case.scaling.map($float::from), a.as_ptr(), b.as_ptr(), output.as_mut_ptr());
        // SAFETY: the arrays are as large as legal arguments say, and illegal ones reach none.
        unsafe {
            match (layout, $case.gemv) {
                (Some(layout), true) => $cblas_gemv(layout, code_a, m, n, alpha, a, lda, b, ldb, beta, c, ldc),
                (Some(layout), _) => $cblas_gemm(layout, code_a, code_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),
                (None, true) => $gemv(letter_a, &m, &n, &alpha, a, &lda, b, &ldb, &beta, c, &ldc),
                (None, _) => $gemm(letter_a, letter_b, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc),
            }
        }
        assert_eq!(REFUSED.take(), !is_legal);
        let (count, depth) = if $case.gemv { (rows * depth.min(1), depth) } else { (m * n, k) };
        let sum = alpha * depth as $float + beta;
        let changed = output.iter().filter(|&&element| element != 1.0);
        assert!(changed.clone().all(|&element| element == sum));
        assert_eq!(changed.count(), if is_legal && sum != 1.0 { count as usize } else { 0 });
    }};
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    if case.double {
        check!(case: f64, cblas_dgemm, dgemm_, cblas_dgemv, dgemv_)
    } else {
        check!(case: f32, cblas_sgemm, sgemm_, cblas_sgemv, sgemv_)
    }
});
