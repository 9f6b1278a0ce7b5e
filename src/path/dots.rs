//! `dots`: tiles of dot products on a right operand that runs along its depth, read in place.

use super::blocking::{Blocking, even_part, unit};
use super::cost::{Bid, MAX_STREAMED_ROWS, Prices};
use super::macro_kernel::STREAM_AHEAD;
use super::request::Request;
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct};
use crate::kernel::DotArgs;
use crate::simd::MAX_DOT_ROWS;
use crate::support::{CACHE_LINE, runs, strips};
use crate::tier::Caches;

/// The bytes of each stream that repay a call of the kernel, and that take long enough to prefetch the next.
const LEAST_STREAM: usize = 1024;

/// More for a multiplication whose loads cross cache lines.
const SPLIT: u64 = 8;

pub struct Dots;

impl JobPath for Dots {
    fn name(&self) -> &'static str {
        "dots"
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        if !route.reads_in_place(route.geometry.right.step) || route.geometry.rows > MAX_STREAMED_ROWS {
            return None;
        }
        let prices = Prices::new(route, request.caches);
        let (stride, kernels) = (route.geometry.right.stride as usize, route.right.packed);
        let splits = if stride & (kernels.lanes * kernels.lane_bytes - 1) == 0 { 0 } else { SPLIT };
        let each = if route.right.packers.native { prices.costs.dot + splits } else { prices.costs.narrow_dot };
        // A last tile takes as long as a full one, which only tells among the first few.
        let tile = route.right.tile.dot_columns(route.geometry.rows) as u64;
        let columns = prices.columns.max(if prices.columns > tile { 2 * tile } else { tile });
        let loops = prices.rows * columns * (prices.vectors(prices.steps) * each + prices.costs.total);
        // The tiles load the left operand in vectors, again and again: worth a copy that is aligned.
        let packs_left = route.packs_left || route.geometry.columns > 16 * route.right.tile.dot_columns(1);
        Some(prices.bid(loops, packs_left, route.must_stage))
    }

    fn tile(&self, route: &Route) -> [usize; 2] {
        [route.right.packed.mr, 16 * route.right.tile.dot_columns(route.geometry.rows)]
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let (kernels, group) = (route.right.packed, route.right.group_len());
        // Long dot products repay their totals, so the left operand is left to the second-level cache.
        let held = caches.common().l2 / 4 / kernels.lane_bytes / route.geometry.rows.clamp(1, 2 * MAX_DOT_ROWS);
        let kc = even_part(route.piece, held * group, 4 * kernels.lanes * group);
        Blocking::around(route, caches, kc, even_part(route.geometry.columns, 4 * unit(route, caches), 24))
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, _: *mut u8, part: &Subproduct) {
        let kernels = schedule.route.right;
        let (tile_rows, tile_columns) = (kernels.tile.dot_columns.len(), kernels.tile.dot_columns(part.rows));
        let passes = part.rows.div_ceil(tile_rows);
        // Tiles take their columns as `spaced` does.
        let mut spacing = part.columns / tile_columns;
        if spacing > 1
            && shares_cache_sets(part.right.stride, spacing)
            && !shares_cache_sets(part.right.stride, spacing - 1)
        {
            spacing -= 1;
        }
        let whole = spacing * tile_columns;
        // Several passes take turns on a tile's columns while those are in cache, and share prefetching the next.
        let ahead_step = CACHE_LINE.div_ceil(passes);
        for depth in runs(part.depth, schedule.blocking.kc) {
            let bytes = depth.len() * kernels.packers.element_bytes;
            let shared_tiles = if passes == 1 { spacing.max(1) } else { LEAST_STREAM.div_ceil(bytes) };
            let is_long_stream = part.right.stride == bytes as isize || bytes >= 8 * LEAST_STREAM;
            let ahead = if passes == 1 && is_long_stream {
                STREAM_AHEAD
            } else {
                part.right.stride.wrapping_mul(LEAST_STREAM.div_ceil(bytes) as isize)
            };
            let spaced = runs(spacing, shared_tiles).map(|tiles| (tiles, spacing, tile_columns));
            let rest = runs(part.columns - whole, tile_columns)
                .map(|run| (whole + run.start..whole + run.start + 1, 1, run.len()));
            for (tiles, spacing, columns) in spaced.chain(rest) {
                for (pass, rows) in strips(part.rows, tile_rows).enumerate() {
                    let dots = DotArgs {
                        left: part.left.at(rows.start, depth.start / kernels.group_len()).start,
                        left_stride: part.left.stride,
                        right: part.right.at(tiles.start, depth.start).start,
                        right_stride: part.right.stride,
                        shifts: part.shifts.wrapping_add(tiles.start).cast(),
                        sums: part.sums.at(rows.start, tiles.start).start,
                        sums_stride: part.sums.stride,
                        sums_step: part.sums.step,
                        depth: depth.len(),
                        tiles: tiles.len(),
                        spacing,
                        columns,
                        scaling: part.scaling.at_depth(depth.start),
                        ahead: ahead.wrapping_add_unsigned(pass * bytes * ahead_step / CACHE_LINE),
                        ahead_step,
                    };
                    // SAFETY: these rows, columns and depth are inside the part, and the route's tier runs here.
                    unsafe { kernels.dots[rows.len() - 1](&dots) };
                }
            }
        }
    }
}

/// Whether streams this many rows apart would crowd into one or two sets of the first-level cache.
fn shares_cache_sets(stride: isize, rows: usize) -> bool {
    stride.unsigned_abs().wrapping_mul(rows).is_multiple_of(2048)
}
