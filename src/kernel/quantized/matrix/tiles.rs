//! Blocks in tile registers, for codings with a float step every 32 weights. A tile register can't be scaled, so each
//! sub-block's products go through memory to the vectors.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::args::BlockMatrixArgs;
use crate::kernel::matrix::for_each_tile;
use crate::kernel::quantized::coding::{Coding, MAX_BLOCK_LEN};
use crate::kernel::quantized::panel::Decoded;
use crate::kernel::quantized::sums::{BlockSums, Grid, MAX_VECTORS, Records};
use crate::kernel::quantized::tile::{BlockTileArgs, add_decoded};
use crate::simd::{CodeDot, FloatsOf, IntsOf, Kernel, TILE_ROWS, TileMultiply, Vector, Vectors, opaque};
use crate::support::runs;

/// Strips of [`TILE_ROWS`], with the registers shaped for a sub-block. `M` takes the panel's codes as they are.
pub struct BlockTiles<D, M, C>(PhantomData<(D, M, C)>);

impl<D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding> BlockSums<D, C> for BlockTiles<D, M, C> {
    const TOKENS: usize = 1;
    const VECTORS: usize = 1;

    #[inline(always)]
    unsafe fn add_run(
        sums: &mut Grid<IntsOf<D>>,
        _: &Records,
        _: usize,
        (products, _): (*const u8, usize),
        _: &[IntsOf<D>; MAX_VECTORS],
    ) {
        sums[0][0] = sums[0][0].add(Vector::load(products));
    }
}

impl<D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding> BlockTiles<D, M, C> {
    const BYTES: usize = size_of::<IntsOf<D>>();
    const TILE_BYTES: usize = TILE_ROWS * Self::BYTES;

    /// Stores a tile of products for each sub-block of one vector of the panel. Four at a time hide their latency.
    #[inline(always)]
    unsafe fn multiply(tile: &BlockTileArgs, products: *mut u8) {
        let count = opaque(tile.blocks * C::SUBS);
        for first in (0..count).step_by(4) {
            for_each_tile!(|TILE| {
                let index = first + usize::from(TILE);
                let (block, sub) = (index / C::SUBS, index % C::SUBS);
                if index < count {
                    let codes = Decoded::<D::Base, C>::new(tile.panel.add(block * Decoded::<D::Base, C>::BYTES));
                    let activations = tile.records.add(block * Self::RECORD.bytes + sub * C::SUB_LEN);
                    M::zero::<TILE>();
                    M::load::<{ 4 + TILE % 2 }>(activations, tile.records_stride);
                    M::load::<{ 6 + TILE % 2 }>(codes.codes_at(sub), Self::BYTES as isize);
                    M::accumulate::<TILE, { 4 + TILE % 2 }, { 6 + TILE % 2 }>();
                }
            });
            for_each_tile!(|TILE| {
                let index = first + usize::from(TILE);
                if index < count {
                    M::store::<TILE>(products.add(index * Self::TILE_BYTES), Self::BYTES as isize);
                }
            });
        }
    }
}

impl<D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding> Kernel for BlockTiles<D, M, C> {
    type Args = BlockMatrixArgs;

    #[inline(always)]
    unsafe fn run(&BlockMatrixArgs { ref first, strips, .. }: &BlockMatrixArgs) {
        let mut products = MaybeUninit::<[[IntsOf<D>; TILE_ROWS]; MAX_BLOCK_LEN / 32]>::uninit();
        assert!(C::SUB_LEN == 32);
        let products = products.as_mut_ptr().cast::<u8>();
        for strip in (0..strips).map(|strip| first.below(strip * TILE_ROWS)) {
            for blocks in runs(strip.blocks, MAX_BLOCK_LEN / C::LEN) {
                for vector in 0..opaque(D::Base::TILE.code_vectors) {
                    let at = vector * strip.vector_stride + blocks.start * Decoded::<D::Base, C>::BYTES;
                    let tile = BlockTileArgs {
                        records: strip.records.add(blocks.start * Self::RECORD.bytes),
                        panel: strip.panel.add(at),
                        blocks: blocks.len(),
                        sums: strip.sums.add(vector * Self::BYTES),
                        ..strip
                    };
                    Self::multiply(&tile, products);
                    for token in 0..TILE_ROWS {
                        // A local stays in a register from block to block.
                        let row = tile.below(token);
                        let mut sum = FloatsOf::<D>::load(row.sums);
                        for index in 0..tile.blocks {
                            let products = products.add(index * C::SUBS * Self::TILE_BYTES + token * Self::BYTES);
                            let held = BlockTileArgs { sums: (&raw mut sum).cast(), ..row };
                            add_decoded::<D, C, Self>(&held, index, (products, Self::TILE_BYTES));
                        }
                        sum.store(row.sums);
                    }
                }
            }
        }
    }
}
