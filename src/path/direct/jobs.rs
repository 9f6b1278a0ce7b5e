//! Larger products, cut into jobs by their shape alone: where a tile starts affects how its sums are rounded.

use super::loops;
use super::method::Choice;
use super::product::{InPlace, turns};
use crate::kernel::Scaling;
use crate::operand::{Geometry, Origins, Strides};
use crate::path::blocking::{Blocking, even_part};
use crate::path::cost::{Bid, Prices};
use crate::path::request::Request;
use crate::path::route::Route;
use crate::path::schedule::{JobPath, Schedule, Subproduct};
use crate::support::CACHE_LINE;
use crate::tables::DirectKernels;
use crate::tier::Caches;

pub struct Direct;

/// The route's product as the kernels will meet it, with no operands.
#[inline(always)]
fn unplaced(kernels: &'static DirectKernels, route: &Route) -> InPlace {
    let mut geometry @ Geometry { rows, columns, depth, .. } = route.geometry;
    if route.must_stage {
        geometry.output = Strides { stride: isize::MAX, step: kernels.lane_bytes as isize };
    }
    InPlace::new(kernels, [rows, columns, depth], Origins::NULL.matrices(&geometry, false), Scaling::PLAIN)
}

impl JobPath for Direct {
    fn name(&self) -> &'static str {
        "direct"
    }

    fn most_jobs_each(&self) -> u64 {
        0
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        let kernels = request.family.direct?[request.tier.index()];
        // The method turns the product as it likes, unless the sums must lie in rows. Jobs follow the output's own.
        let is_turned = route.swapped != turns(&request.geometry, kernels.lane_bytes);
        if request.indexed || route.geometry.depth == 0 || (is_turned && !route.must_stage) {
            return None;
        }
        let choice = Choice::new(&unplaced(kernels, route))?;
        let prices = Prices::new(route, request.caches);
        Some(prices.bid(prices.costs.direct * choice.cost, false, route.must_stage))
    }

    fn work(&self, route: &Route) -> u64 {
        route.work_in_place()
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let (Geometry { rows, columns, .. }, depth) = (route.geometry, route.piece);
        let (lane, cache) = (route.right.packed.lane_bytes, caches.common().l2 / 2);
        let whole = Blocking { mc: rows, job_columns: columns, slab: depth, kc: depth, nc: columns };
        if whole.suits_slots(route) {
            return whole;
        }
        // Threads need several jobs, but each cut shortens the streams, so their number grows slowly.
        let jobs = 1 << ((self.work(route) / 45_000).clamp(1, 1 << 12).ilog2() / 2);
        let mut area = rows.saturating_mul(columns).div_ceil(jobs);
        // Sums that are visited again stay in the second-level cache.
        if route.stages_sums || depth > 16 {
            area = area.min(cache / lane);
        }
        let (mc, nc) = if rows.saturating_mul(columns) <= area {
            (rows, columns)
        } else if depth <= 16 && !route.stages_sums && rows >= 6 * jobs {
            // Writing takes the time, and whole rows make one stream.
            (even_part(rows, rows.div_ceil(jobs), 6), columns)
        } else if rows >= columns {
            // An operand that runs along its lines is read in runs as long as a job.
            let least = if route.geometry.left.step == lane as isize { 48 } else { 384 };
            let nc = even_part(columns, (area / 2 / least).max(256), 64);
            (even_part(rows, area / nc.min(columns), least), nc)
        } else {
            let mc = even_part(rows, (area / 1024).max(48), 12);
            (mc, even_part(columns, area / mc.min(rows), 192))
        };
        // In scratch even a short row takes a cache line.
        let most_rows = if route.stages_sums { rows.min(cache / CACHE_LINE) } else { rows };
        Blocking { mc: mc.min(most_rows), job_columns: nc.min(columns), nc, ..whole }
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, _: *mut u8, part: &Subproduct) {
        let kernels = schedule.family.direct.expect("the bid has required these")[schedule.tier.index()];
        let &Subproduct { left, right, sums, rows, columns, depth, scaling, .. } = part;
        let mut product = InPlace::new(kernels, [rows, columns, depth], [left, right, sums], scaling);
        let choice = Choice::new(&product).expect("a part has the strides of the whole");
        if choice.swaps {
            product.swap();
        }
        let Geometry { rows, columns, .. } = schedule.route.geometry;
        if !schedule.route.stages_sums && rows.saturating_mul(columns) > schedule.caches.l2 / 2 / kernels.lane_bytes {
            product.args.sums_ahead = loops::SUMS_AHEAD;
        }
        // SAFETY: the method is chosen for this part, which is as its type requires.
        unsafe { loops::run(&mut product, choice.method) }
    }
}
