//! Decodes blocks into panels, and quantizes the activations that meet them.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::kernel::PanelLayout;
use crate::kernel::quantized::{
    Adjustment, ExpandArgs, MAX_BLOCK_BYTES, MAX_BLOCK_LEN, MAX_DECODED_BYTES, Outlier, QuantizeArgs, Record,
    UnpackArgs, Weights,
};
use crate::operand::{Matrix, Planes, copy};
use crate::simd::MAX_LANES;
use crate::support::runs;
use crate::tables::BlockKernels;

/// Quantizes a row of `depth` activations into records and a list of outliers.
///
/// # Safety
/// Those are readable `f32`s in whole groups, at most a piece deep, and there is room for what they can give.
pub unsafe fn quantize(kernels: &BlockKernels, row: Matrix, depth: usize, records: *mut u8, mut end: *mut Outlier) {
    let (record, contiguous) = (kernels.record, row.step == size_of::<f32>() as isize);
    let mut buffer = [MaybeUninit::<f32>::uninit(); MAX_BLOCK_LEN];
    let gathered = Matrix::row(&mut buffer);
    for run in runs(depth, if contiguous { depth } else { MAX_BLOCK_LEN }) {
        let (mut from, records) = (row.at(0, run.start), records.wrapping_add(run.start / record.len * record.bytes));
        // SAFETY: the run is whole groups inside the row, and fits the buffer if it goes there.
        unsafe {
            if !contiguous {
                copy(from, gathered, 1, run.len(), size_of::<f32>());
                from = gathered;
            }
            let (floats, groups, first) = (from.start.cast(), run.len() / record.len, run.start);
            let (outliers, centre) = (&raw mut end, kernels.centre);
            (kernels.quantize)(&QuantizeArgs { floats, groups, first, records, outliers, record, centre });
        }
    }
    // SAFETY: the list has room for this after the most outliers.
    unsafe { end.write(Outlier::END) };
}

/// Some blocks of the rows from `from` on. Over all their blocks they prefetch the rows `ahead` further on.
#[inline]
pub fn weights(kernels: &BlockKernels, from: Matrix, rows: usize, blocks: &Range<usize>, ahead: usize) -> Weights {
    let already = blocks.start * kernels.block_bytes * (kernels.lanes - 1);
    let ahead = from.stride.wrapping_mul(ahead as isize).wrapping_add_unsigned(already);
    Weights { start: from.at(0, blocks.start).start, stride: from.stride, rows, blocks: blocks.len(), ahead }
}

/// Decodes a vector's worth of rows. With their scales apart, each block is first put together on the stack.
///
/// # Safety
/// As for [`UnpackArgs`], with the weights in the planes if there are any.
#[inline]
pub unsafe fn unpack(kernels: &BlockKernels, args: &UnpackArgs, planes: Option<Planes>) {
    // SAFETY: the contracts agree.
    let Some(planes) = planes else { return unsafe { (kernels.unpack)(args) } };
    let Weights { start, stride, rows, blocks, .. } = args.weights;
    let codes = Matrix { start: start.cast_mut(), stride, step: planes.format.code_bytes(true) as isize };
    let (mut joined, rows) = ([[0; MAX_BLOCK_BYTES]; MAX_LANES], rows.min(kernels.lanes));
    for block in 0..blocks {
        // SAFETY: these blocks are the caller's, and the panel has room for each.
        unsafe {
            (0..rows).for_each(|row| joined[row] = planes.join(codes.at(row, block).start));
            let weights =
                Weights { start: joined.as_ptr().cast(), stride: MAX_BLOCK_BYTES as isize, rows, blocks: 1, ahead: 0 };
            (kernels.unpack)(&UnpackArgs { weights, panel: args.panel.add(block * kernels.decoded_bytes), ..*args });
        }
    }
}

/// Decodes `columns` rows of `depth` weights into panels of floats.
///
/// # Safety
/// Those are readable whole blocks, and enough panels of that layout are writable.
#[inline(never)]
pub unsafe fn dequantize(
    kernels: &BlockKernels,
    source: Matrix,
    planes: Option<Planes>,
    [columns, depth]: [usize; 2],
    layout: &PanelLayout,
    panels: Matrix,
) {
    let mut buffer = MaybeUninit::<[u64; MAX_DECODED_BYTES / 8]>::uninit();
    let (panel, Record { len, headroom, .. }, centre) = (buffer.as_mut_ptr().cast(), kernels.record, kernels.centre);
    for rows in runs(columns, kernels.lanes) {
        for blocks in runs(depth / len, MAX_DECODED_BYTES / kernels.decoded_bytes) {
            let floats =
                panels.start.wrapping_add(layout.offset(rows.start, blocks.start * len, panels.stride as usize));
            let weights = weights(kernels, source.at(rows.start, 0), rows.len(), &blocks, kernels.lanes);
            // SAFETY: the blocks are inside the source and fit the buffer, and their floats inside the panels.
            unsafe {
                unpack(kernels, &UnpackArgs { weights, adjustment: Adjustment::TO_EXPAND, panel }, planes);
                (kernels.expand)(&ExpandArgs {
                    panel,
                    blocks: blocks.len(),
                    centre,
                    headroom,
                    floats,
                    step: layout.step(),
                });
            }
        }
    }
}
