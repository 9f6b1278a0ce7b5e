//! The loops around the dot-product tiles.

use super::Block;
use super::matrix::{runs, strips};
use crate::kernel::CACHE_LINE;
use crate::kernel::dot::Dots;

use crate::plan::Schedule;

/// # Safety
/// The block is as its type requires, and its right operand is contiguous along the depth.
pub unsafe fn multiply(schedule: &Schedule, block: &Block) {
    let kernels = schedule.route.right;
    let tile_rows = kernels.tile.dot_columns.len();
    let passes = block.rows.div_ceil(tile_rows);
    let tile_columns = kernels.tile.dot_columns(block.rows);
    // Several passes take turns on one tile's columns while those are in the first-level cache.
    let shared_columns = if passes == 1 { block.columns } else { tile_columns };
    let ahead_step = CACHE_LINE.div_ceil(passes);
    for depth in runs(block.depth, schedule.blocking.depth) {
        let share = depth.len() * kernels.packers.element_bytes * ahead_step / CACHE_LINE;
        for columns in runs(block.columns, shared_columns) {
            for (pass, rows) in strips(block.rows, tile_rows).enumerate() {
                let dots = Dots {
                    left: block.left.at(rows.start, depth.start / kernels.group).start,
                    left_stride: block.left.stride,
                    right: block.right.at(columns.start, depth.start).start,
                    right_stride: block.right.stride,
                    sums: block.sums.at(rows.start, columns.start).start,
                    sums_stride: block.sums.stride,
                    sums_step: block.sums.step,
                    depth: depth.len(),
                    columns: columns.len(),
                    scaling: block.scaling.at_depth(depth.start),
                    ahead: block
                        .right
                        .stride
                        .wrapping_mul(tile_columns as isize)
                        .wrapping_add_unsigned(pass * share),
                    ahead_step,
                };
                // SAFETY: these rows, columns and depth are inside the block, and the route's tier runs here.
                unsafe { kernels.dots[rows.len() - 1](&dots) };
            }
        }
    }
}
