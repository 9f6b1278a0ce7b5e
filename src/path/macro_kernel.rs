//! The loops around the outer-product tiles, which three paths share.

use core::ops::Range;

use super::schedule::Subproduct;
use crate::kernel::{Ahead, OuterArgs, STREAMS};
use crate::operand::Matrix;
use crate::simd::KernelFn;
use crate::support::{Spaced, runs, spaced, strips};
use crate::tables::OuterKernels;
use crate::tier::streams_unaided;

/// How many bytes beyond its loads a kernel prefetches along one long stream.
pub const STREAM_AHEAD: isize = 512;

/// Where the tiles find the right operand, and so what they prefetch.
#[derive(Clone, Copy)]
pub enum Prefetch {
    /// In rows in the first-level cache.
    Small,
    /// In panels in the second.
    Cached,
    /// In rows in memory, with the distance to prefetch at.
    Rows(isize),
    /// In panels in memory, enough of them side by side to keep it busy.
    Panels,
    /// In panels that the block before has fetched, with the distance to the next block's.
    Fetched(isize),
}

impl Subproduct {
    /// Some of its columns and depth, with the depth in lanes of `group` elements.
    pub fn part(&self, columns: &Range<usize>, depth: &Range<usize>, group: usize, right: Matrix) -> Self {
        Self {
            left: self.left.at(0, depth.start / group),
            right,
            sums: self.sums.at(0, columns.start),
            columns: columns.len(),
            depth: depth.len().div_ceil(group),
            scaling: self.scaling.at_depth(depth.start),
            shifts: self.shifts.wrapping_add(columns.start),
            ..*self
        }
    }
}

/// How far to prefetch in a single pass over memory. At 0 the kernels' prefetches do nothing.
pub fn stream_ahead(distance: isize) -> isize {
    if streams_unaided() { 0 } else { distance }
}

/// For strip `pass`, which has these rows: the kernel of its whole tiles, their width, and what it prefetches.
#[inline]
fn strip_kernel(
    kernels: &OuterKernels,
    part: &Subproduct,
    prefetch: Prefetch,
    pass: usize,
    &Spaced { spacing, count: rows, .. }: &Spaced,
) -> (KernelFn<OuterArgs>, usize, Ahead) {
    let next_strip = part.left.stride.wrapping_mul(if spacing == 1 { rows as isize } else { 1 });
    let main = kernels.main.filter(|_| rows == kernels.mr);
    let streamed = kernels.streamed.get(rows - 1).and_then(|&streamed| streamed).filter(|_| part.depth == STREAMS);
    let ahead = match (prefetch, main, streamed) {
        (Prefetch::Cached, Some(main), _) => return (main, kernels.nr, Ahead::by(next_strip)),
        (Prefetch::Rows(ahead), _, Some((kernel, width))) => return (kernel, width, Ahead::by(ahead)),
        (Prefetch::Small, ..) => Ahead::by(0),
        (Prefetch::Rows(ahead), ..) => Ahead::by(ahead),
        (Prefetch::Cached, ..) => Ahead::by(8 * part.right.step),
        (Prefetch::Panels, ..) => Ahead::by(stream_ahead(8 * part.right.step)),
        (Prefetch::Fetched(next), ..) => {
            Ahead::shared(next, part.depth, part.right.step, pass, part.rows.div_ceil(kernels.mr))
        }
    };
    (kernels.wide[rows - 1], kernels.wide_columns[rows - 1], ahead)
}

/// Covers a subproduct, whose depth is in lanes, with tiles.
///
/// # Safety
/// The part is as its type requires, except that the left operand may have any step if the right one is in rows.
/// Its sums are contiguous along the columns. So are the right operand's rows, or its panels, which are padded to
/// whole vectors. The kernels' tier runs here.
pub unsafe fn tiles(kernels: &OuterKernels, part: &Subproduct, panel_stride: isize, prefetch: Prefetch) {
    invariant!(
        part.rows > 0
            && part.depth > 0
            && (part.columns == 1 || part.sums.step as usize == size_of::<f32>().max(kernels.lane_bytes))
    );
    let panel_shift = kernels.nr.ilog2();
    let strip_of = |(pass, rows): (usize, Spaced)| {
        let (left, sums) = (part.left.rows(&rows), part.sums.rows(&rows));
        let (kernel, width, ahead) = strip_kernel(kernels, part, prefetch, pass, &rows);
        let whole = part.columns & !(width - 1);
        let mut strip = OuterArgs {
            left: left.start,
            left_stride: left.stride,
            left_step: left.step,
            right: part.right.start,
            right_step: part.right.step,
            panel_stride,
            shifts: part.shifts.cast(),
            sums: sums.start,
            sums_stride: sums.stride,
            depth: part.depth,
            columns: whole,
            scaling: part.scaling,
            ahead,
        };
        if whole > 0 {
            // SAFETY: these rows and columns are inside the part, and the columns are whole tiles.
            unsafe { kernel(&strip) };
        }
        for edge in runs(part.columns - whole, kernels.edge_columns) {
            let column = whole + edge.start;
            let panel = part.right.start.wrapping_offset((column >> panel_shift) as isize * panel_stride);
            strip.right = panel.wrapping_add((column & (kernels.nr - 1)) * kernels.lane_bytes);
            strip.sums = sums.at(0, column).start;
            (strip.shifts, strip.columns) = (part.shifts.wrapping_add(column).cast(), edge.len());
            // SAFETY: the edge is inside the part and within one panel, and ends in this kernel's last vector.
            unsafe { kernels.edge_for(rows.count, edge.len())(&strip) };
        }
    };
    if part.left.stride == part.depth as isize * part.left.step && part.rows > 16 * kernels.mr {
        spaced(part.rows, kernels.mr).enumerate().for_each(strip_of);
    } else {
        strips(part.rows, kernels.mr).map(Spaced::from).enumerate().for_each(strip_of);
    }
}
