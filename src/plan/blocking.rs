//! Block sizes, from the cache sizes and the tile, and the scratch that they need.
//!
//! ```text
//! for each job: `job_rows` × `job_columns` of the output       its sums stay in one place until they are whole
//!   for each `slab` of depth, in each piece                    the left operand is packed, unless it still is
//!     for each `depth` block, and `columns` of the right one   which stays in the second-level cache
//!       for each strip of rows                                 which stays in the first
//!         for each tile                                        which stays in registers
//! ```

use super::{Form, Geometry, Path, Route};
use crate::epilogue::TOTAL_BYTES;
use crate::kernel::CACHE_LINE;
use crate::kernel::fetching::STREAMS;
use crate::kernel::multiply::MAX_DOT_ROWS;
use crate::tier::cache::Caches;

/// The most scratch for the left operand, before a quarter more for padding. The sums take up to two thirds as
/// much again, and panels 1 MiB.
const MAX_BUFFER: usize = 3 << 20;

/// The same for quantized activations, whose sums and panels are small.
const MAX_QUANTIZED: usize = 5 << 20;

/// Packed floats take one depth block on every tier and at every batch size, and so give the same bits.
const PACKED_DEPTH_BYTES: usize = 4096;

/// Sizes in elements, each at least 1. Only `depth` affects rounding.
#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    pub job_rows: usize,
    pub job_columns: usize,
    /// A multiple of `depth`.
    pub slab: usize,
    /// Whole vectors' worth of elements, unless the path is streaming.
    pub depth: usize,
    pub columns: usize,
}

/// The size of the fewest equal parts of `total` that are multiples of `unit` and at most `limit` or one unit.
fn even_part(total: usize, limit: usize, unit: usize) -> usize {
    if total.saturating_add(unit) <= limit {
        return total.max(1).next_multiple_of(unit);
    }
    let limit = (limit / unit).max(1) * unit;
    total.max(1).div_ceil(total.max(1).div_ceil(limit)).next_multiple_of(unit)
}

/// Rows and columns that suit the kernels. Packed weights can only be split at multiples of these columns.
fn tile(route: &Route) -> [usize; 2] {
    let (tiles, dots) = (route.right.packed, route.right.tile.dot_columns(route.geometry.rows));
    match route.quantized() {
        Some(blocks) => [blocks.tile_tokens, blocks.tile_columns],
        None if route.path == Path::Dots => [tiles.rows, 16 * dots],
        None => [tiles.rows, tiles.wide_columns[route.geometry.rows.clamp(1, tiles.rows) - 1]],
    }
}

impl Blocking {
    /// With jobs small enough to keep `threads` busy on a batch of `entries`. Their depth stays whole.
    #[inline]
    pub fn shared(mut self, route: &Route, entries: usize, threads: usize) -> Self {
        if threads == 1 {
            return self;
        }
        let Geometry { rows, columns, .. } = route.geometry;
        // Many jobs even out uneven cores, but each should be long, and streams longest of all.
        let most = if route.path == Path::Streaming { 1 } else { 16 };
        let each = (route.work().saturating_mul(entries as u64) / threads as u64 / 200_000).clamp(1, most) as usize;
        let wanted = threads.saturating_mul(each).div_ceil(entries);
        let [strip, width] = tile(route);
        let cut = |total: usize, size: usize, other_jobs: usize, unit: usize| {
            let parts = wanted.div_ceil(other_jobs).max(total.div_ceil(size));
            let parts = if entries == 1 && other_jobs == 1 { parts.next_multiple_of(threads) } else { parts };
            size.min(total.div_ceil(parts).next_multiple_of(unit))
        };
        // Cutting one operand makes every job read all of the other, so the longer side is cut first. Cutting
        // rows may also repeat the packing of the right operand, which only tall jobs repay.
        let tall = if rows > columns { strip } else { 32 * strip };
        if rows > columns {
            self.job_rows = cut(rows, self.job_rows, columns.div_ceil(self.job_columns), tall);
        }
        self.job_columns = cut(columns, self.job_columns, rows.div_ceil(self.job_rows), width);
        self.job_rows = cut(rows, self.job_rows, columns.div_ceil(self.job_columns), tall);
        self
    }

    pub fn new(route: &Route, caches: Caches) -> Self {
        let (Geometry { rows, columns, .. }, depth) = (route.geometry, route.piece);
        let (kernels, group) = (route.right.packed, route.right.group);
        let (lane, vector) = (kernels.lane_bytes, kernels.lanes * group);
        let l1_lanes = caches.common().l1 / lane;
        // The depth at which a strip of six rows fills under half of the first-level cache: the unit of all sizes.
        let unit = (l1_lanes / 16).max(1);
        let widest = kernels.wide_columns[0];
        let (buffer, sum_bytes) =
            (MAX_BUFFER.min(8 * caches.l2), lane + if route.has_totals { TOTAL_BYTES } else { 0 });
        // Every job packs its own panels, so it should be tall.
        let mut most_rows = 4 * unit;
        let (block_depth, block_columns) = match (route.path, route.form) {
            (_, Form::Panels { .. }) => {
                let block_depth = even_part(depth, PACKED_DEPTH_BYTES / lane * group, 64);
                (block_depth, even_part(columns, (caches.l2 / 2 / (block_depth / group * lane)).min(4 * unit), widest))
            }
            (Path::Quantized, Form::Blocks { kernels: blocks, .. }) => {
                // Every tile of columns reads a job's rows again, so they should stay in the second-level cache.
                let row_bytes = (depth / blocks.record.len * blocks.record.bytes).max(1);
                most_rows = (caches.l2 / 4 * 3 / row_bytes).clamp(unit.div_ceil(4), unit);
                // Few rows wait for memory, and short panels keep its prefetches flowing.
                let panel = caches.l1 / 4 * if rows <= 4 * blocks.tile_tokens { 1 } else { 3 };
                let panel_blocks = panel / (blocks.decoded_bytes * blocks.tile_columns / blocks.lanes);
                let limit = (2 * l1_lanes / rows.clamp(1, most_rows)).min(4 * unit);
                (
                    even_part(depth, panel_blocks * blocks.record.len, blocks.record.len),
                    even_part(columns, limit, blocks.tile_columns),
                )
            }
            (Path::Dots, _) => {
                // Long dot products repay their totals, so the left operand is left to the second-level cache.
                let held = caches.common().l2 / 4 / lane / rows.clamp(1, 2 * MAX_DOT_ROWS);
                (even_part(depth, held * group, 4 * vector), even_part(columns, 4 * unit, 24))
            }
            (Path::Streaming, _) => {
                let held = 4 * l1_lanes / rows.clamp(1, 2 * kernels.rows);
                (even_part(depth, 2 * unit, STREAMS), even_part(columns, held, widest))
            }
            _ => {
                // A narrow operand spends the room on depth, which lengthens the left operand's streams.
                let (room, panel) = (caches.common().l2 / 2 / lane, kernels.panel_columns);
                let steps = (room / columns.clamp(1, room).next_multiple_of(panel)).clamp(2 * unit, 8 * unit);
                let block_depth = even_part(depth, steps * group, vector.max(route.right_step_len()));
                let limit = (caches.l2 / 2 / (block_depth / group * lane)).min(4 * unit);
                (block_depth, even_part(columns, limit, panel))
            }
        };

        let blocks = depth.div_ceil(block_depth).max(1);
        let (mut job_columns, mut slab_blocks) = (block_columns, blocks);
        if route.path == Path::Quantized {
            // A row's outliers are summed apart over a whole piece. The room for them is seldom touched.
            most_rows = most_rows.min(MAX_QUANTIZED / route.packed_left_bytes(blocks * block_depth)).max(1);
        } else if route.packs_left {
            // Rows that fit at their whole depth are packed once for all their jobs.
            let single_block_rows = buffer / route.packed_left_bytes(block_depth);
            if depth == route.geometry.depth && single_block_rows / blocks >= rows.min(unit / 4).max(1) {
                most_rows = most_rows.min(single_block_rows / blocks);
            } else {
                // Otherwise every job packs its own, and has to be wide to repay that.
                most_rows = unit.min(single_block_rows).min(rows).max(1);
                slab_blocks = (single_block_rows / most_rows).clamp(1, blocks);
                job_columns = even_part(columns, (buffer / 3 * 2 / sum_bytes / most_rows).min(4 * unit), block_columns);
            }
        }
        if route.stages_sums {
            most_rows = most_rows.min(buffer / 3 * 2 / sum_bytes / job_columns);
        }
        let job_rows = if rows <= most_rows {
            rows.max(1)
        } else {
            even_part(rows, most_rows, tile(route)[0].min(most_rows).max(1))
        };
        if route.packs_left && route.path != Path::Quantized {
            // The padding of a few rows can outweigh them.
            let block_bytes = route.packed_left_rows(job_rows + usize::from(route.sums_columns))
                * route.packed_left_bytes(block_depth);
            slab_blocks = slab_blocks.min(buffer / 4 * 5 / block_bytes).max(1);
        }
        Self { job_rows, job_columns, slab: slab_blocks * block_depth, depth: block_depth, columns: block_columns }
    }
}

/// Where each buffer starts in a thread's scratch, in bytes. The left operand is first.
#[derive(Clone, Copy, Debug)]
pub struct ScratchMap {
    pub left_stride: usize,
    pub panels: usize,
    pub panel_stride: usize,
    pub sums: usize,
    pub sums_stride: usize,
    pub totals: usize,
    pub totals_stride: usize,
    /// An `i32` for each row of a job, if the route sums them.
    pub row_sums: usize,
    pub total: usize,
}

impl ScratchMap {
    pub fn new(route: &Route, blocking: &Blocking) -> Self {
        let (kernels, group) = (route.right.packed, route.right.group);
        let (lane, panel) = (kernels.lane_bytes, kernels.panel_columns);
        // An odd number of cache lines, so that rows fall in different sets.
        let stride = |bytes: usize| (bytes.div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
        let (rows, mut left_stride, mut panels) = (blocking.job_rows + usize::from(route.sums_columns), 0, 0);
        if route.packs_left {
            left_stride = stride(route.packed_left_bytes(blocking.slab));
            panels = left_stride * route.packed_left_rows(rows);
        }
        let (panel_stride, panel_count) = match route.quantized() {
            Some(blocks) => {
                (stride(blocking.depth / blocks.record.len * blocks.decoded_bytes), blocks.tile_columns / blocks.lanes)
            }
            None if route.path == Path::Blocked => {
                (stride(blocking.depth / group * panel * lane), blocking.columns / panel)
            }
            None => (0, 0),
        };
        let sums = panels + panel_count * panel_stride;
        let sums_stride = stride(blocking.job_columns * lane);
        let totals = sums + if route.stages_sums { rows * sums_stride } else { 0 };
        let totals_stride = stride(blocking.job_columns * TOTAL_BYTES);
        let row_sums = totals + if route.has_totals { blocking.job_rows * totals_stride } else { 0 };
        let total = row_sums + if route.sums_rows { blocking.job_rows * size_of::<i32>() } else { 0 };
        Self { left_stride, panels, panel_stride, sums, sums_stride, totals, totals_stride, row_sums, total }
    }
}
