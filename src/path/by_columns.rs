//! `streaming`, for bytes: a right operand that runs along its columns is read in place, a few steps at a time.

use super::blocking::{Blocking, even_part};
use super::cost::{Bid, MULTIPLY, Prices};
use super::request::Request;
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct};
use crate::kernel::{ByColumnsArgs, MAX_BY_COLUMNS_SUMS};
use crate::support::{CACHE_LINE, runs};
use crate::tier::Caches;

/// Each row trades the right operand's words again, so more of them repay packing it.
const MAX_ROWS: usize = 8;

pub struct ByColumns;

impl JobPath for ByColumns {
    fn name(&self) -> &'static str {
        "streaming"
    }

    /// Streams should be as long as they can.
    fn most_jobs_each(&self) -> u64 {
        1
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        route.right.by_columns.filter(|_| route.geometry.right.stride == 1 && route.geometry.rows <= MAX_ROWS)?;
        let prices = Prices::new(route, request.caches);
        let each_step = 2 * MULTIPLY * (4 * prices.vectors(prices.columns.div_ceil(4)) + 2);
        let loops = prices.rows * (prices.steps * each_step + MULTIPLY * prices.columns);
        Some(prices.bid(loops, route.packs_left, route.stages_sums || route.must_stage))
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let rows = route.geometry.rows.max(1) + usize::from(route.correction.sums_columns);
        let nc = even_part(route.geometry.columns, MAX_BY_COLUMNS_SUMS / rows, CACHE_LINE);
        Blocking::around(route, caches, even_part(route.piece, caches.common().l1, CACHE_LINE), nc)
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, _: *mut u8, part: &Subproduct) {
        let kernel = schedule.route.right.by_columns.expect("the bid has required it");
        for columns in runs(part.columns, schedule.blocking.nc) {
            let args = ByColumnsArgs {
                left: part.left.start,
                left_stride: part.left.stride,
                right: part.right.at(columns.start, 0).start,
                right_step: part.right.step,
                sums: part.sums.at(0, columns.start).start,
                sums_stride: part.sums.stride,
                rows: part.rows,
                columns: columns.len(),
                depth: part.depth,
                adds: part.scaling.beta != 0.0,
                ahead: part.right.step.wrapping_mul(8),
            };
            // SAFETY: these columns are inside the part, and the blocking keeps their sums within the kernel's limit.
            unsafe { kernel(&args) };
        }
    }
}
