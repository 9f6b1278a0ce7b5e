//! The `rten-gemm` crate, with unpacked operands. It picks its own matvec when m is 1.

use anyhow::Result;
use bytemuck::Pod;
use rten_gemm::{GemmExecutor, GemmInT, GemmInputA, GemmInputB, GemmOptions, GemmOutT};
use rten_tensor::Matrix;

use super::{Call, Peer};
use crate::Element::{F32, I8, U8};
use crate::Problem;

pub struct Rten;

impl Peer for Rten {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        match problem.case.types {
            (F32, F32) => call(GemmExecutor::<f32, f32, f32>::new(), problem).map(Some),
            (U8, I8) => call(GemmExecutor::<u8, i8, i32>::new(), problem).map(Some),
            _ => Ok(None),
        }
    }
}

fn call<X, W, Y>(executor: GemmExecutor<X, W, Y>, problem: &Problem) -> Result<Call<'_>>
where
    X: GemmInT + Pod,
    W: GemmInT + Pod,
    Y: GemmOutT + Pod,
{
    let [m, n, k] = problem.case.shape;
    let x = Matrix::from_slice_with_strides([m, k], problem.x.as_slice(), [k, 1])?;
    let w = Matrix::from_slice_with_strides([k, n], problem.w.as_slice(), problem.case.weight_strides())?;
    Ok(Box::new(move |y| {
        let (x, w) = (GemmInputA::Unpacked(x), GemmInputB::Unpacked(w));
        Ok(executor.gemm(y.as_mut_slice(), x, w, GemmOptions::default())?)
    }))
}
