//! Packs lines of any strides: the left operand's rows, or the right one's columns.

use core::mem::MaybeUninit;

use crate::kernel::PackArgs;
use crate::operand::{Matrix, copy};
use crate::simd::MAX_PANEL_COLUMNS;
use crate::support::runs;
use crate::tables::Packers;

/// Packs `lines` by `depth` elements into panels, which start at `target` and lie `panel_stride` bytes apart.
///
/// # Safety
/// Those elements are readable, and the packers' tier runs here. The panels are writable with the depth rounded up to
/// whole vectors, and the lines too, unless they are rows that are contiguous in `source`.
pub unsafe fn pack(
    packers: &Packers,
    source: Matrix,
    [lines, depth]: [usize; 2],
    target: *mut u8,
    panel_stride: usize,
) {
    let element = packers.element_bytes as isize;
    let (kernel, source_stride, rows, columns) = match packers.across {
        _ if source.step == element => (packers.along, source.stride, lines, depth),
        Some(across) if source.stride == element && lines > 1 => (across, source.step, depth, lines),
        // SAFETY: the contract is this function's.
        _ => return unsafe { scattered(packers, source, [lines, depth], target, panel_stride) },
    };
    let (target_stride, panel_stride) = if packers.layout.lines == 1 {
        (panel_stride, packers.run_bytes)
    } else {
        (packers.layout.step(), panel_stride)
    };
    // SAFETY: the source's rows are contiguous, and the caller vouches for both sides.
    unsafe {
        kernel(&PackArgs { source: source.start, source_stride, rows, columns, target, target_stride, panel_stride })
    }
}

/// Packs floats that lie in panels as wide as the packers', into a row of `panels` for each.
///
/// # Safety
/// As for [`pack`], with the source at a panel's first column.
pub unsafe fn repack(packers: &Packers, source: Matrix, [columns, depth]: [usize; 2], panels: Matrix) {
    for (panel, run) in runs(columns, packers.layout.lines).enumerate() {
        let from = Matrix { stride: packers.element_bytes as isize, ..source.at(run.start, 0) };
        // SAFETY: a packed panel is whole, and holds its columns side by side.
        unsafe { pack(packers, from, [run.len(), depth], panels.at(panel, 0).start, 0) };
    }
}

/// Packs an operand that no kernel can read, by first gathering a part at a time on the stack.
///
/// # Safety
/// As for [`pack`].
#[inline(never)]
unsafe fn scattered(
    packers: &Packers,
    source: Matrix,
    [lines, depth]: [usize; 2],
    target: *mut u8,
    panel_stride: usize,
) {
    /// Whole vectors of any type, so that parts don't pad over each other.
    const LINE_BYTES: usize = 128;
    let (mut buffer, element) =
        (MaybeUninit::<[[u64; LINE_BYTES / 8]; MAX_PANEL_COLUMNS]>::uninit(), packers.element_bytes);
    let part = Matrix { start: buffer.as_mut_ptr().cast(), stride: LINE_BYTES as isize, step: element as isize };
    for lines in runs(lines, MAX_PANEL_COLUMNS) {
        for depth in runs(depth, LINE_BYTES / element) {
            // SAFETY: the part is inside the source and fits the buffer, and its place starts a panel of the target.
            unsafe {
                copy(source.at(lines.start, depth.start), part, lines.len(), depth.len(), element);
                let target = target.add(packers.layout.offset(lines.start, depth.start, panel_stride));
                pack(packers, part, [lines.len(), depth.len()], target, panel_stride);
            }
        }
    }
}
