//! `blocked`: packs the right operand into panels in the second-level cache. It can read any operand.

use super::blocking::{Blocking, even_part, unit};
use super::cost::{Bid, MULTIPLY, Prices, STRIP};
use super::macro_kernel::{Prefetch, tiles};
use super::packed::Prepacked;
use super::request::{Form, Request};
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct, left_extent};
use super::scratch::{Extent, Needs};
use crate::kernel::BytePanelArgs;
use crate::operand::{Kind, Matrix};
use crate::pack::{pack, repack};
use crate::simd::LaneGroup;
use crate::support::runs;
use crate::tables::OuterKernels;
use crate::tier::Caches;

/// More for a multiplication in a tile narrower than a panel, which doesn't prefetch, when the left operand isn't in cache.
const EDGE: u64 = 6;

/// The wait for a vector of a right operand that is in the second-level cache.
pub const CACHED: u64 = 64;

pub struct Blocked {
    /// Turns the right operand into panels, a row of the matrix for each. The contract is that of [`pack`], with the
    /// operand at a panel's first column and a whole step of depth.
    pub pack_right: unsafe fn(&Schedule<'_>, &Subproduct, Matrix),
}

impl Blocked {
    pub const PACKING: Self = Self { pack_right: pack_elements };
}

impl JobPath for Blocked {
    fn name(&self) -> &'static str {
        "blocked"
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        let (prices, geometry, packers) = (Prices::new(route, request.caches), &route.geometry, &route.right.packers);
        let packing =
            prices.packing(geometry.right.transposed(), packers) + prices.miss(geometry.columns, packers).max(CACHED);
        let edge = if prices.miss(geometry.rows, route.left) > 0 { EDGE } else { EDGE / 2 };
        let each_step = prices.vectors(prices.columns) * packing + prices.rows * prices.edge_vectors() * edge;
        // Transposing takes whole squares, and a last one that isn't full takes longer.
        let (lanes, transposes) = (route.right.packed.lanes as u64, !route.reads_in_place(geometry.right.stride));
        let steps = prices.steps + if transposes && prices.steps & (lanes - 1) != 0 { 2 * lanes } else { 0 };
        let loops = prices.outer_products(MULTIPLY) + steps * each_step + prices.strips() * STRIP;
        Some(prices.bid(loops, route.packs_left, route.stages_sums))
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        if matches!(route.form, Form::Panels(_)) {
            return Prepacked.blocking(route, caches);
        }
        let (&OuterKernels { lane_bytes, lanes, nr, .. }, group) = (route.right.packed, route.right.group_len());
        let (columns, unit, room) = (route.geometry.columns, unit(route, caches), caches.common().l2 / 2 / lane_bytes);
        // A narrow operand spends the room on depth, which lengthens the left operand's streams.
        let steps = (room / columns.clamp(1, room).next_multiple_of(nr)).clamp(2 * unit, 8 * unit);
        let kc = even_part(route.piece, steps * group, (lanes * group).max(route.right_step_len()));
        let limit = (caches.l2 / 2 / (kc / group * lane_bytes)).min(4 * unit);
        Blocking::around(route, caches, kc, even_part(columns, limit, nr))
    }

    fn needs(&self, route: &Route, blocking: &Blocking) -> Needs {
        let layout = route.right.packers.layout;
        let panels = Extent { rows: blocking.nc / layout.lines, bytes: layout.panel_bytes(blocking.kc) };
        Needs { left: left_extent(route, blocking.mc, blocking.slab), panels, ..Needs::default() }
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, scratch: *mut u8, whole: &Subproduct) {
        let Schedule { route, blocking, .. } = schedule;
        let (kernels, layout) = (route.right.packed, route.right.packers.layout);
        // Sums in scratch have room for the panels' padding, which lets the fastest tile do more of the work.
        let pads = route.stages_sums && schedule.scaling.beta == 0.0;
        let wanted =
            whole.diagonal.map_or(0..whole.columns, |diagonal| diagonal.kept_by(whole.rows, whole.columns)[0].clone());
        for columns in runs(wanted.end, blocking.nc).filter(|columns| columns.end > wanted.start) {
            for depth in runs(whole.depth, blocking.kc) {
                let used = [columns.len().div_ceil(layout.lines), layout.panel_bytes(depth.len())];
                let panels = schedule.scratch.panels.within(scratch, used, 1);
                let source = whole.right.at(columns.start, depth.start / route.right_step_len());
                let packed = Matrix { stride: layout.group_bytes as isize, step: layout.step() as isize, ..panels };
                let part = whole.part(&columns, &depth, layout.group.elements(), packed);
                // SAFETY: the part is inside the whole, and the map has room for its panels and for staged sums as wide.
                unsafe {
                    (self.pack_right)(schedule, &Subproduct { right: source, depth: depth.len(), ..part }, panels);
                    let columns = if pads { pad(kernels, &part, panels.stride as usize) } else { part.columns };
                    tiles(kernels, &Subproduct { columns, ..part }, panels.stride, Prefetch::Cached);
                }
            }
        }
    }
}

unsafe fn pack_elements(Schedule { route, .. }: &Schedule<'_>, part: &Subproduct, panels: Matrix) {
    let (&Subproduct { right: source, columns, depth, .. }, packers) = (part, &route.right.packers);
    let each_panel = runs(columns, packers.layout.lines).enumerate().map(|(panel, run)| {
        let args = BytePanelArgs {
            floats: panels.at(panel, 0).start,
            steps: depth,
            shifts: route.right.shift.map_or(core::ptr::null(), |_| part.shifts.wrapping_add(run.start).cast()),
            vectors: run.len().div_ceil(route.right.packed.lanes),
            groups: source.at(run.start, 0).start,
            signed: route.right_kind == Kind::I8,
        };
        (run, args)
    });
    // SAFETY: the contracts agree. A packed panel is whole, and holds its columns side by side.
    unsafe {
        match route.form {
            Form::Plain => {
                pack(packers, source, [columns, depth], panels.start, panels.stride as usize);
                if let Some(shift) = route.right.shift {
                    each_panel.for_each(|(_, args)| shift(&args));
                }
            }
            Form::Blocks { .. } | Form::Fp8(_) => unreachable!("encoded weights have packers of their own"),
            Form::Panels(LaneGroup::Float) => repack(packers, source, [columns, depth], panels),
            Form::Panels(_) => {
                let ungroup = route.right.ungroup.expect("only floats need packed bytes in another layout");
                each_panel.for_each(|(_, args)| ungroup(&BytePanelArgs { steps: depth.next_multiple_of(4), ..args }));
            }
        }
    }
}

/// Returns the columns with their padding: whole vectors, or a whole panel if it takes one vector of zeros and
/// saves two edges.
///
/// # Safety
/// The part's right operand is writable panels.
unsafe fn pad(kernels: &OuterKernels, part: &Subproduct, panel_stride: usize) -> usize {
    let columns = part.columns.next_multiple_of(kernels.lanes);
    let (panel, within) = (columns / kernels.nr, columns % kernels.nr);
    if within + kernels.lanes < kernels.nr || within <= 2 * kernels.lanes {
        return columns;
    }
    for step in 0..part.depth {
        // SAFETY: this is the last vector of a row of the last panel.
        unsafe {
            part.right
                .at(within, step)
                .start
                .add(panel * panel_stride)
                .write_bytes(0, kernels.lanes * kernels.lane_bytes)
        };
    }
    columns + kernels.lanes
}
