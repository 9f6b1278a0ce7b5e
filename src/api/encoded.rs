//! Which products take encoded weights, and how those are packed and read back.

#[cfg(feature = "half")]
use half::{bf16, f16};

use super::packed::{IntoPacked, Packable, Packed, Packs};
use super::product::Product;
use crate::error::Error;
use crate::format::Format;
use crate::operand::fp8::{Fp8, Fp8Weights};
use crate::operand::grouped::{GroupedWeights, Grouping};
use crate::operand::{Blocks, PackedView, View};
use crate::pack::fp8::{pack_fp8, read_fp8};
use crate::pack::grouped::{pack_grouped, read_grouped};
use crate::pack::interleave::{pack_blocks, visit_blocks};
use crate::pack::{Contents, Share, Source};
use crate::support::Axes;
use crate::tables::blocks::{FORMAT_KERNELS, FORMATS, FP8, GROUPED, encoded};
use crate::tables::{BlockKernels, Family};
use crate::tier::Tier;

/// Each pairing is its own `impl`, so that a bare literal such as `1.0` is inferred to be `f32`.
macro_rules! products {
    ($($activation:ty => $outputs:tt)*) => {$(
        products!(FORMATS, Blocks<'_>, $activation, $outputs);
        products!(FORMATS, PackedView<'_, Format>, $activation, $outputs);
        products!(GROUPED, PackedView<'_, Grouping>, $activation, $outputs);
        products!(FP8, PackedView<'_, Fp8>, $activation, $outputs);
    )*};
    ($encodings:ident, $weights:ty, $activation:ty, [$($output:ty),*]) => {$(
        impl Product<$weights, $output> for View<'_, $activation> {
            const FAMILY: &'static Family = &encoded::<$activation, f32, $output>(&$encodings);
        }
        impl Product<View<'_, $activation>, $output> for $weights {
            const FAMILY: &'static Family = &encoded::<f32, $activation, $output>(&$encodings);
        }
    )*};
}

products!(f32 => [f32]);
#[cfg(feature = "half")]
products!(f32 => [f16, bf16] f16 => [f32, f16, bf16] bf16 => [f32, f16, bf16]);

pub(super) fn packed_kernels(format: Format, tier: Tier) -> &'static BlockKernels {
    FORMAT_KERNELS[format as usize][1].by_tier[tier.index()]
}

impl Packable for Blocks<'_> {
    type Weights = Format;
}

impl Packs for Blocks<'_> {
    unsafe fn pack(weights: &Self, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
        // SAFETY: the blocks are borrowed, and the kernels are their format's.
        unsafe { pack_blocks(packed_kernels(weights.format, tier), &Source::new(weights), tier, share) }
    }
}

impl IntoPacked for GroupedWeights<'_> {
    type Weights = Grouping;
}

impl Packs for GroupedWeights<'_> {
    unsafe fn pack(weights: &Self, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
        // SAFETY: the contracts agree.
        unsafe { pack_grouped(weights, tier, share) }
    }
}

impl IntoPacked for Fp8Weights<'_> {
    type Weights = Fp8;
}

impl Packs for Fp8Weights<'_> {
    unsafe fn pack(weights: &Self, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
        // SAFETY: the contracts agree.
        unsafe { pack_fp8(weights, tier, share) }
    }
}

impl Packed<Format> {
    /// The format of the blocks.
    pub fn format(&self) -> Format {
        self.contents.stored.blocks.expect("they were packed from blocks").0
    }

    /// Decodes one row, as `Blocks::dequantize` would have. Rows are counted over all axes but the last.
    ///
    /// # Errors
    /// If there is no such row, or `floats` is not exactly as long.
    pub fn dequantize_row(&self, row: usize, floats: &mut [f32]) -> Result<(), Error> {
        let (format, len) = (self.format(), floats.len());
        let decode = |block, bytes: &[u8]| format.dequantize(bytes, &mut floats[block * format.block_len()..]);
        // SAFETY: they were packed for these kernels.
        unsafe { visit_blocks(packed_kernels(format, self.tier()), &self.contents, [row, len], decode) }
    }

    /// Copies one row's blocks, as a GGUF file has them.
    ///
    /// # Errors
    /// If there is no such row, or `bytes` is not exactly as long.
    pub fn copy_blocks(&self, row: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let (format, len) = (self.format(), self.contents.stored.layout.shape.matrix()[1]);
        format.check_size(Axes::new(&[len], 1), format.block_bytes(), bytes.len())?;
        let copy = |block, from: &[u8]| bytes[block * from.len()..][..from.len()].copy_from_slice(from);
        // SAFETY: they were packed for these kernels.
        unsafe { visit_blocks(packed_kernels(format, self.tier()), &self.contents, [row, len], copy) }
    }
}

macro_rules! readers {
    ($($weights:ty: $read:ident),*) => {$(
        impl Packed<$weights> {
            /// Decodes one row.
            ///
            /// # Errors
            /// If there is no such row, or `floats` is not exactly as long.
            pub fn dequantize_row(&self, row: usize, floats: &mut [f32]) -> Result<(), Error> {
                // SAFETY: the type says how they were packed.
                unsafe { $read(&self.contents, self.tier(), row, floats) }
            }
        }
    )*};
}

readers!(Grouping: read_grouped, Fp8: read_fp8);
