//! Long blocks in tile registers. Their sub-scales are integers, so each is multiplied into its codes once for all
//! tokens. That makes words, whose low bytes and high bytes are then summed over a whole block, 64 steps at a time.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::args::BlockMatrixArgs;
use crate::kernel::matrix::for_each_tile;
use crate::kernel::quantized::coding::Coding;
use crate::kernel::quantized::panel::Decoded;
use crate::kernel::quantized::sums::{BlockSums, Grid, MAX_VECTORS, Records};
use crate::kernel::quantized::tile::{BlockTileArgs, add_decoded};
use crate::simd::{CodeDot, Ints, IntsOf, Kernel, TILE_ROWS, TileMultiply, Vector, Vectors, opaque};

/// Strips of [`TILE_ROWS`], with the registers shaped for a vector's depth. `M` takes signed bytes.
///
/// A centred code times its sub-scale must be under 32 640 in magnitude. No format's exceeds 4096.
pub struct FoldedTiles<D, M, C>(PhantomData<(D, M, C)>);

impl<D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding> BlockSums<D, C> for FoldedTiles<D, M, C> {
    const TOKENS: usize = 1;
    const VECTORS: usize = 1;

    /// The first stands for them all.
    #[inline(always)]
    unsafe fn add_sub_block(
        totals: &mut Grid<IntsOf<D>>,
        _: &Records,
        sub: usize,
        (products, _): (*const u8, usize),
        _: (&[IntsOf<D>; MAX_VECTORS], *const u8),
    ) {
        if sub == 0 {
            let mut planes = [IntsOf::<D>::zero(); 2];
            for tile in 0..4 {
                planes[tile % 2] = planes[tile % 2].add(Vector::load(products.add(tile * Self::TILE_BYTES)));
            }
            totals[0][0] = planes[0].add(planes[1].shift_left(8));
        }
    }
}

impl<D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding> FoldedTiles<D, M, C> {
    const BYTES: usize = size_of::<IntsOf<D>>();
    const TILE_BYTES: usize = TILE_ROWS * Self::BYTES;

    /// Writes a block's scaled codes as `low + 256 * high`, both signed.
    #[inline(always)]
    unsafe fn fold(block: &Decoded<D::Base, C>, centre: i32, [low, high]: [*mut u8; 2]) {
        let (even_bytes, signs) = (IntsOf::<D>::splat_words(0xff), IntsOf::<D>::splat_bytes(0x80));
        for sub in 0..opaque(C::SUBS) {
            let scale = if C::WORD_SUBS { Vector::load(block.sub_scale_at(sub)) } else { IntsOf::<D>::splat(1) };
            // With 0x8080 added no word is negative, so one multiplication serves both of a lane's.
            let bias = scale.mul_add(Vector::splat(-centre * 0x1_0001), signs);
            for step in 0..opaque(C::SUB_LEN / 4) {
                let at = (sub * C::SUB_LEN / 4 + step) * Self::BYTES;
                let codes = IntsOf::<D>::load(block.codes_at(0).add(at));
                let even = codes.and(even_bytes).mul_add(scale, bias);
                let odd = codes.shift_right(8).and(even_bytes).mul_add(scale, bias);
                even.and(even_bytes).or(odd.and(even_bytes).shift_left(8)).xor(signs).store(low.add(at));
                even.shift_right(8)
                    .and(even_bytes)
                    .or(odd.and(even_bytes.shift_left(8)))
                    .xor(signs)
                    .store(high.add(at));
            }
        }
    }

    /// Stores four tiles of products: of the low bytes and the high ones, twice over to hide their latency.
    #[inline(always)]
    unsafe fn multiply(records: *const u8, stride: isize, planes: [*mut u8; 2], products: *mut u8) {
        for_each_tile!(|TILE| M::zero::<TILE>());
        for pair in 0..opaque(C::LEN / Self::BYTES / 2) {
            for_each_tile!(|TILE| {
                let step = 2 * pair + usize::from(TILE / 2);
                if TILE.is_multiple_of(2) {
                    M::load::<{ 4 + TILE / 2 }>(records.add(step * Self::BYTES), stride);
                }
                let codes = planes[usize::from(TILE % 2)].add(step * Self::TILE_BYTES);
                M::load::<{ 6 + TILE % 2 }>(codes, Self::BYTES as isize);
                M::accumulate::<TILE, { 4 + TILE / 2 }, { 6 + TILE % 2 }>();
            });
        }
        for_each_tile!(|TILE| M::store::<TILE>(
            products.add(usize::from(TILE) * Self::TILE_BYTES),
            Self::BYTES as isize
        ));
    }
}

impl<D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding> Kernel for FoldedTiles<D, M, C> {
    type Args = BlockMatrixArgs;

    #[inline(always)]
    unsafe fn run(&BlockMatrixArgs { ref first, strips, spare, centre }: &BlockMatrixArgs) {
        let mut products = MaybeUninit::<[[IntsOf<D>; TILE_ROWS]; 4]>::uninit();
        let (products, planes) = (products.as_mut_ptr().cast::<u8>(), [spare, spare.add(first.vector_stride)]);
        for index in 0..first.blocks {
            for vector in 0..opaque(D::Base::TILE.code_vectors) {
                let panel = first.panel.add(vector * first.vector_stride);
                let column = BlockTileArgs { panel, sums: first.sums.add(vector * Self::BYTES), ..*first };
                Self::fold(&Decoded::new(panel.add(index * Decoded::<D::Base, C>::BYTES)), centre, planes);
                for strip in (0..strips).map(|strip| column.below(strip * TILE_ROWS)) {
                    Self::multiply(
                        strip.records.add(index * Self::RECORD.bytes),
                        strip.records_stride,
                        planes,
                        products,
                    );
                    for token in 0..opaque(TILE_ROWS) {
                        add_decoded::<D, C, Self>(&strip.below(token), index, (products.add(token * Self::BYTES), 0));
                    }
                }
            }
        }
    }
}
