//! Borrowed weights in 8-bit floats, with their scales.

use super::float_bytes::{FloatBytes, check_bytes};
use super::layout::Layout;
use crate::error::{Cause, Error};
use crate::kernel::fp8::FP8_BLOCK_LEN;

/// An 8-bit float of the Open Compute Project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fp8 {
    /// Up to 448, with no infinities: PyTorch's `float8_e4m3fn`.
    E4M3,
    /// The top half of an f16.
    E5M2,
}

/// What shares a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScaleOf {
    /// All of the weights.
    Tensor,
    /// Each of the n rows.
    Row,
    /// Each tile of 128 × 128, in row-major order. Those at the edges may be smaller.
    Tile,
}

/// Weights that are 8-bit floats times a scale. They multiply once [packed](crate::Packed), and round no activation.
///
/// ```
/// # use tiermul::{FloatBytes, Fp8, Fp8Weights, Packed, ScaleOf};
/// let (one_and_three, scale, mut y) = ([0x38, 0x44], 0.5_f32.to_le_bytes(), [0.0_f32]);
/// let w = Fp8Weights::new(Fp8::E4M3, [1, 2], &one_and_three, FloatBytes::F32(&scale), ScaleOf::Tensor)?;
/// tiermul::matvec(Packed::new(w)?.view(), &[2.0_f32, 10.0], &mut y)?;
/// assert_eq!(y, [16.0]);
/// # Ok::<(), tiermul::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Fp8Weights<'a> {
    pub(crate) kind: Fp8,
    pub(crate) layout: Layout,
    pub(crate) codes: &'a [u8],
    scales: FloatBytes<'a>,
    scale_of: ScaleOf,
}

impl<'a> Fp8Weights<'a> {
    /// Row-major weights of shape `[n, k]`. A scale multiplies, as a checkpoint's `weight_scale` and `weight_scale_inv` both do.
    ///
    /// # Errors
    /// If a length doesn't fit the shape, a scale is not finite and under 2^100, or an E4M3 weight is NaN.
    pub fn new(
        kind: Fp8,
        shape: [usize; 2],
        codes: &'a [u8],
        scales: FloatBytes<'a>,
        scale_of: ScaleOf,
    ) -> Result<Self, Error> {
        let layout = Layout::row_major("weight", &shape)?;
        check_bytes("weight", shape, 1, codes)?;
        let scales_shape = match scale_of {
            ScaleOf::Tensor => [1, 1],
            ScaleOf::Row => [shape[0], 1],
            ScaleOf::Tile => shape.map(|size| size.div_ceil(FP8_BLOCK_LEN)),
        };
        scales.check_scales("weight_scale", scales_shape)?;
        // The kernels would take it for 480. Without an early exit the usual case vectorises.
        let is_nan = |code: &u8| code & 0x7f == 0x7f;
        if kind == Fp8::E4M3 && codes.iter().fold(false, |any, code| any | is_nan(code)) {
            let index = codes.iter().position(is_nan).unwrap_or(0);
            return Err(Cause::ValueAt { option: "weight", index, value: f64::NAN, allowed: "a number" }.into());
        }
        Ok(Self { kind, layout, codes, scales, scale_of })
    }

    /// That of a row's `block` of 128.
    #[inline]
    pub(crate) fn scale(&self, row: usize, block: usize) -> f32 {
        self.scales.get(match self.scale_of {
            ScaleOf::Tensor => 0,
            ScaleOf::Row => row,
            ScaleOf::Tile => row / FP8_BLOCK_LEN * self.layout.shape[1].div_ceil(FP8_BLOCK_LEN) + block,
        })
    }
}

impl core::fmt::Debug for Fp8Weights<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Fp8Weights<{:?}> {{ shape: {:?} }}", self.kind, self.layout.shape)
    }
}
