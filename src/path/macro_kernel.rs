//! The loops around the outer-product tiles, which three paths share.

use core::ops::Range;

use super::schedule::Subproduct;
use crate::kernel::{Ahead, OuterArgs, STREAMS};
use crate::operand::{Diagonal, Matrix};
use crate::simd::{KernelFn, MAX_ROWS};
use crate::support::{CACHE_LINE, CacheLine, Spaced, spaced, strips};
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
            diagonal: self.diagonal.map(|diagonal| diagonal.at(0, columns.start)),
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
        let diagonal = part.diagonal.map(|diagonal| diagonal.at(rows.first, 0));
        let [mut wanted, mut inside] =
            diagonal.map_or([0..part.columns, 0..part.columns], |it| it.kept_by(rows.count, part.columns));
        // Tiles start at whole vectors.
        let vector = kernels.lanes - 1;
        (wanted.start, inside.start) =
            (if wanted.is_empty() { wanted.end } else { wanted.start & !vector }, (inside.start + vector) & !vector);
        if inside.end < part.columns {
            inside.end &= !vector;
        }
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
            columns: 0,
            scaling: part.scaling,
            ahead,
        };
        let mut column = wanted.start;
        while column < wanted.end {
            let (panel, within) = (column >> panel_shift, column & (kernels.nr - 1));
            strip.right = part
                .right
                .start
                .wrapping_offset(panel as isize * panel_stride)
                .wrapping_add(within * kernels.lane_bytes);
            (strip.sums, strip.shifts) = (sums.at(0, column).start, part.shifts.wrapping_add(column).cast());
            // SAFETY: these columns are inside the part. They are whole tiles from the start of a panel, or an edge
            // within one, which ends in its kernel's last vector.
            unsafe {
                if let Some(diagonal) = diagonal.filter(|_| !inside.contains(&column)) {
                    strip.columns = kernels.lanes.min(wanted.end - column);
                    across_diagonal(kernels, strip, rows.count, diagonal.at(0, column));
                } else if within == 0 && inside.end - column >= width {
                    strip.columns = (inside.end - column) & !(width - 1);
                    kernel(&strip);
                } else {
                    strip.columns = kernels.edge_columns.min(kernels.nr - within).min(inside.end - column);
                    kernels.edge_for(rows.count, strip.columns)(&strip);
                }
            }
            column += strip.columns;
        }
    };
    let is_dense = part.left.stride == part.depth as isize * part.left.step && part.diagonal.is_none();
    let (mut apart, mut together) = (spaced(part.rows, kernels.mr), strips(part.rows, kernels.mr).map(Spaced::from));
    let next = || if is_dense && part.rows > 16 * kernels.mr { apart.next() } else { together.next() };
    core::iter::from_fn(next).enumerate().for_each(strip_of);
}

/// Runs a tile of one vector on a copy of the sums that are kept, which gives them the bits of any other tile.
///
/// # Safety
/// The tile is as its type requires, for those sums.
#[inline(never)]
unsafe fn across_diagonal(kernels: &OuterKernels, tile: OuterArgs, rows: usize, diagonal: Diagonal) {
    let (mut copy, lane) = ([CacheLine([0; CACHE_LINE]); MAX_ROWS], size_of::<f32>().max(kernels.lane_bytes));
    let copy = copy.as_mut_ptr().cast::<u8>();
    let exchange = |writes: bool| {
        for row in 0..rows {
            let kept = diagonal.kept(row, tile.columns);
            let [own, copied] =
                [tile.sums.wrapping_offset(row as isize * tile.sums_stride), copy.wrapping_add(row * CACHE_LINE)];
            let [from, to] =
                (if writes { [copied, own] } else { [own, copied] }).map(|row| row.wrapping_add(kept.start * lane));
            // SAFETY: these sums are kept, and a vector fits a cache line.
            unsafe { to.copy_from_nonoverlapping(from, kept.len() * lane) };
        }
    };
    if tile.scaling.beta != 0.0 {
        exchange(false);
    }
    // SAFETY: the copy stands in for the sums.
    unsafe {
        kernels.edge_for(rows, tile.columns)(&OuterArgs { sums: copy, sums_stride: CACHE_LINE as isize, ..tile })
    };
    exchange(true);
}
