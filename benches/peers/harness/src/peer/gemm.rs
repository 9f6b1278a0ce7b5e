//! The `gemm` crate. It takes column strides first; its alpha scales Y, and its beta the product.

use anyhow::Result;
use gemm::Parallelism;

use super::{Call, Peer};
use crate::Element::F32;
use crate::Problem;

pub struct Gemm;

impl Peer for Gemm {
    fn prepare<'a>(&'a self, Problem { case, x, w, .. }: &'a Problem) -> Result<Option<Call<'a>>> {
        let [m, n, k] = case.shape;
        let [along_k, along_n] = case.weight_strides().map(usize::cast_signed);
        let call: Call = Box::new(move |y| {
            // SAFETY: the strides describe the three dense matrices.
            #[rustfmt::skip]
            unsafe {
                gemm::gemm::<f32>(
                    m, n, k,
                    y.as_mut_ptr(), 1, n.cast_signed(), false,
                    x.as_ptr(), 1, k.cast_signed(),
                    w.as_ptr(), along_n, along_k,
                    0.0, 1.0, false, false, false, Parallelism::None,
                );
            };
            Ok(())
        });
        Ok((case.types == (F32, F32)).then_some(call))
    }
}
