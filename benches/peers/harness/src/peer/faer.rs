//! The `faer` crate, which picks its own matvec and tiny kernels.

use anyhow::Result;
use bytemuck::Pod;
use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};

use super::{Call, Operands, Peer};
use crate::Element::{C32, C64, F32, F64};
use crate::{Case, Form, Layout, Problem};

pub struct Faer;

impl Peer for Faer {
    fn transposes_x(&self) -> bool {
        true
    }

    fn has_syrk(&self) -> bool {
        true
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        Ok(match problem.case.types {
            (F32, F32) => call(problem, 1_f32),
            (F64, F64) => call(problem, 1_f64),
            (C32, C32) => call(problem, faer::c32::ONE),
            (C64, C64) => call(problem, faer::c64::ONE),
            _ => None,
        })
    }
}

fn call<T: ComplexField + Pod>(problem: &Problem, one: T) -> Option<Call<'_>> {
    let Case { shape: [m, n, k], layout, form, threads, .. } = problem.case;
    let parallelism = if threads == 1 { Par::Seq } else { Par::rayon(threads) };
    Operands::new(problem).each(move |x: &[T], w: &[T], y| {
        let (x, y) = match layout {
            Layout::Columns => (MatRef::from_column_major_slice(x, m, k), MatMut::from_column_major_slice_mut(y, m, n)),
            _ if form == Form::TransposedX => {
                (MatRef::from_column_major_slice(x, m, k), MatMut::from_row_major_slice_mut(y, m, n))
            }
            _ => (MatRef::from_row_major_slice(x, m, k), MatMut::from_row_major_slice_mut(y, m, n)),
        };
        let w = match layout {
            Layout::Kn => MatRef::from_row_major_slice(w, k, n),
            _ => MatRef::from_column_major_slice(w, k, n),
        };
        if form == Form::Syrk {
            triangular::matmul(y, TriangularLower, Accum::Replace, x, Rectangular, w, Rectangular, one, parallelism);
        } else {
            matmul(y, Accum::Replace, x, w, one, parallelism);
        }
        Ok(())
    })
}
