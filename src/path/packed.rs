//! `packed`: reads the right operand from panels that were packed beforehand.

use super::blocking::{Blocking, even_part, unit};
use super::cost::Bid;
use super::macro_kernel::{Prefetch, tiles};
use super::request::{Form, Request};
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct};
use crate::support::{runs, strips};
use crate::tables::OuterKernels;
use crate::tier::{Caches, streams_unaided};

/// Packed floats take one depth block on every tier and at every batch size, and so give the same bits.
const KC_BYTES: usize = 4096;

pub struct Prepacked;

impl JobPath for Prepacked {
    fn name(&self) -> &'static str {
        "packed"
    }

    fn bid(&self, _: &Request<'_>, route @ Route { form, right, geometry, .. }: &Route) -> Option<Bid> {
        let has_its_group = matches!(form, Form::Panels(group) if *group == right.packers.layout.group);
        // Narrow floats are widened as they are read, which only one strip repays.
        let suits = |kernels: &OuterKernels| right.packers.native || geometry.rows <= kernels.mr;
        (has_its_group && right.in_place.is_none_or(suits)).then(|| Bid::free(route))
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let (kernels, group) = (route.right.packed, route.right.group_len());
        let kc = even_part(route.piece, KC_BYTES / kernels.lane_bytes * group, 64);
        let limit = (caches.l2 / 2 / (kc / group * kernels.lane_bytes)).min(4 * unit(route, caches));
        Blocking::around(route, caches, kc, even_part(route.geometry.columns, limit, kernels.wide_columns[0]))
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, _: *mut u8, whole: &Subproduct) {
        let (right, blocking) = (schedule.route.right, &schedule.blocking);
        let kernels = right.in_place.unwrap_or(right.packed);
        let panel_stride = whole.right.stride * kernels.nr as isize;
        // With few rows, memory must deliver the weights as fast as they are used, a tile's width at a time.
        let few_rows = whole.rows <= blocking.nc.max(8 * kernels.mr);
        let last_strip = strips(whole.rows, kernels.mr).last().map_or(1, |rows| rows.len());
        let width = if few_rows { kernels.wide_columns[last_strip - 1] } else { blocking.nc };
        let side_by_side = whole.rows <= kernels.mr && (width >= 8 * kernels.lanes || streams_unaided());
        for columns in runs(whole.columns, width) {
            for depth in runs(whole.depth, blocking.kc) {
                let start = whole.right.at(columns.start, depth.start / right.group_len());
                let (column, step) =
                    if depth.end < whole.depth { (columns.start, depth.end) } else { (columns.end, 0) };
                let next = whole.right.at(column, step / right.group_len());
                let prefetch = if side_by_side {
                    Prefetch::Panels
                } else if few_rows {
                    Prefetch::Fetched(next.start.addr().wrapping_sub(start.start.addr()) as isize)
                } else {
                    Prefetch::Cached
                };
                // SAFETY: the part is inside the whole, and starts at a panel.
                unsafe {
                    tiles(kernels, &whole.part(&columns, &depth, right.group_len(), start), panel_stride, prefetch)
                };
            }
        }
    }
}
