//! Both ABIs against sums in plain loops. The values are small integers, so every result is exact.

mod stored;

use std::ffi::{c_char, c_int};
use std::ptr::{null, null_mut};

use fastrand::Rng;
use stored::{Element, NAN, Stored, Wide, positions};
use tiermul_blas::Complex;
use tiermul_blas::cblas::*;
use tiermul_blas::fortran::*;

type C32 = Complex<f32>;
type C64 = Complex<f64>;

const TRANSPOSES: [c_int; 3] = [NO_TRANS, TRANS, CONJ_TRANS];
const INCREMENTS: [c_int; 5] = [-3, -1, 1, 1, 2];

/// The Fortran letter for a CBLAS code, in either case.
fn letter(rng: &mut Rng, code: c_int) -> c_char {
    let letters = match code {
        NO_TRANS => b"Nn",
        TRANS => b"Tt",
        CONJ_TRANS => b"Cc",
        UPPER => b"Uu",
        _ => b"Ll",
    };
    *rng.choice(letters).unwrap() as c_char
}

/// The CBLAS layout of a case, or `None` for the Fortran ABI; and whether it is row-major.
fn layout(case: usize) -> (Option<c_int>, bool) {
    [(None, false), (Some(ROW_MAJOR), true), (Some(COL_MAJOR), false)][case % 3]
}

/// Alpha and beta.
fn scales<T: Element>(rng: &mut Rng) -> [T; 2] {
    let choices = [(0.0, 0.0), (1.0, 0.0), (-1.0, 0.0), (0.5, -2.0), (0.0, 1.0), (1.0, 1.0)];
    [(); 2].map(|()| rng.choice(choices).map(|(real, imaginary)| T::narrow(Wide::new(real, imaginary))).unwrap())
}

/// A matrix that has this shape once `trans` is applied.
fn input<T: Element>(rng: &mut Rng, shape: [c_int; 2], row_major: bool, trans: c_int) -> Stored<T> {
    Stored::matrix(rng, shape, row_major == (trans == NO_TRANS)).conjugated_if(trans == CONJ_TRANS)
}

macro_rules! gemm_tests {
    ($($test:ident: $number:ty, $cblas:ident, $fortran:ident;)*) => {$(
        #[test]
        fn $test() {
            let rng = &mut Rng::with_seed(1);
            for case in 0..300 {
                let (layout, row_major) = layout(case);
                let [m, n, k] = [(); 3].map(|()| rng.choice([0, 1, 2, 5, 17, 35]).unwrap());
                let [transa, transb] = [(); 2].map(|()| rng.choice(TRANSPOSES).unwrap());
                let scales @ [alpha, beta] = scales::<$number>(rng);
                let (a, b) = (input(rng, [m, k], row_major, transa), input(rng, [k, n], row_major, transb));
                let mut c = Stored::matrix(rng, [m, n], row_major);
                let expected = c.expect(positions([m, n]), k, scales.map(Element::widen), [&a, &b]);
                let (lda, ldb, ldc) = (a.step, b.step, c.step);
                let (a, b, to) = (a.buffer.as_ptr(), b.buffer.as_ptr(), c.buffer.as_mut_ptr());
                // SAFETY: the buffers are made for these arguments.
                unsafe {
                    if let Some(layout) = layout {
                        $cblas(layout, transa, transb, m, n, k, alpha.scalar(), a, lda, b, ldb, beta.scalar(), to, ldc);
                    } else {
                        let (transa, transb) = (letter(rng, transa), letter(rng, transb));
                        $fortran(&transa, &transb, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, to, &ldc);
                    }
                }
                assert_eq!(c.values(), expected.values(), "case {case}");
            }
        }
    )*};
}

gemm_tests! {
    sgemm_matches_plain_loops: f32, cblas_sgemm, sgemm_;
    dgemm_matches_plain_loops: f64, cblas_dgemm, dgemm_;
    cgemm_matches_plain_loops: C32, cblas_cgemm, cgemm_;
    zgemm_matches_plain_loops: C64, cblas_zgemm, zgemm_;
}

macro_rules! gemv_tests {
    ($($test:ident: $number:ty, $cblas:ident, $fortran:ident;)*) => {$(
        #[test]
        fn $test() {
            let rng = &mut Rng::with_seed(2);
            for case in 0..600 {
                let (layout, row_major) = layout(case);
                let [rows, depth] = [(); 2].map(|()| rng.choice([1, 2, 5, 17, 70]).unwrap());
                let trans = rng.choice(TRANSPOSES).unwrap();
                let [m, n] = if trans == NO_TRANS { [rows, depth] } else { [depth, rows] };
                let scales @ [alpha, beta] = scales::<$number>(rng);
                let a = input(rng, [rows, depth], row_major, trans);
                let (x, mut y) = (Stored::vector(rng, depth, &INCREMENTS), Stored::vector(rng, rows, &INCREMENTS));
                let expected = y.expect(positions([rows, 1]), depth, scales.map(Element::widen), [&a, &x]);
                let (lda, incx, incy) = (a.step, x.step, y.step);
                let (a, x, to) = (a.buffer.as_ptr(), x.buffer.as_ptr(), y.buffer.as_mut_ptr());
                // SAFETY: the buffers are made for these arguments.
                unsafe {
                    if let Some(layout) = layout {
                        $cblas(layout, trans, m, n, alpha.scalar(), a, lda, x, incx, beta.scalar(), to, incy);
                    } else {
                        $fortran(&letter(rng, trans), &m, &n, &alpha, a, &lda, x, &incx, &beta, to, &incy);
                    }
                }
                assert_eq!(y.values(), expected.values(), "case {case}");
            }
        }
    )*};
}

gemv_tests! {
    sgemv_matches_plain_loops: f32, cblas_sgemv, sgemv_;
    dgemv_matches_plain_loops: f64, cblas_dgemv, dgemv_;
    cgemv_matches_plain_loops: C32, cblas_cgemv, cgemv_;
    zgemv_matches_plain_loops: C64, cblas_zgemv, zgemv_;
}

macro_rules! rank_update_tests {
    ($($test:ident: $number:ty, $scalar:ty, $transposes:expr, $cblas:ident, $fortran:ident;)*) => {$(
        #[test]
        fn $test() {
            let is_herk = size_of::<$scalar>() < size_of::<$number>();
            let rng = &mut Rng::with_seed(3);
            for case in 0..300 {
                let (layout, row_major) = layout(case);
                let [n, k] = [(); 2].map(|()| rng.choice([0, 1, 2, 5, 17, 70]).unwrap());
                let (uplo, trans) = (rng.choice([UPPER, LOWER]).unwrap(), rng.choice($transposes).unwrap());
                let scales @ [alpha, beta] = scales::<$scalar>(rng);
                let scales = scales.map(Element::widen);
                let (a, mut c) = (input(rng, [n, k], row_major, trans), Stored::matrix(rng, [n, n], row_major));
                let triangle = positions([n, n]).filter(|[i, j]| if uplo == UPPER { i <= j } else { i >= j });
                let mut expected = c.expect(triangle, k, scales, [&a, &a.transposed().conjugated_if(is_herk)]);
                let returns_at_once = (k == 0 || scales[0] == Wide::ZERO) && scales[1] == Wide::ONE;
                if is_herk && !returns_at_once {
                    for position in (0..n).map(|index| [index, index]) {
                        expected.set(position, expected.at(position).re.into());
                        c.set(position, Wide::new(c.at(position).re, NAN.im));
                    }
                }
                let (lda, ldc, a, to) = (a.step, c.step, a.buffer.as_ptr(), c.buffer.as_mut_ptr());
                // SAFETY: the buffers are made for these arguments.
                unsafe {
                    if let Some(layout) = layout {
                        $cblas(layout, uplo, trans, n, k, alpha.scalar(), a, lda, beta.scalar(), to, ldc);
                    } else {
                        $fortran(&letter(rng, uplo), &letter(rng, trans), &n, &k, &alpha, a, &lda, &beta, to, &ldc);
                    }
                }
                assert_eq!(c.values(), expected.values(), "case {case}");
            }
        }
    )*};
}

rank_update_tests! {
    ssyrk_matches_plain_loops: f32, f32, TRANSPOSES, cblas_ssyrk, ssyrk_;
    dsyrk_matches_plain_loops: f64, f64, TRANSPOSES, cblas_dsyrk, dsyrk_;
    csyrk_matches_plain_loops: C32, C32, [NO_TRANS, TRANS], cblas_csyrk, csyrk_;
    zsyrk_matches_plain_loops: C64, C64, [NO_TRANS, TRANS], cblas_zsyrk, zsyrk_;
    cherk_matches_plain_loops: C32, f32, [NO_TRANS, CONJ_TRANS], cblas_cherk, cherk_;
    zherk_matches_plain_loops: C64, f64, [NO_TRANS, CONJ_TRANS], cblas_zherk, zherk_;
}

macro_rules! dot_tests {
    ($($test:ident: $number:ty, $conjugates:literal, $cblas:expr, $fortran:ident;)*) => {$(
        #[test]
        fn $test() {
            let rng = &mut Rng::with_seed(4);
            for case in 0..300 {
                let n = rng.choice([1, 2, 5, 17, 70, 3000]).unwrap();
                let [x, y] = [(); 2].map(|()| Stored::<$number>::vector(rng, n, &[-3, -1, 0, 1, 1, 2]));
                let expected = x.transposed().conjugated_if($conjugates).sum(&y, [0, 0], n);
                let (x, incx, y, incy) = (x.buffer.as_ptr(), x.step, y.buffer.as_ptr(), y.step);
                // SAFETY: the buffers are made for these arguments.
                let sums = unsafe { [$cblas(n, x, incx, y, incy), $fortran(&n, x, &incx, y, &incy)] };
                assert_eq!(sums.map(Element::widen), [expected; 2], "case {case}");
            }
            for n in [0, -1] {
                // SAFETY: the vectors are empty.
                let sums = unsafe { [$cblas(n, null(), 1, null(), 1), $fortran(&n, null(), &1, null(), &1)] };
                assert_eq!(sums.map(Element::widen), [Wide::ZERO; 2]);
            }
        }
    )*};
}

/// Makes a `_sub` routine return its result.
macro_rules! returning {
    ($routine:ident) => {
        |n, x, incx, y, incy| {
            let mut result = Element::narrow(NAN);
            $routine(n, x, incx, y, incy, &mut result);
            result
        }
    };
}

dot_tests! {
    sdot_matches_a_plain_loop: f32, false, cblas_sdot, sdot_;
    ddot_matches_a_plain_loop: f64, false, cblas_ddot, ddot_;
    cdotu_matches_a_plain_loop: C32, false, returning!(cblas_cdotu_sub), cdotu_;
    zdotu_matches_a_plain_loop: C64, false, returning!(cblas_zdotu_sub), zdotu_;
    cdotc_matches_a_plain_loop: C32, true, returning!(cblas_cdotc_sub), cdotc_;
    zdotc_matches_a_plain_loop: C64, true, returning!(cblas_zdotc_sub), zdotc_;
}

#[test]
fn the_diagonal_of_herk_is_real_though_the_sums_round() {
    let rng = &mut Rng::with_seed(5);
    for (n, k) in [(1, 3), (3, 9), (40, 300)] {
        let a: Vec<_> = (0..n * k).map(|_| C32::new(rng.f32(), rng.f32())).collect();
        let mut c = vec![C32::ONE; (n * n) as usize];
        // SAFETY: the arrays hold matrices of these sizes.
        unsafe { cblas_cherk(ROW_MAJOR, LOWER, NO_TRANS, n, k, 0.3, a.as_ptr(), k, 0.7, c.as_mut_ptr(), n) };
        assert!(c.iter().step_by(n as usize + 1).all(|value| value.re > 0.7 && value.im == 0.0));
    }
}

#[test]
fn an_empty_sum_scales_c_but_leaves_y() {
    let (mut c, mut y) = ([1.0, 2.0], [1.0, 2.0]);
    // SAFETY: the inputs are empty, and each output has two elements.
    unsafe {
        cblas_dgemm(COL_MAJOR, NO_TRANS, NO_TRANS, 2, 1, 0, f64::NAN, null(), 2, null(), 1, 3.0, c.as_mut_ptr(), 2);
        cblas_dgemv(COL_MAJOR, NO_TRANS, 2, 0, 1.0, null(), 2, null(), 1, 3.0, y.as_mut_ptr(), 1);
        cblas_dgemv(COL_MAJOR, TRANS, 0, 2, 1.0, null(), 1, null(), 1, 0.0, y.as_mut_ptr(), 1);
    }
    assert_eq!((c, y), ([3.0, 6.0], [1.0, 2.0]));
}

#[test]
fn operands_that_do_not_matter_may_be_null() {
    let mut c = [1.0, 2.0];
    // SAFETY: alpha is 0, and the output has two elements unless beta is 1.
    unsafe {
        cblas_sgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, 1, 2, 9, 0.0, null(), 9, null(), 2, 1.0, null_mut(), 2);
        cblas_sgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, 1, 2, 9, 0.0, null(), 9, null(), 2, 2.0, c.as_mut_ptr(), 2);
        cblas_sgemv(ROW_MAJOR, NO_TRANS, 2, 9, 0.0, null(), 9, null(), -1, 2.0, c.as_mut_ptr(), -1);
        cblas_ssyrk(ROW_MAJOR, UPPER, NO_TRANS, 1, 9, 0.0, null(), 9, 2.0, c.as_mut_ptr(), 1);
        cblas_cherk(ROW_MAJOR, UPPER, NO_TRANS, 2, 9, 0.0, null(), 9, 1.0, null_mut(), 2);
    }
    assert_eq!(c, [8.0, 8.0]);
}
