//! Many tokens times a panel of decoded blocks, with each sub-block's integer products from a matrix instruction. All
//! that follows those is the vector tiles' own, and so are the bits.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::coding::{Coding, MAX_BLOCK_LEN};
use super::panel::Decoded;
use super::sums::{BlockSums, Grid, MAX_TOKENS, MAX_VECTORS, Records};
use super::tile::{BlockTileArgs, add_decoded};
use crate::kernel::PackArgs;
use crate::kernel::matrix::{Zipping, for_each_tile};
use crate::simd::{CodeDot, FloatsOf, IntsOf, Kernel, SquareMultiply, TILE_ROWS, TileMultiply, Vector, Vectors, Zip};
use crate::support::runs;

/// A kernel's caller promises what a tile's does, for that many of the kernel's strips of tokens; and that `spare` is as
/// large as the panel, which stays as it is.
pub struct BlockMatrixArgs {
    pub first: BlockTileArgs,
    pub strips: usize,
    pub spare: *mut u8,
}

/// Strips of [`MAX_TOKENS`], in squares.
pub struct BlockSquares<D, M, C>(PhantomData<(D, M, C)>);

impl<D: CodeDot, M: SquareMultiply<Vector = IntsOf<D>>, C: Coding> BlockSums<D, C> for BlockSquares<D, M, C>
where
    IntsOf<D>: Zip,
{
    const TOKENS: usize = MAX_TOKENS;
    const VECTORS: usize = D::Base::TILE.code_vectors;

    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_run(
        sums: &mut Grid<IntsOf<D>>,
        records: &Records,
        offset: usize,
        (codes, stride): (*const u8, usize),
        _: &[IntsOf<D>; MAX_VECTORS],
    ) {
        let bytes = size_of::<IntsOf<D>>();
        for upper in [0, 2] {
            for vector in 0..Self::VECTORS {
                (sums[upper][vector], sums[upper + 1][vector]) =
                    M::to_squares(sums[upper][vector], sums[upper + 1][vector]);
            }
        }
        unrolled!(for part in 0..2 => {
            if part < C::SUB_LEN / bytes {
                let mut pairs = [IntsOf::<D>::zero(); MAX_TOKENS];
                for upper in [0, 2] {
                    let [first, second] = [upper, upper + 1].map(|token| records[token].add(offset + part * bytes));
                    (pairs[upper], pairs[upper + 1]) = IntsOf::<D>::load(first).zip_halves(Vector::load(second));
                }
                unrolled!(for step in 0..4 => {
                    for vector in 0..Self::VECTORS {
                        let columns = Vector::load(codes.add(vector * stride + (4 * part + step) * bytes));
                        for upper in [0, 2] {
                            let square = &mut sums[upper + step % 2][vector];
                            *square = M::accumulate(*square, pairs[upper + step / 2], columns);
                        }
                    }
                });
            }
        });
        for upper in [0, 2] {
            for vector in 0..Self::VECTORS {
                (sums[upper][vector], sums[upper + 1][vector]) =
                    M::to_rows(sums[upper][vector], sums[upper + 1][vector]);
            }
        }
    }
}

impl<D: CodeDot, M: SquareMultiply<Vector = IntsOf<D>>, C: Coding> Kernel for BlockSquares<D, M, C>
where
    IntsOf<D>: Zip,
{
    type Args = BlockMatrixArgs;

    #[inline(always)]
    unsafe fn run(&BlockMatrixArgs { ref first, strips, spare }: &BlockMatrixArgs) {
        let (bytes, block_bytes) = (size_of::<IntsOf<D>>(), Decoded::<D::Base, C>::BYTES);
        for vector in 0..Self::VECTORS {
            for at in (0..first.blocks).map(|block| vector * first.vector_stride + block * block_bytes) {
                Zipping::<IntsOf<D>, false>::run(&PackArgs {
                    source: first.panel.add(at),
                    source_stride: bytes as isize,
                    rows: C::LEN / 4,
                    columns: 1,
                    target: spare.add(at),
                    target_stride: bytes,
                    panel_stride: 0,
                });
            }
        }
        for strip in 0..strips {
            let tile = first.below(strip * MAX_TOKENS);
            for index in 0..tile.blocks {
                add_decoded::<D, C, Self>(&tile, index, (spare.add(index * block_bytes), C::SUB_LEN / 4 * bytes));
            }
        }
    }
}

/// Strips of [`TILE_ROWS`], with the tile registers shaped for a sub-block. Those can't be scaled, so each sub-block's
/// products go through memory to the vectors.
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
        let count = tile.blocks * C::SUBS;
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
        let mut products = MaybeUninit::<[[IntsOf<D>; TILE_ROWS]; MAX_BLOCK_LEN / 16]>::uninit();
        let products = products.as_mut_ptr().cast::<u8>();
        for strip in (0..strips).map(|strip| first.below(strip * TILE_ROWS)) {
            for blocks in runs(strip.blocks, MAX_BLOCK_LEN / C::LEN) {
                for vector in 0..D::Base::TILE.code_vectors {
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
