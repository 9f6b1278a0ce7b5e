//! The kernels of one format on one tier, as plain data for the paths.

use super::matrices::for_blocks;
use super::matrix_kernels::{BlockMatrix, ByTier};
use crate::kernel::quantized::{
    AddOutliers, Adjustment, BlockTile, BlockTileArgs, Borrowed, Coding, Decode, Decoded, Expand, ExpandArgs,
    FieldWidths, Interleaved, MAX_DECODED_BYTES, MAX_TOKENS, Matvec, MatvecArgs, OutlierArgs, Quantize, QuantizeArgs,
    Reader, Record, Unpack, UnpackArgs, field_widths, most_tokens,
};
use crate::simd::{CodeDot, FloatsOf, Isa, KernelFn, Target, Vector, Vectors};
use crate::tier::arch::TIER_COUNT;

/// One format, borrowed or packed. Tiers and codings that have the same kernels share their tables.
pub struct FormatKernels {
    pub by_tier: [&'static BlockKernels; TIER_COUNT],
    pub matrices: &'static ByTier<BlockMatrix>,
}

impl FormatKernels {
    pub const fn new<F: Decode, const PACKED: bool>() -> Self {
        const fn vectors<D: CodeDot, F: Decode, const PACKED: bool>() -> &'static BlockKernels {
            const { &if PACKED { BlockKernels::packed::<D, F>() } else { BlockKernels::borrowed::<D, F>() } }
        }
        const fn matrices<C: Coding>() -> &'static ByTier<BlockMatrix> {
            // With a float step every 16 weights, no matrix instruction gains anything.
            const { &if C::FLOAT_SUBS && C::SUB_LEN == 16 { [None; TIER_COUNT] } else { for_blocks::<C>() } }
        }
        Self {
            by_tier: for_each_tier!(|T| vectors::<<T as Isa>::Codes, F, PACKED>()),
            matrices: matrices::<F::Coding>(),
        }
    }
}

pub struct BlockKernels {
    pub block_bytes: usize,
    pub field_widths: fn() -> FieldWidths,
    pub record: Record,
    /// The code that stands for 0, as the multiplier gets it.
    pub centre: i32,
    pub adjustment: Adjustment,
    pub lanes: usize,
    /// Rows of weights in a tile, and so in a panel.
    pub tile_columns: usize,
    pub tile_tokens: usize,
    /// The size of a vector's worth of decoded blocks.
    pub decoded_bytes: usize,
    pub quantize: KernelFn<QuantizeArgs>,
    pub matvec: Option<KernelFn<MatvecArgs>>,
    pub outliers: KernelFn<OutlierArgs>,
    pub unpack: KernelFn<UnpackArgs>,
    pub expand: KernelFn<ExpandArgs>,
    /// By tokens less one.
    pub tiles: [KernelFn<BlockTileArgs>; MAX_TOKENS],
}

impl BlockKernels {
    /// For weights as the file has them.
    const fn borrowed<D: CodeDot, F: Decode>() -> Self {
        let mut kernels = Self::new::<D, F, Borrowed<FloatsOf<D>, F, false>>();
        if D::Base::TILE.tuned {
            // A byte dot product has already added what late transposing would.
            kernels.matvec = Some(match D::SUMS_IN_WORDS {
                true => D::ForBlocks::enter::<Matvec<D, Borrowed<FloatsOf<D>, F, true>>>,
                false => D::ForBlocks::enter::<Matvec<D, Borrowed<FloatsOf<D>, F, false>>>,
            });
        }
        kernels
    }

    const fn packed<D: CodeDot, F: Decode>() -> Self {
        let mut kernels = Self::new::<D, F, Interleaved<FloatsOf<D>, F>>();
        if D::Base::TILE.tuned {
            kernels.matvec = Some(D::ForBlocks::enter::<Matvec<D, Interleaved<FloatsOf<D>, F>>>);
        }
        kernels
    }

    const fn new<D: CodeDot, F: Decode, R: Reader<Floats = FloatsOf<D>, Format = F>>() -> Self {
        const { assert!(Decoded::<D::Base, F::Coding>::BYTES <= MAX_DECODED_BYTES, "a decoded block is too large") };
        let (tile, lanes) = (D::Base::TILE, FloatsOf::<D>::LANES);
        let (adjustment, tile_tokens) = (Adjustment::new::<D, F::Coding>(), most_tokens::<D, F::Coding>());
        let mut tiles: [KernelFn<BlockTileArgs>; MAX_TOKENS] =
            [D::ForBlocks::enter::<BlockTile<D, F::Coding, 1>>; MAX_TOKENS];
        macro_rules! fill {
            ($($tokens:literal)*) => {$(
                if $tokens <= tile_tokens {
                    tiles[$tokens - 1] = D::ForBlocks::enter::<BlockTile<D, F::Coding, $tokens>>;
                }
            )*};
        }
        fill!(2 3 4);
        Self {
            block_bytes: F::BYTES,
            field_widths: field_widths::<F>,
            record: Record { headroom: F::HEADROOM, ..Record::new::<D, F::Coding>() },
            adjustment,
            centre: F::CENTRE + adjustment.flip as i32,
            lanes,
            tile_columns: tile.code_vectors * lanes,
            tile_tokens,
            decoded_bytes: Decoded::<D::Base, F::Coding>::BYTES,
            quantize: <D::Base as Target>::ForBlocks::enter::<Quantize<D::Base>>,
            matvec: None,
            outliers: D::ForBlocks::enter::<AddOutliers<D, F>>,
            unpack: <D::Base as Target>::ForBlocks::enter::<Unpack<D::Base, R>>,
            expand: <D::Base as Target>::ForBlocks::enter::<Expand<D::Base, F::Coding>>,
            tiles,
        }
    }
}
