//! candle's own products, made to take the inputs that tiermul's do and to keep their gradients.

use std::sync::Arc;

use candle_core::quantized::QTensor;
use candle_core::{CpuStorage, CudaStorage, CustomOp1, DType, Layout, MetalStorage, Module, Result, Shape, Tensor};

/// Gives `layer` the rows of `x` as one contiguous matrix, since candle refuses some ranks and strides, and misreads a
/// batch of transposed matrices. Shapes that don't fit go as they are, so that the error is candle's.
pub fn by_rows(layer: &impl Module, weights: &Shape, x: &Tensor) -> Result<Tensor> {
    match (weights.dims(), x.dims()) {
        (&[outputs, inputs], [batch @ .., last]) if *last == inputs => {
            let rows = x.reshape((batch.iter().product::<usize>(), inputs))?;
            layer.forward(&rows)?.reshape([batch, &[outputs]].concat())
        }
        _ => layer.forward(x),
    }
}

/// candle's quantized product, with the gradient that it lacks.
#[derive(Clone)]
pub struct Quantized(pub Arc<QTensor>);

impl Module for Quantized {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        // candle's kernels divide by the sizes.
        if self.0.rank() == 2 && (x.elem_count() == 0 || self.0.shape().elem_count() == 0) {
            return x.matmul(&Tensor::zeros((), x.dtype(), &self.0.device())?.broadcast_as(self.0.shape())?.t()?);
        }
        x.apply_op1(self.clone())
    }
}

impl CustomOp1 for Quantized {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        self.0.cpu_fwd(storage, layout)
    }

    fn cuda_fwd(&self, storage: &CudaStorage, layout: &Layout) -> Result<(CudaStorage, Shape)> {
        self.0.cuda_fwd(storage, layout)
    }

    fn metal_fwd(&self, storage: &MetalStorage, layout: &Layout) -> Result<(MetalStorage, Shape)> {
        self.0.metal_fwd(storage, layout)
    }

    fn bwd(&self, x: &Tensor, _y: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let weights = self.0.dequantize(x.device())?;
        gradient.to_dtype(DType::F32)?.contiguous()?.broadcast_matmul(&weights)?.to_dtype(x.dtype()).map(Some)
    }
}
