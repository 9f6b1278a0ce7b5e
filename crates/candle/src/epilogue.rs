//! A layer's bias and activation: inside tiermul's product where they can be, and otherwise by candle afterwards.

use std::sync::Arc;

use candle_core::{DType, Module, Result, Tensor};
use candle_nn::Activation;
use tiermul::{Matmul, Per};

use crate::product::multiply;
use crate::weights::Weights;

#[derive(Clone, Debug, Default)]
pub struct Epilogue {
    pub bias: Option<Bias>,
    pub activation: Option<Activation>,
}

impl Epilogue {
    /// The whole layer, on an input that the weights can multiply.
    pub fn fuse(&self, x: &Tensor, weights: &Weights) -> Result<Tensor> {
        let biased = self.bias.as_ref().map_or(Some(Matmul::new()), |bias| bias.fused(x.dtype(), weights.outputs()));
        match (biased, self.activation.and_then(fused_activation)) {
            (Some(matmul), Some(activation)) => multiply(x, weights, matmul.activation(activation)),
            (Some(matmul), None) => self.activate(multiply(x, weights, matmul)?),
            (None, _) => self.apply(multiply(x, weights, Matmul::new())?),
        }
    }

    /// Finishes a bare product by candle's operations.
    pub fn apply(&self, y: Tensor) -> Result<Tensor> {
        match &self.bias {
            Some(bias) => self.activate(y.broadcast_add(&bias.tensor)?),
            None => self.activate(y),
        }
    }

    fn activate(&self, y: Tensor) -> Result<Tensor> {
        self.activation.as_ref().forward(&y)
    }
}

#[derive(Clone, Debug)]
pub struct Bias {
    pub tensor: Tensor,
    /// Only for a vector of floats in main memory that tracks no gradient.
    values: Option<Values>,
}

/// In the type that the product adds.
#[derive(Clone, Debug)]
enum Values {
    F32(Arc<[f32]>),
    F64(Arc<[f64]>),
}

impl Bias {
    pub fn new(tensor: Tensor) -> Self {
        let values = match tensor.dtype() {
            _ if tensor.rank() != 1 || tensor.track_op() || !tensor.device().is_cpu() => None,
            DType::F32 | DType::F16 | DType::BF16 => {
                tensor.to_dtype(DType::F32).and_then(|wide| wide.to_vec1()).ok().map(|wide| Values::F32(wide.into()))
            }
            DType::F64 => tensor.to_vec1().ok().map(|values| Values::F64(values.into())),
            _ => None,
        };
        Self { tensor, values }
    }

    fn fused(&self, dtype: DType, outputs: usize) -> Option<Matmul<'_>> {
        let fits = self.tensor.dtype() == dtype && self.tensor.dims() == [outputs];
        Some(match self.values.as_ref().filter(|_| fits)? {
            Values::F32(values) => Matmul::new().bias(Per::Column(values)),
            Values::F64(values) => Matmul::new().bias(Per::Column(values)),
        })
    }
}

fn fused_activation(activation: Activation) -> Option<tiermul::Activation> {
    Some(match activation {
        Activation::Gelu => tiermul::Activation::Gelu,
        Activation::NewGelu | Activation::GeluPytorchTanh => tiermul::Activation::GeluTanh,
        Activation::Relu => tiermul::Activation::Relu,
        Activation::Relu6 => tiermul::Activation::Clamp(0.0, 6.0),
        Activation::Silu | Activation::Swish => tiermul::Activation::Silu,
        _ => return None,
    })
}
