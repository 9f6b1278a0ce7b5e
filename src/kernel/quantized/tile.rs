//! A few tokens times a panel of decoded blocks. The float sums stay in memory: the integers need the registers.

use core::marker::PhantomData;

use super::coding::Coding;
use super::panel::Decoded;
use super::record::Record;
use super::sums::{BlockSums, MAX_TOKENS, MAX_VECTORS};
use crate::simd::{CodeDot, FloatsOf, Kernel, LaneKind, Vector, Vectors};

/// `sums += activations · panelᵀ`. Strides are in bytes.
///
/// A kernel's caller promises `blocks` records for each of its tokens, as many decoded blocks for each of the
/// tile's vectors, and all of the tile's sums.
pub struct BlockTileArgs {
    pub records: *const u8,
    pub records_stride: isize,
    pub panel: *mut u8,
    pub vector_stride: usize,
    pub blocks: usize,
    pub sums: *mut u8,
    pub sums_stride: isize,
}

pub struct BlockTile<D, C, const TOKENS: usize>(PhantomData<(D, C)>);

/// The most tokens whose integer sums stay in registers, beside a step's codes, activations and products.
pub const fn most_tokens<D: CodeDot, C: Coding>() -> usize {
    let (tile, run) = (D::Base::TILE, Record::new::<D, C>().run_len);
    let has_partial_sums =
        C::FLOAT_SUBS || (run < C::LEN && !<BlockTile<D, C, 1> as BlockSums<D, C>>::WIDENS_EACH_STEP);
    let each = tile.code_vectors * if has_partial_sums { 2 } else { 1 };
    match (tile.registers - tile.code_vectors - D::WORKING_REGISTERS) / each {
        _ if !tile.tuned => 1,
        tokens @ ..MAX_TOKENS => tokens,
        _ => MAX_TOKENS,
    }
}

impl<D: CodeDot, C: Coding, const TOKENS: usize> BlockSums<D, C> for BlockTile<D, C, TOKENS> {
    const TOKENS: usize = TOKENS;
    const VECTORS: usize = D::Base::TILE.code_vectors;
}

impl<D: CodeDot, C: Coding, const TOKENS: usize> Kernel for BlockTile<D, C, TOKENS> {
    type Args = BlockTileArgs;
    const HOT_LANES: Option<LaneKind> = Some(LaneKind::I32);

    #[inline(always)]
    unsafe fn run(tile: &BlockTileArgs) {
        let stride = tile.vector_stride;
        for index in 0..tile.blocks {
            let block = Decoded::<D::Base, C>::new(tile.panel.add(index * Decoded::<D::Base, C>::BYTES));
            let mut records = [tile.records; MAX_TOKENS];
            for token in 0..TOKENS {
                records[token] =
                    tile.records.offset(token as isize * tile.records_stride).add(index * Self::RECORD.bytes);
            }
            let mut min_totals = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
            for pair in 0..C::MIN_PAIRS {
                for vector in 0..Self::VECTORS {
                    let mins = Vector::load(block.sub_mins_at(pair).add(vector * stride));
                    for token in 0..TOKENS {
                        let total = &mut min_totals[token][vector];
                        *total = Self::add_sub_mins(*total, records[token], pair, mins);
                    }
                }
            }
            // They wait in memory, or LLVM might put the totals there instead.
            let waiting = min_totals;
            let min_totals = if C::MIN_PAIRS > 0 && TOKENS > 1 { core::hint::black_box(&waiting) } else { &waiting };
            let mut totals = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
            for sub in 0..C::SUBS {
                let mut sub_scales = [Vector::zero(); MAX_VECTORS];
                for vector in 0..if C::WORD_SUBS || C::FLOAT_SUBS { Self::VECTORS } else { 0 } {
                    sub_scales[vector] = Vector::load(block.sub_scale_at(sub).add(vector * stride));
                }
                Self::add_sub_block(
                    &mut totals,
                    &records,
                    sub,
                    (block.codes_at(sub), stride),
                    (&sub_scales, block.offset_at(sub)),
                );
            }
            unrolled!(for vector in 0..Self::VECTORS => {
                let scale = Vector::load(block.scale_at().add(vector * stride));
                let min = Vector::load(block.min_at().add(vector * stride));
                for token in 0..TOKENS {
                    let place =
                        tile.sums.offset(token as isize * tile.sums_stride).add(vector * size_of::<FloatsOf<D>>());
                    Self::add_block(
                        Vector::load(place),
                        records[token],
                        (Self::total(&totals, &records, token, vector), scale),
                        (min_totals[token][vector], min),
                    )
                    .store(place);
                }
            });
        }
    }
}
