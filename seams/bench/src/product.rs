//! A case's operands, and the call that a user of each seam writes.

use std::hint::black_box;

use fastrand::Rng;
use gemm::Parallelism;
use nalgebra::{Dyn, MatrixView, MatrixViewMut, RealField};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use crate::case::{Case, Seam};

pub trait Product {
    fn repeat(&mut self, calls: u32);

    /// A hash of the output. The inputs are small integers, so every right product has the same.
    fn digest(&self) -> u64;
}

pub fn new(case: Case, threads: usize) -> Box<dyn Product> {
    if case.is_double {
        Box::new(Operands::<f64>::new(case, threads))
    } else {
        Box::new(Operands::<f32>::new(case, threads))
    }
}

struct Operands<T> {
    case: Case,
    parallelism: Parallelism,
    buffers: [Vec<T>; 3],
}

impl<T: From<i8>> Operands<T> {
    fn new(case: Case, threads: usize) -> Self {
        let mut rng = Rng::with_seed(0);
        let buffers = case.shapes().map(|[rows, columns]| (0..rows * columns).map(|_| rng.i8(-3..=3).into()).collect());
        // As candle chooses.
        Self { case, parallelism: if threads > 1 { Parallelism::Rayon(threads) } else { Parallelism::None }, buffers }
    }
}

impl<T: RealField + Copy + Into<f64>> Product for Operands<T> {
    fn repeat(&mut self, calls: u32) {
        let Self { case, parallelism, buffers: [a, b, c] } = self;
        let ([m, k, n], shapes, (one, zero)) = (case.sizes, case.shapes(), (T::one(), T::zero()));
        let strides = [0, 1, 2].map(|at| if case.row_major[at] { [shapes[at][1], 1] } else { [1, shapes[at][0]] });
        match case.seam {
            Seam::Ndarray => {
                let shape = |at: usize| shapes[at].strides(strides[at]);
                let [a, b] = [(0, &*a), (1, &*b)].map(|(at, input)| ArrayView2::from_shape(shape(at), input).unwrap());
                let mut c = ArrayViewMut2::from_shape(shape(2), c).unwrap();
                (0..calls).for_each(|_| ndarray::linalg::general_mat_mul(one, black_box(&a), &b, zero, &mut c));
            }
            Seam::Nalgebra => {
                let [a, b] = [(0, &*a), (1, &*b)].map(|(at, input)| {
                    let ([rows, columns], [down, along]) = (shapes[at].map(Dyn), strides[at].map(Dyn));
                    MatrixView::from_slice_with_strides_generic(input, rows, columns, down, along)
                });
                let [down, along] = strides[2].map(Dyn);
                let mut c = MatrixViewMut::from_slice_with_strides_generic(c, Dyn(m), Dyn(n), down, along);
                (0..calls).for_each(|_| c.gemm(one, black_box(&a), &b, zero));
            }
            Seam::Gemm => {
                let [[a_rs, a_cs], [b_rs, b_cs], [c_rs, c_cs]] = strides.map(|pair| pair.map(|stride| stride as isize));
                let (a, b, c, threads) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), *parallelism);
                for _ in 0..calls {
                    let m = black_box(m);
                    // SAFETY: each matrix fills its own buffer.
                    unsafe {
                        gemm::gemm(
                            m, n, k, c, c_cs, c_rs, false, a, a_cs, a_rs, b, b_cs, b_rs, zero, one, false, false,
                            false, threads,
                        );
                    }
                }
            }
        }
    }

    fn digest(&self) -> u64 {
        let integers = self.buffers[2].iter().map(|&number| Into::<f64>::into(number) as i64);
        integers.fold(0, |hash: u64, integer| hash.wrapping_mul(1_000_003).wrapping_add_signed(integer))
    }
}
