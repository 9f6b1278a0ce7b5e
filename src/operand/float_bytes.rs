//! Tensors as files store them: bytes at any alignment, whose length must suit a shape.

use crate::error::{Cause, Error};
use crate::support::Axes;
use crate::tier::portable::halves::half_to_f32;

/// Little-endian floats, at any alignment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum FloatBytes<'a> {
    /// IEEE 754 half precision.
    F16(&'a [u8]),
    /// bfloat16.
    Bf16(&'a [u8]),
    /// IEEE 754 single precision.
    F32(&'a [u8]),
    /// A byte of exponent, for 2^(byte − 127).
    E8M0(&'a [u8]),
}

/// Under this no sum of a block overflows before the activations' scale has been applied.
const MAX_SCALE: f32 = (1_u128 << 100) as f32;

/// Requires `bytes` to be exactly a matrix of elements of that size.
pub(crate) fn check_bytes(of: &'static str, shape: [usize; 2], element: usize, bytes: &[u8]) -> Result<(), Error> {
    let (needed, len) = (shape[0].saturating_mul(shape[1]).saturating_mul(element), bytes.len());
    if needed == len { Ok(()) } else { Err(Cause::TensorBytes { of, shape: Axes::new(&shape, 1), needed, len }.into()) }
}

impl FloatBytes<'_> {
    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> f32 {
        match self {
            Self::F16(bytes) => half_to_f32(u16::from_le_bytes(bytes.as_chunks().0[index]).into()),
            Self::Bf16(bytes) => f32::from_bits(u32::from(u16::from_le_bytes(bytes.as_chunks().0[index])) << 16),
            Self::F32(bytes) => f32::from_le_bytes(bytes.as_chunks().0[index]),
            Self::E8M0(bytes) => f32::from_bits((u32::from(bytes[index]) << 23).max(1 << 22)),
        }
    }

    /// Requires them to be exactly a matrix of scales.
    pub(crate) fn check_scales(self, of: &'static str, shape: [usize; 2]) -> Result<(), Error> {
        match self {
            Self::E8M0(bytes) => check_bytes(of, shape, 1, bytes),
            Self::F16(bytes) | Self::Bf16(bytes) => check_bytes(of, shape, 2, bytes),
            Self::F32(bytes) => check_bytes(of, shape, 4, bytes),
        }?;
        let is_usable = |index: usize| self.get(index).abs() < MAX_SCALE;
        (0..shape[0] * shape[1]).find(|&index| !is_usable(index)).map_or(Ok(()), |index| {
            let (value, allowed) = (self.get(index).into(), "finite, and under 2^100 in magnitude");
            Err(Cause::ValueAt { option: of, index, value, allowed }.into())
        })
    }
}
