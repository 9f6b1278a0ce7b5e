//! Decodes blocks into panels, during a call.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::kernel::PanelLayout;
use crate::kernel::quantized::{Adjustment, ExpandArgs, MAX_DECODED_BYTES, Record, UnpackArgs, Weights};
use crate::operand::{Matrix, Planes};
use crate::support::runs;
use crate::tables::BlockKernels;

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
    let rows = rows.min(kernels.lanes);
    for block in 0..blocks {
        // SAFETY: these blocks are the caller's, and the panel has room for each.
        unsafe {
            let joined = planes.join_rows(codes.at(0, block), rows);
            let Matrix { start, stride, .. } = joined.matrix();
            let weights = Weights { start, stride, rows, blocks: 1, ahead: 0 };
            (kernels.unpack)(&UnpackArgs { weights, panel: args.panel.add(block * kernels.decoded_bytes), ..*args });
        }
    }
}

/// Decodes `columns` rows of `depth` weights into panels of floats.
///
/// # Safety
/// Their blocks are readable, and panels of that layout are writable for those whole blocks.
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
        for blocks in runs(depth.div_ceil(len), MAX_DECODED_BYTES / kernels.decoded_bytes) {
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
