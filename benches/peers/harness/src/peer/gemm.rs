//! The `gemm` crate. It takes column strides first; its alpha scales Y, and its beta the product.

use anyhow::Result;
use bytemuck::Pod;
use gemm::Parallelism;

use super::{Call, Operands, Peer};
use crate::Element::{F32, F64};
use crate::Problem;

pub struct Gemm;

impl Peer for Gemm {
    fn transposes_x(&self) -> bool {
        true
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        Ok(match problem.case.types {
            (F32, F32) => call::<f32>(problem),
            (F64, F64) => call::<f64>(problem),
            _ => None,
        })
    }
}

fn call<T: Pod + From<f32>>(problem: &Problem) -> Option<Call<'_>> {
    let [m, n, k] = problem.case.shape;
    let [xs, ws, ys] = problem.case.signed_strides();
    let parallelism = match problem.case.threads {
        1 => Parallelism::None,
        threads => Parallelism::Rayon(threads),
    };
    Operands::new(problem).each(move |x, w, y| {
        // SAFETY: the strides describe the three dense matrices.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm::<T>(
                m, n, k,
                y.as_mut_ptr(), ys[1], ys[0], false,
                x.as_ptr(), xs[1], xs[0],
                w.as_ptr(), ws[1], ws[0],
                T::from(0.0), T::from(1.0), false, false, false, parallelism,
            );
        };
        Ok(())
    })
}
