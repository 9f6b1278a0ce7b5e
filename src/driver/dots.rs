//! The loops around the dot-product tiles.

use super::matrix::{runs, strips};
use super::{AHEAD, Block};
use crate::kernel::CACHE_LINE;
use crate::kernel::dot::Dots;

use crate::plan::Schedule;

/// # Safety
/// The block is as its type requires, and its right operand is contiguous along the depth.
pub unsafe fn multiply(schedule: &Schedule, block: &Block) {
    let kernels = schedule.route.right;
    let (tile_rows, tile_columns) = (kernels.tile.dot_columns.len(), kernels.tile.dot_columns(block.rows));
    let passes = block.rows.div_ceil(tile_rows);
    // Tiles take their columns as `spaced` does.
    let spacing = block.columns / tile_columns;
    let whole = spacing * tile_columns;
    // Several passes take turns on a tile's columns while those are in cache, and share prefetching the next.
    let (shared_tiles, ahead_step) =
        if passes == 1 { (spacing.max(1), CACHE_LINE) } else { (1, CACHE_LINE.div_ceil(passes)) };
    for depth in runs(block.depth, schedule.blocking.depth) {
        let bytes = depth.len() * kernels.packers.element_bytes;
        let dense = block.right.stride == bytes as isize;
        let ahead = if passes == 1 && dense { AHEAD } else { block.right.stride };
        let spaced = runs(spacing, shared_tiles).map(|tiles| (tiles, spacing, tile_columns));
        let rest = (whole < block.columns).then(|| (whole..whole + 1, 1, block.columns - whole));
        for (tiles, spacing, columns) in spaced.chain(rest) {
            for (pass, rows) in strips(block.rows, tile_rows).enumerate() {
                let dots = Dots {
                    left: block.left.at(rows.start, depth.start / kernels.group).start,
                    left_stride: block.left.stride,
                    right: block.right.at(tiles.start, depth.start).start,
                    right_stride: block.right.stride,
                    sums: block.sums.at(rows.start, tiles.start).start,
                    sums_stride: block.sums.stride,
                    sums_step: block.sums.step,
                    depth: depth.len(),
                    tiles: tiles.len(),
                    spacing,
                    columns,
                    scaling: block.scaling.at_depth(depth.start),
                    ahead: ahead.wrapping_add_unsigned(pass * bytes * ahead_step / CACHE_LINE),
                    ahead_step,
                };
                // SAFETY: these rows, columns and depth are inside the block, and the route's tier runs here.
                unsafe { kernels.dots[rows.len() - 1](&dots) };
            }
        }
    }
}
