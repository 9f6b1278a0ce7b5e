//! `packed` for 8-bit floats: a few rows read the weights' panels once, and widen them in registers.

use super::blocking::{Blocking, even_part, l1_lanes};
use super::cost::Bid;
use super::request::Request;
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct};
use crate::kernel::fp8::{FP8_BLOCK_LEN, Fp8TileArgs};
use crate::layer::scale;
use crate::operand::Kind;
use crate::support::strips;
use crate::tier::Caches;

/// With more strips than this, widening once into scratch costs less.
const MAX_STRIPS: usize = 4;

pub struct Fp8Panels;

impl JobPath for Fp8Panels {
    fn name(&self) -> &'static str {
        "packed"
    }

    fn bid(&self, _: &Request<'_>, route: &Route) -> Option<Bid> {
        (route.geometry.rows <= MAX_STRIPS * route.form.fp8().tile_rows).then(|| Bid::free(route))
    }

    /// Threads never cut the rows, since a strip's height affects its rounding.
    fn tile(&self, route: &Route) -> [usize; 2] {
        [route.geometry.rows.max(1), route.form.fp8().panel_columns]
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let (mc, slab) = (route.geometry.rows.max(1), route.piece.max(1).next_multiple_of(FP8_BLOCK_LEN));
        let nc = even_part(route.geometry.columns, l1_lanes(route, caches) / mc, route.form.fp8().panel_columns);
        Blocking { mc, job_columns: nc, slab, kc: slab, nc }
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, _: *mut u8, part: &Subproduct) {
        let (kernels, &Subproduct { left, right, sums, depth, .. }) = (schedule.route.form.fp8(), part);
        invariant!(schedule.route.stages_sums && part.scaling.alpha == 1.0 && part.scaling.beta == 0.0);
        // SAFETY: the sums are staged, and a job's buffer has whole panels of columns.
        unsafe { scale(sums, part.rows, part.columns.next_multiple_of(kernels.panel_columns), Kind::F32, 0.0) };
        for column in (0..part.columns).step_by(kernels.panel_columns) {
            for rows in strips(part.rows, kernels.tile_rows) {
                let tile = Fp8TileArgs {
                    left: left.at(rows.start, 0).start,
                    left_stride: left.stride,
                    panel: right.at(column, 0).start,
                    depth,
                    sums: sums.at(rows.start, column).start,
                    sums_stride: sums.stride,
                };
                // SAFETY: the rows, the panel and the sums are the part's, and the rows are contiguous floats.
                unsafe { kernels.tiles[rows.len() - 1](&tile) };
            }
        }
    }
}
