//! `sgemm` and `dgemm`, beside `matrixmultiply`'s, and the options of a `Gemm`.

use fastrand::Rng;
use tiermul::{Complex, Matmul, Triangle, View, ViewMut};

use crate::harness::child;
use crate::harness::layout::{Layout, Placement};
use crate::harness::problem::sizes_up_to;
use crate::harness::{allocator, for_all};

type Gemm<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

/// Small integers, so that every order of summing gives the same bits.
struct Problem<T> {
    places: [Placement; 3],
    buffers: [Vec<T>; 3],
    scaling: [T; 2],
}

impl<T: Copy + From<i8> + From<f32>> Problem<T> {
    fn new(places: [Placement; 3], [alpha, beta]: [i8; 2]) -> Self {
        let mut rng = Rng::with_seed(1);
        let mut buffers =
            places.each_ref().map(|place| (0..place.len).map(|_| rng.i8(-9..9).into()).collect::<Vec<T>>());
        if beta == 0 {
            buffers[2].fill(f32::NAN.into());
        }
        Self { places, buffers, scaling: [alpha.into(), beta.into()] }
    }

    fn run(&self, gemm: Gemm<T>, c: &mut [T]) {
        let ([a, b, _], [alpha, beta]) = (&self.buffers, self.scaling);
        let [(a_at, rsa, csa), (b_at, rsb, csb), (c_at, rsc, csc)] = self.places.each_ref().map(|place| {
            // The peer multiplies by the stride of an axis of size 1, which the layouts make absurd.
            let stride = |axis: usize| if place.shape[axis] == 1 { 1 } else { place.strides[axis] };
            (place.offset, stride(0), stride(1))
        });
        let (a, b, c) =
            (a.as_ptr().wrapping_add(a_at), b.as_ptr().wrapping_add(b_at), c.as_mut_ptr().wrapping_add(c_at));
        let (m, k, n) = (self.places[0].shape[0], self.places[0].shape[1], self.places[1].shape[1]);
        // SAFETY: each placement lies in its buffer, and the output's elements are distinct.
        unsafe { gemm(m, k, n, alpha, a, rsa, csa, b, rsb, csb, beta, c, rsc, csc) };
    }
}

/// With memory for scratch and without. The gaps of C are compared too.
fn assert_agree<T>(problem: &Problem<T>, ours: Gemm<T>, theirs: Gemm<T>)
where
    T: Copy + From<i8> + From<f32> + Into<f64> + Send + Sync,
{
    let [mut expected, mut fed, mut starved] = [(); 3].map(|()| problem.buffers[2].clone());
    problem.run(theirs, &mut expected);
    problem.run(ours, &mut fed);
    allocator::on_new_thread(|| allocator::exhausted(|| problem.run(ours, &mut starved)));
    let values = |c: Vec<T>| c.into_iter().map(|value| Some(value.into()).filter(|value: &f64| !value.is_nan()));
    assert!(values(fed).eq(values(expected.clone())), "with scratch");
    assert!(values(starved).eq(values(expected)), "without scratch");
}

fn assert_both_agree(places: [Placement; 3], scaling: [i8; 2]) {
    assert_agree(&Problem::new(places.clone(), scaling), tiermul::sgemm, matrixmultiply::sgemm);
    assert_agree(&Problem::new(places, scaling), tiermul::dgemm, matrixmultiply::dgemm);
}

#[test]
fn random_strides_give_matrixmultiplys_results() {
    let layouts = (Layout::inputs(), Layout::inputs(), Layout::outputs());
    for_all(150, (sizes_up_to([20, 70, 140]), layouts, [-2..3_i8, -1..3]), |([m, n, k], (a, b, c), scaling)| {
        assert_both_agree([a.place(&[m, k]), b.place(&[k, n]), c.place(&[m, n])], scaling);
        Ok(())
    });
}

#[test]
fn empty_sizes_and_interleaved_rows_do_too() {
    let dense = |rows, columns| Layout::ROW_MAJOR.place(&[rows, columns]);
    for ([m, n, k], beta) in [([3, 4, 0], 0), ([3, 4, 0], 2), ([0, 4, 5], 1), ([3, 0, 5], 1)] {
        assert_both_agree([dense(m, k), dense(k, n), dense(m, n)], [1, beta]);
    }
    for (k, beta) in [(0, 0), (70, 0), (70, 2)] {
        let c = Placement { shape: vec![2, 3], strides: vec![3, 2], offset: 0, len: 8 };
        assert_both_agree([dense(2, k), dense(k, 3), c], [2, beta]);
    }
}

fn two_products(_: &str) {
    let square = Layout::ROW_MAJOR.place(&[300, 300]);
    let problem = Problem::<f32>::new([square.clone(), square.clone(), square], [1, 0]);
    let [mut found, mut expected] = [(); 2].map(|()| problem.buffers[2].clone());
    problem.run(matrixmultiply::sgemm, &mut expected);
    for _ in 0..2 {
        problem.run(tiermul::sgemm, &mut found);
        assert!(found == expected);
    }
}

#[test]
fn a_bad_tier_is_one_warning() {
    for log in child::with_variable("TIERMUL_TIER", ["avx3"], two_products) {
        assert!(log.lines().count() == 1 && log.contains("avx3"), "{log}");
    }
}

#[test]
fn a_bad_thread_count_is_one_warning() {
    let logs = child::with_variable("TIERMUL_NUM_THREADS", ["2", "", "0", "many"], two_products);
    for (log, warnings) in logs.iter().zip([0, 0, 1, 1]) {
        assert_eq!(log.matches("TIERMUL_NUM_THREADS").count(), warnings, "{log}");
    }
}

#[test]
fn a_huge_empty_product_returns_at_once() {
    let (huge, mut one) = (usize::MAX / 4, 7_f32);
    let at = &raw mut one;
    // SAFETY: A is one element repeated, and B and C are empty.
    unsafe { tiermul::sgemm(huge, huge, 0, 1.0, at, 0, 0, at, 0, 0, 0.0, at, 0, 0) };
    assert_eq!(one, 7.0);
}

/// Each option of a `Gemm`, against `Matmul`, with memory for scratch and without. Small integers are exact.
fn options_hold_without_memory<T: tiermul::GemmElement + PartialEq>(number: fn(f32, f32) -> T, factor: Complex<f64>) {
    for sizes in [[37, 21, 70], [9, 16, 5]] {
        options_hold_at(sizes, number, factor);
    }
}

fn options_hold_at<T: tiermul::GemmElement + PartialEq>(
    [m, n, k]: [usize; 3],
    number: fn(f32, f32) -> T,
    factor: Complex<f64>,
) {
    let mut rng = Rng::with_seed(2);
    let [a, b, old] = [m * k, k * n, m * n]
        .map(|len| Vec::from_iter((0..len).map(|_| number(rng.i8(-2..3).into(), rng.i8(-2..3).into()))));
    let [mut expected, mut fed, mut starved] = [(); 3].map(|()| old.clone());
    let (matmul, scalar) =
        (Matmul::new().complex_alpha(factor).complex_beta(factor), number(factor.re as f32, factor.im as f32));
    let (left, right) = (View::new(&a, &[k, m]).unwrap().t(), View::new(&b, &[k, n]).unwrap().conj());
    matmul.triangle(Triangle::Upper).run(left, right, ViewMut::new(&mut expected, &[m, n]).unwrap()).unwrap();
    let run = |c: &mut [T]| {
        let (a, b, c) =
            ((a.as_ptr(), [1, m as isize]), (b.as_ptr(), [n as isize, 1]), (c.as_mut_ptr(), [n as isize, 1]));
        // SAFETY: the lists hold these matrices.
        unsafe {
            tiermul::Gemm::new([m, k, n], scalar, a, b, scalar, c)
                .conjugate(false, true)
                .triangle(Triangle::Upper)
                .threads(0)
                .run()
        };
    };
    run(&mut fed);
    allocator::on_new_thread(|| allocator::exhausted(|| run(&mut starved)));
    assert!(fed == expected && starved == expected && expected != old);
}

#[test]
fn every_type_keeps_its_options_without_memory() {
    options_hold_without_memory(Complex::new, Complex::new(2.0, -1.0));
    options_hold_without_memory(|re, im| Complex::<f64>::new(re.into(), im.into()), Complex::I);
    options_hold_without_memory(|re, _| tiermul::f16::from_f32_const(re), Complex::from(2.0));
    options_hold_without_memory(|re, _| re, Complex::from(-1.0));
}
