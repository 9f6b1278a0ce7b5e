//! The stand-in for `candle_core::quantized::QMatMul`.

use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul as Candle, QTensor};
use candle_core::{DType, Module, Result, Tensor};
use candle_nn::Activation;

use crate::epilogue::{Bias, Epilogue};
use crate::fallback::{Quantized, by_rows};
use crate::weights::Weights;

/// `activation(x·Wᵀ + bias)`, for weights of any ggml type. Clones share the weights.
///
/// Q8_1 and Q8K are left to candle, whose layer is an enum: [`inner`](Self::inner) gives that, and `From` takes it.
#[derive(Clone, Debug)]
pub struct QMatMul {
    candle: Candle,
    packed: Option<Arc<Weights>>,
    epilogue: Epilogue,
}

impl QMatMul {
    /// Packs `qtensor`, which is `[outputs, inputs]`.
    pub fn from_qtensor(qtensor: QTensor) -> Result<Self> {
        Self::from_arc(Arc::new(qtensor))
    }

    /// Packs `qtensor`, which is `[outputs, inputs]`.
    pub fn from_arc(qtensor: Arc<QTensor>) -> Result<Self> {
        let dtype = qtensor.dtype();
        let candle = Candle::from_arc(qtensor)?;
        // candle widens these to f32. Narrowing them again loses nothing, and halves what a product reads.
        let packed = match (&candle, dtype) {
            (Candle::Tensor(wide), GgmlDType::F16) => Weights::dense(&wide.to_dtype(DType::F16)?),
            (Candle::Tensor(wide), GgmlDType::BF16) => Weights::dense(&wide.to_dtype(DType::BF16)?),
            _ => return Ok(candle.into()),
        };
        Ok(Self::new(candle, packed))
    }

    fn new(candle: Candle, packed: Option<Weights>) -> Self {
        Self { candle, packed: packed.map(Arc::new), epilogue: Epilogue::default() }
    }

    /// Sets the bias, which has the input's type and broadcasts as in `broadcast_add`.
    #[must_use]
    pub fn with_bias(mut self, bias: Tensor) -> Self {
        self.epilogue.bias = Some(Bias::new(bias));
        self
    }

    /// Sets the activation, as [`Linear::with_activation`](crate::Linear::with_activation) does.
    #[must_use]
    pub fn with_activation(mut self, activation: Activation) -> Self {
        self.epilogue.activation = Some(activation);
        self
    }

    /// Whether tiermul took the weights. If not, every product is candle's.
    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    /// candle's layer, which has neither the bias nor the activation.
    pub fn inner(&self) -> &Candle {
        &self.candle
    }

    /// The weights as f16, by candle.
    pub fn dequantize_f16(&self) -> Result<Tensor> {
        self.candle.dequantize_f16()
    }

    /// The rows of the weights that `ids` names, by candle.
    pub fn embedding(&self, ids: &Tensor) -> Result<Tensor> {
        self.candle.embedding(ids)
    }

    /// The layer with its weights and input rounded to f16, by candle.
    pub fn forward_via_f16(&self, x: &Tensor) -> Result<Tensor> {
        self.epilogue.apply(self.candle.forward_via_f16(&x.contiguous()?)?)
    }

    /// Whether candle's layer would multiply that type.
    fn takes(&self, dtype: DType) -> bool {
        match &self.candle {
            Candle::Tensor(weights) => dtype == weights.dtype(),
            _ => matches!(dtype, DType::F32 | DType::F16 | DType::BF16),
        }
    }
}

impl From<Candle> for QMatMul {
    fn from(candle: Candle) -> Self {
        let packed = match &candle {
            Candle::QTensor(weights) => Weights::quantized(weights),
            Candle::Tensor(weights) => Weights::dense(weights),
            // It asks for the input to be rounded to f16.
            Candle::TensorF16(_) => None,
        };
        Self::new(candle, packed)
    }
}

impl Module for QMatMul {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match (&self.packed, &self.candle) {
            (Some(packed), _) if packed.can_multiply(x) && self.takes(x.dtype()) => self.epilogue.fuse(x, packed),
            (_, Candle::QTensor(w)) => self.epilogue.apply(by_rows(&Quantized(w.clone()), w.shape(), x)?),
            (_, Candle::Tensor(w) | Candle::TensorF16(w)) => self.epilogue.apply(by_rows(&self.candle, w.shape(), x)?),
        }
    }
}
