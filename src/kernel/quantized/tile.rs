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
#[derive(Clone, Copy)]
pub struct BlockTileArgs {
    pub records: *const u8,
    pub records_stride: isize,
    pub panel: *mut u8,
    pub vector_stride: usize,
    pub blocks: usize,
    pub sums: *mut u8,
    pub sums_stride: isize,
}

impl BlockTileArgs {
    /// The same tile, that many tokens further down.
    #[inline(always)]
    pub fn below(&self, tokens: usize) -> Self {
        Self {
            records: self.records.wrapping_offset(tokens as isize * self.records_stride),
            sums: self.sums.wrapping_offset(tokens as isize * self.sums_stride),
            ..*self
        }
    }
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
        for index in 0..tile.blocks {
            let codes = tile.panel.add(index * Decoded::<D::Base, C>::BYTES);
            add_decoded::<D, C, Self>(tile, index, (codes, C::SUB_LEN / 4 * size_of::<FloatsOf<D>>()));
        }
    }
}

/// Adds one of the panel's blocks to the sums. What `T` takes for the codes starts there, with that step between sub-blocks.
#[cfg_attr(not(unoptimised), inline(always))]
pub unsafe fn add_decoded<D: CodeDot, C: Coding, T: BlockSums<D, C>>(
    tile: &BlockTileArgs,
    index: usize,
    (codes, sub_step): (*const u8, usize),
) {
    let stride = tile.vector_stride;
    let block = Decoded::<D::Base, C>::new(tile.panel.add(index * Decoded::<D::Base, C>::BYTES));
    let mut records = [tile.records; MAX_TOKENS];
    for token in 0..T::TOKENS {
        records[token] = tile.records.offset(token as isize * tile.records_stride).add(index * T::RECORD.bytes);
    }
    let mut min_totals = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
    for pair in 0..C::MIN_PAIRS {
        for vector in 0..T::VECTORS {
            let mins = Vector::load(block.sub_mins_at(pair).add(vector * stride));
            for token in 0..T::TOKENS {
                let total = &mut min_totals[token][vector];
                *total = T::add_sub_mins(*total, &records, token, pair, mins);
            }
        }
    }
    // They wait in memory, or LLVM might put the totals there instead.
    let waiting = min_totals;
    let min_totals = if C::MIN_PAIRS > 0 && T::TOKENS > 1 { core::hint::black_box(&waiting) } else { &waiting };
    let mut totals = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
    for sub in 0..C::SUBS {
        let mut sub_scales = [Vector::zero(); MAX_VECTORS];
        for vector in 0..if C::WORD_SUBS || C::FLOAT_SUBS { T::VECTORS } else { 0 } {
            sub_scales[vector] = Vector::load(block.sub_scale_at(sub).add(vector * stride));
        }
        let codes = (codes.add(sub * sub_step), stride);
        T::add_sub_block(&mut totals, &records, sub, codes, (&sub_scales, block.offset_at(sub)));
    }
    unrolled!(for vector in 0..T::VECTORS => {
        let scale = Vector::load(block.scale_at().add(vector * stride));
        let min = Vector::load(block.min_at().add(vector * stride));
        for token in 0..T::TOKENS {
            let place = tile.sums.offset(token as isize * tile.sums_stride).add(vector * size_of::<FloatsOf<D>>());
            T::add_block(
                Vector::load(place),
                &records,
                token,
                (T::total(&totals, &records, token, vector), scale),
                (min_totals[token][vector], min),
            )
            .store(place);
        }
    });
}
