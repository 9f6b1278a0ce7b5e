//! Packing candle's tensors. What can't be packed, for whatever reason, is left to candle.

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{CpuStorage, Layout, Storage, Tensor};
use tiermul::{Blocks, Element, Error, Format, Packed, View, bf16, f16};

/// A matrix `[outputs, inputs]`.
#[derive(Debug)]
pub enum Weights {
    F32(Packed<f32>),
    F64(Packed<f64>),
    F16(Packed<f16>),
    Bf16(Packed<bf16>),
    Blocks(Packed<Format>),
}

impl Weights {
    pub fn dense(tensor: &Tensor) -> Option<Self> {
        if tensor.rank() != 2 || tensor.track_op() {
            return None;
        }
        let (storage, layout) = tensor.storage_and_layout();
        match &*storage {
            Storage::Cpu(CpuStorage::F32(data)) => view(data, layout).and_then(Packed::new).map(Self::F32).ok(),
            Storage::Cpu(CpuStorage::F64(data)) => view(data, layout).and_then(Packed::new).map(Self::F64).ok(),
            Storage::Cpu(CpuStorage::F16(data)) => view(data, layout).and_then(Packed::new).map(Self::F16).ok(),
            Storage::Cpu(CpuStorage::BF16(data)) => view(data, layout).and_then(Packed::new).map(Self::Bf16).ok(),
            _ => None,
        }
    }

    pub fn quantized(tensor: &QTensor) -> Option<Self> {
        if tensor.rank() != 2 || !tensor.device().is_cpu() {
            return None;
        }
        let (format, bytes) = (format(tensor.dtype())?, tensor.data().ok()?);
        Blocks::new(format, &bytes, tensor.shape().dims()).and_then(Packed::new).map(Self::Blocks).ok()
    }

    pub fn outputs(&self) -> usize {
        self.shape()[0]
    }

    /// Whether `x` is rows of the right length, in main memory, with no gradient to keep.
    pub fn can_multiply(&self, x: &Tensor) -> bool {
        x.device().is_cpu() && !x.track_op() && x.dims().last() == self.shape().last()
    }

    fn shape(&self) -> &[usize] {
        match self {
            Self::F32(packed) => packed.shape(),
            Self::F64(packed) => packed.shape(),
            Self::F16(packed) => packed.shape(),
            Self::Bf16(packed) => packed.shape(),
            Self::Blocks(packed) => packed.shape(),
        }
    }
}

pub fn view<'a, T: Element>(data: &'a [T], layout: &Layout) -> Result<View<'a, T>, Error> {
    let strides: Vec<_> = layout.stride().iter().map(|stride| stride.cast_signed()).collect();
    // An empty tensor may start past the end of its storage.
    let offset = if layout.dims().contains(&0) { 0 } else { layout.start_offset() };
    View::strided(data, offset, layout.dims(), &strides)
}

fn format(dtype: GgmlDType) -> Option<Format> {
    Some(match dtype {
        GgmlDType::Q4_0 => Format::Q4_0,
        GgmlDType::Q4_1 => Format::Q4_1,
        GgmlDType::Q5_0 => Format::Q5_0,
        GgmlDType::Q5_1 => Format::Q5_1,
        GgmlDType::Q8_0 => Format::Q8_0,
        GgmlDType::Q2K => Format::Q2_K,
        GgmlDType::Q3K => Format::Q3_K,
        GgmlDType::Q4K => Format::Q4_K,
        GgmlDType::Q5K => Format::Q5_K,
        GgmlDType::Q6K => Format::Q6_K,
        _ => return None,
    })
}
