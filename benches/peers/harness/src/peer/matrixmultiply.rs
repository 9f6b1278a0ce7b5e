//! The `matrixmultiply` crate, which has no matvec.

use anyhow::Result;

use super::{Call, Operands, Peer};
use crate::Element::{F32, F64};
use crate::Problem;

pub struct Matrixmultiply;

impl Peer for Matrixmultiply {
    fn transposes_x(&self) -> bool {
        true
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let [m, n, k] = problem.case.shape;
        let [xs, ws, ys] = problem.case.signed_strides();
        macro_rules! call {
            ($gemm:path) => {
                Operands::new(problem).each(move |x, w, y| {
                    let (x, w, y) = (x.as_ptr(), w.as_ptr(), y.as_mut_ptr());
                    // SAFETY: the strides describe the three dense matrices.
                    unsafe { $gemm(m, k, n, 1.0, x, xs[0], xs[1], w, ws[0], ws[1], 0.0, y, ys[0], ys[1]) };
                    Ok(())
                })
            };
        }
        Ok(match problem.case.types {
            (F32, F32) => call!(matrixmultiply::sgemm),
            (F64, F64) => call!(matrixmultiply::dgemm),
            _ => None,
        })
    }
}
