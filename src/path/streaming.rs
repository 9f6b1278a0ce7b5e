//! `streaming`: outer-product tiles on a right operand that runs along its columns, read in place a few rows at a time.

use super::blocking::{Blocking, even_part, l1_lanes, unit};
use super::cost::{Bid, MAX_STREAMED_ROWS, MULTIPLY, Prices, STRIP};
use super::macro_kernel::{Prefetch, STREAM_AHEAD, stream_ahead, tiles};
use super::request::Request;
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct};
use crate::kernel::STREAMS;
use crate::support::{runs, spaced};
use crate::tier::Caches;

/// More per multiplication when several strips each widen the right operand.
const WIDEN: u64 = 8;

/// Per vector of an output that isn't in cache, which these tiles don't prefetch.
const OUTPUT_MISS: u64 = 240;

pub struct Streaming;

/// Whether the right operand fits the first-level cache, and so can be read in any order.
#[inline(always)]
fn is_small(Route { geometry, right, .. }: &Route, caches: Caches) -> bool {
    geometry.columns.saturating_mul(geometry.depth).saturating_mul(right.packers.element_bytes)
        <= caches.common().l1 / 2
}

impl JobPath for Streaming {
    fn name(&self) -> &'static str {
        "streaming"
    }

    /// Streams should be as long as they can.
    fn most_jobs_each(&self) -> u64 {
        1
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        let (rows, is_small) = (route.geometry.rows, is_small(route, request.caches));
        if !route.reads_in_place(route.geometry.right.stride) || (!is_small && rows > MAX_STREAMED_ROWS) {
            return None;
        }
        let prices = Prices::new(route, request.caches);
        let widening = if rows > route.right.in_place?.mr && !route.right.packers.native { WIDEN } else { 0 };
        let reload = if is_small { 0 } else { prices.costs.reload };
        let passes = if is_small { 1 } else { prices.steps.div_ceil(STREAMS as u64) };
        let is_large =
            prices.rows * prices.columns * route.right.packed.lane_bytes as u64 > request.caches.common().l2 as u64;
        let waiting = if is_large { prices.rows * prices.vectors(prices.columns) * OUTPUT_MISS } else { 0 };
        let loops = prices.outer_products(MULTIPLY + reload + widening) + waiting + passes * prices.strips() * STRIP;
        Some(prices.bid(loops, route.packs_left, route.stages_sums))
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let kernels = route.right.packed;
        let held = 4 * l1_lanes(route, caches) / route.geometry.rows.clamp(1, 2 * kernels.mr);
        let kc = even_part(route.piece, 2 * unit(route, caches), STREAMS);
        Blocking::around(route, caches, kc, even_part(route.geometry.columns, held, kernels.wide_columns[0]))
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, _: *mut u8, part: &Subproduct) {
        let kernels = schedule.route.right.in_place.expect("the bid has required these");
        let panel_stride = (kernels.nr * kernels.lane_bytes) as isize;
        // Short runs end too soon to be worth prefetching along, and the next row's stay in cache until their turn.
        let run_bytes = part.columns * kernels.lane_bytes;
        let is_long_stream = part.right.step == run_bytes as isize || run_bytes >= 8192;
        let is_small = is_small(&schedule.route, schedule.caches);
        let ahead = if is_long_stream { stream_ahead(STREAM_AHEAD) } else { part.right.step };
        let prefetch = if is_small { Prefetch::Small } else { Prefetch::Rows(ahead) };
        for depth in runs(part.depth, schedule.blocking.kc) {
            for (index, steps) in spaced(depth.len(), if is_small { depth.len() } else { STREAMS }).enumerate() {
                let [left, right] = [part.left, part.right]
                    .map(|operand| operand.transposed().at(depth.start, 0).rows(&steps).transposed());
                let scaling = part.scaling.at_depth(depth.start + index);
                // SAFETY: these steps are inside the part, and its panels lie side by side.
                unsafe {
                    tiles(
                        kernels,
                        &Subproduct { left, right, depth: steps.count, scaling, ..*part },
                        panel_stride,
                        prefetch,
                    )
                };
            }
        }
    }
}
