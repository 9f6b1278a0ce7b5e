//! The `faer` crate, which picks its own matvec when m is 1.

use anyhow::Result;
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::{Call, Peer};
use crate::Element::F32;
use crate::{Layout, Problem};

pub struct Faer;

impl Peer for Faer {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        if problem.case.types != (F32, F32) {
            return Ok(None);
        }
        let [m, n, k] = problem.case.shape;
        let x = MatRef::from_row_major_slice(problem.x.as_slice::<f32>(), m, k);
        let w = match problem.case.layout {
            Layout::Nk => MatRef::from_column_major_slice(problem.w.as_slice::<f32>(), k, n),
            Layout::Kn => MatRef::from_row_major_slice(problem.w.as_slice::<f32>(), k, n),
        };
        Ok(Some(Box::new(move |y| {
            let y = MatMut::from_row_major_slice_mut(y.as_mut_slice::<f32>(), m, n);
            matmul(y, Accum::Replace, x, w, 1.0, Par::Seq);
            Ok(())
        })))
    }
}
