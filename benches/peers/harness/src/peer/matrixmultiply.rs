//! The `matrixmultiply` crate, which has no matvec.

use anyhow::Result;

use super::{Call, Peer};
use crate::Element::F32;
use crate::Problem;

pub struct Matrixmultiply;

impl Peer for Matrixmultiply {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        if problem.case.types != (F32, F32) {
            return Ok(None);
        }
        let (x, w) = (problem.x.as_ptr(), problem.w.as_ptr());
        let [m, n, k] = problem.case.shape;
        let [ldx, ldy] = [k, n].map(usize::cast_signed);
        let [along_k, along_n] = problem.case.weight_strides().map(usize::cast_signed);
        Ok(Some(Box::new(move |y| {
            let y = y.as_mut_ptr();
            // SAFETY: the strides describe the three dense matrices.
            unsafe { matrixmultiply::sgemm(m, k, n, 1.0, x, ldx, 1, w, along_k, along_n, 0.0, y, ldy, 1) };
            Ok(())
        })))
    }
}
