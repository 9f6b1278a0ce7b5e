//! The `rten-gemm` crate, with W packed in the packed cases. It picks its own matvec when m is 1.

use anyhow::Result;
use bytemuck::Pod;
use rten_gemm::{GemmExecutor, GemmInT, GemmInputA, GemmInputB, GemmOptions, GemmOutT};
use rten_tensor::Matrix;

use super::{Call, Operands, Peer};
use crate::Element::{F32, I8, U8};
use crate::{Form, Problem};

pub struct Rten;

impl Peer for Rten {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        match problem.case.types {
            (F32, F32) => call(GemmExecutor::<f32, f32, f32>::new(), problem),
            (U8, I8) => call(GemmExecutor::<u8, i8, i32>::new(), problem),
            _ => Ok(None),
        }
    }

    fn packs(&self) -> bool {
        true
    }
}

fn call<X, W, Y>(executor: GemmExecutor<X, W, Y>, problem: &Problem) -> Result<Option<Call<'_>>>
where
    X: GemmInT + Pod,
    W: GemmInT + Pod,
    Y: GemmOutT + Pod,
{
    let operands = Operands::row_major(problem);
    let [m, n, k] = operands.case.shape;
    let [x_strides, w_strides, _] = operands.case.strides();
    let whole = Matrix::from_slice_with_strides([k, n], operands.w.as_slice(), w_strides)?;
    let packed = (operands.case.form == Form::Packed).then(|| executor.prepack_b(whole));
    Ok(operands.each(move |x, w, y| {
        let x = GemmInputA::Unpacked(Matrix::from_slice_with_strides([m, k], x, x_strides)?);
        let w = match &packed {
            Some(packed) => GemmInputB::Packed(packed),
            None => GemmInputB::Unpacked(Matrix::from_slice_with_strides([k, n], w, w_strides)?),
        };
        Ok(executor.gemm(y, x, w, GemmOptions::default())?)
    }))
}
