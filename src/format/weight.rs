//! What a format's file defines besides its vector decoder.

use crate::kernel::quantized::{Coding, Decode};

/// One weight, as `scale * code + min`.
#[derive(Clone, Copy)]
pub struct Weight {
    pub scale: f32,
    pub code: i32,
    pub min: f32,
}

impl Weight {
    #[inline]
    pub fn without_min(scale: f32, code: i32) -> Self {
        // The one value whose addition changes nothing, not even the sign of a zero.
        Self { scale, code, min: -0.0 }
    }

    #[inline]
    pub fn value(self) -> f32 {
        self.scale * self.code as f32 + self.min
    }
}

pub trait ScalarDecode: Decode {
    /// The weight at `index` in a whole block.
    fn weight(block: &[u8], index: usize) -> Weight;

    fn dequantize(bytes: &[u8], floats: &mut [f32]) {
        let len = <Self::Coding as Coding>::LEN;
        for (block, floats) in bytes.chunks_exact(Self::BYTES).zip(floats.chunks_exact_mut(len)) {
            for (index, float) in floats.iter_mut().enumerate() {
                *float = Self::weight(block, index).value();
            }
        }
    }
}
