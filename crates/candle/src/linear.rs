//! The stand-in for `candle_nn::Linear`.

use std::sync::Arc;

use candle_core::{Module, Result, Tensor};
use candle_nn::{Activation, VarBuilder};

use crate::epilogue::{Bias, Epilogue};
use crate::fallback::by_rows;
use crate::weights::Weights;

/// `activation(x·Wᵀ + bias)`, in f32, f64, f16 or bf16. Clones share the weights.
#[derive(Clone, Debug)]
pub struct Linear {
    /// Without the bias.
    candle: candle_nn::Linear,
    packed: Option<Arc<Weights>>,
    epilogue: Epilogue,
}

impl Linear {
    /// Packs `weight`, which is `[outputs, inputs]`.
    pub fn new(weight: Tensor, bias: Option<Tensor>) -> Self {
        Self {
            packed: Weights::dense(&weight).map(Arc::new),
            candle: candle_nn::Linear::new(weight, None),
            epilogue: Epilogue { bias: bias.map(Bias::new), activation: None },
        }
    }

    /// Sets the activation. `Gelu`, `NewGelu`, `GeluPytorchTanh`, `Relu`, `Relu6`, `Silu` and `Swish` are fused, and
    /// candle applies any other.
    #[must_use]
    pub fn with_activation(mut self, activation: Activation) -> Self {
        self.epilogue.activation = Some(activation);
        self
    }

    /// The weights, as they were given.
    pub fn weight(&self) -> &Tensor {
        self.candle.weight()
    }

    /// The bias, as it was given.
    pub fn bias(&self) -> Option<&Tensor> {
        self.epilogue.bias.as_ref().map(|bias| &bias.tensor)
    }

    /// Whether tiermul took the weights. If not, every product is candle's.
    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }
}

impl From<candle_nn::Linear> for Linear {
    fn from(layer: candle_nn::Linear) -> Self {
        Self::new(layer.weight().clone(), layer.bias().cloned())
    }
}

impl Module for Linear {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match &self.packed {
            Some(packed) if packed.can_multiply(x) && x.dtype() == self.weight().dtype() => {
                self.epilogue.fuse(x, packed)
            }
            _ => self.epilogue.apply(by_rows(&self.candle, self.weight().shape(), x)?),
        }
    }
}

/// [`candle_nn::linear()`], packed.
pub fn linear(in_dim: usize, out_dim: usize, vb: VarBuilder) -> Result<Linear> {
    candle_nn::linear(in_dim, out_dim, vb).map(Linear::from)
}

/// [`candle_nn::linear_no_bias`], packed.
pub fn linear_no_bias(in_dim: usize, out_dim: usize, vb: VarBuilder) -> Result<Linear> {
    candle_nn::linear_no_bias(in_dim, out_dim, vb).map(Linear::from)
}

/// [`candle_nn::linear_b`], packed.
pub fn linear_b(in_dim: usize, out_dim: usize, bias: bool, vb: VarBuilder) -> Result<Linear> {
    candle_nn::linear_b(in_dim, out_dim, bias, vb).map(Linear::from)
}
