//! The loops around the kernels for block formats.

use core::mem::MaybeUninit;

use super::Block;
use crate::kernel::quantized::Adjustment;
use crate::kernel::quantized::activations::Activations;
use crate::kernel::quantized::matvec::Token;
use crate::kernel::quantized::outliers::{Lists, Outlier, Progress};
use crate::kernel::quantized::panel::{Expansion, Unpacking};
use crate::kernel::quantized::rows::Weights;
use crate::kernel::quantized::table::BlockKernels;
use crate::kernel::quantized::tile::Tokens;
use crate::kernel::table::OuterKernels;
use crate::matrix::{Matrix, copy, runs, strips};
use crate::plan::Schedule;

/// The longest block, and a multiple of every other.
const MAX_LEN: usize = 256;

/// Quantizes `rows` by `depth` activations into rows of records.
///
/// # Safety
/// Those are readable `f32`s in whole groups, at most a piece deep, and `records` has room for them.
pub unsafe fn quantize(kernels: &BlockKernels, floats: Matrix, rows: usize, depth: usize, records: Matrix) {
    let (record, contiguous) = (kernels.record, floats.step == size_of::<f32>() as isize);
    let mut buffer = MaybeUninit::<[f32; MAX_LEN]>::uninit();
    let gathered = Matrix { start: buffer.as_mut_ptr().cast(), stride: 0, step: size_of::<f32>() as isize };
    for row in 0..rows {
        let to = records.at(row, 0).start;
        let mut end = outliers(kernels, to, depth);
        for run in runs(depth, if contiguous { depth } else { MAX_LEN }) {
            let mut from = floats.at(row, run.start);
            let records = to.wrapping_add(run.start / record.len * record.bytes);
            // SAFETY: the run is whole groups inside the row, and fits the buffer if it goes there.
            unsafe {
                if !contiguous {
                    copy(from, gathered, 1, run.len(), size_of::<f32>());
                    from = gathered;
                }
                let (floats, groups, first) = (from.start.cast(), run.len() / record.len, run.start);
                let (outliers, centre) = (&raw mut end, kernels.centre);
                (kernels.quantize)(&Activations { floats, groups, first, records, outliers, record, centre });
            }
        }
        // SAFETY: the row has room for this after the most outliers.
        unsafe { end.write(Outlier::END) };
    }
}

/// The list in a row of that depth.
fn outliers(kernels: &BlockKernels, row: *mut u8, depth: usize) -> *mut Outlier {
    row.wrapping_add(kernels.record.progress_at(depth) + size_of::<Progress>()).cast()
}

/// Adds the product to the block's sums, whatever its scaling.
///
/// # Safety
/// The block is as its type requires, except that its left operand is rows of records and the right one's step
/// is a block. Its sums are contiguous and initialised, up to a whole tile. `panel` is that part of the scratch.
pub unsafe fn multiply(schedule: &Schedule<'_>, kernels: &BlockKernels, block: &Block, panel: *mut u8) {
    let len = kernels.record.len;
    if let (1, Some(matvec)) = (block.rows, kernels.matvec) {
        let Matrix { start, stride, .. } = block.right;
        let ahead = stride.wrapping_mul(kernels.lanes as isize);
        let weights = Weights { start, stride, rows: block.columns, blocks: block.depth / len, ahead };
        let (records, outliers) = (block.left.start, outliers(kernels, block.left.start, block.depth));
        // SAFETY: these are the block's own operands and sums.
        return unsafe { matvec(&Token { weights, records, outliers, panel, sums: block.sums.start }) };
    }
    let vector_stride = schedule.scratch.panel_stride;
    // SAFETY: every row has a list, if only its end.
    let has_outliers =
        (0..block.rows).any(|row| !unsafe { *outliers(kernels, block.left.at(row, 0).start, block.depth) }.ends_list());
    for columns in runs(block.columns, kernels.tile_columns) {
        for blocks in runs(block.depth / len, schedule.blocking.depth / len) {
            for vector in 0..kernels.tile_columns / kernels.lanes {
                // A vector wholly beyond the last column repeats the one before, so that the tile reads nothing stale.
                let first = (columns.start + vector * kernels.lanes).min((columns.end - 1) & !(kernels.lanes - 1));
                let weights =
                    weights(kernels, block.right.at(first, 0), columns.end - first, &blocks, kernels.tile_columns);
                // SAFETY: the weights are inside the block, and the panel has a stride's room for each vector.
                unsafe {
                    (kernels.unpack)(&Unpacking {
                        weights,
                        adjustment: kernels.adjustment,
                        panel: panel.add(vector * vector_stride),
                    })
                };
            }
            for rows in strips(block.rows, kernels.tile_tokens) {
                let tokens = Tokens {
                    records: block.left.at(rows.start, 0).start.wrapping_add(blocks.start * kernels.record.bytes),
                    records_stride: block.left.stride,
                    panel,
                    vector_stride,
                    blocks: blocks.len(),
                    sums: block.sums.at(rows.start, columns.start).start,
                    sums_stride: block.sums.stride,
                };
                // SAFETY: the panel was just filled, and these tokens' records and sums are the block's.
                unsafe { kernels.tiles[rows.len() - 1](&tokens) };
            }
            if has_outliers {
                let lists = Lists {
                    progress: block.left.start.wrapping_add(kernels.record.progress_at(block.depth)),
                    stride: block.left.stride,
                    tokens: block.rows,
                    panel,
                    vector_stride,
                    last: blocks.end * len == block.depth,
                    blocks,
                    sums: block.sums.at(0, columns.start).start,
                    sums_stride: block.sums.stride,
                };
                // SAFETY: the panel still holds these blocks, which have come in order, and their tiles have run.
                unsafe { (kernels.outliers)(&lists) };
            }
        }
    }
}

/// Some blocks of the rows from `from` on. Over all their blocks they prefetch the rows `ahead` further on.
fn weights(
    kernels: &BlockKernels,
    from: Matrix,
    rows: usize,
    blocks: &core::ops::Range<usize>,
    ahead: usize,
) -> Weights {
    let already = blocks.start * kernels.block_bytes * (kernels.lanes - 1);
    let ahead = from.stride.wrapping_mul(ahead as isize).wrapping_add_unsigned(already);
    Weights { start: from.at(0, blocks.start).start, stride: from.stride, rows, blocks: blocks.len(), ahead }
}

/// Decodes `columns` rows of `depth` weights into panels of floats.
///
/// # Safety
/// Those are readable whole blocks, and enough of `floats`' panels are writable.
#[inline(never)]
pub unsafe fn dequantize(
    kernels: &BlockKernels,
    floats: &OuterKernels,
    (source, columns, depth): (Matrix, usize, usize),
    (panels, panel_stride): (*mut u8, usize),
) {
    let mut buffer = MaybeUninit::<[[u64; 8]; 96]>::uninit();
    let (len, step) = (kernels.record.len, floats.panel_columns * floats.lane_bytes);
    let panel = buffer.as_mut_ptr().cast();
    for rows in runs(columns, kernels.lanes) {
        let place =
            rows.start / floats.panel_columns * panel_stride + rows.start % floats.panel_columns * floats.lane_bytes;
        for blocks in runs(depth / len, size_of_val(&buffer) / kernels.decoded_bytes) {
            let floats = panels.wrapping_add(place + blocks.start * len * step);
            let weights = weights(kernels, source.at(rows.start, 0), rows.len(), &blocks, kernels.lanes);
            // SAFETY: the blocks are inside the source and fit the buffer, and their floats inside the panels.
            unsafe {
                (kernels.unpack)(&Unpacking { weights, adjustment: Adjustment::TO_EXPAND, panel });
                (kernels.expand)(&Expansion {
                    panel,
                    blocks: blocks.len(),
                    centre: kernels.centre,
                    headroom: kernels.record.headroom,
                    floats,
                    step,
                });
            }
        }
    }
}
