//! `matrix`: many rows of bytes or bf16, on matrix instructions.
//!
//! Those have no masks. So each strip of the left operand is copied into the first-level cache with zeros around it,
//! panels are padded with zeros, and the sums at an edge go through a copy.

use core::ops::Range;

use super::blocked::CACHED;
use super::blocking::{Blocking, even_part, unit};
use super::cost::{Bid, COPY, MULTIPLY, Prices, STORE};
use super::request::{Form, Request};
use super::route::Route;
use super::schedule::{JobPath, Schedule, Subproduct, left_extent};
use super::scratch::{Extent, Needs};
use crate::kernel::{Ahead, OuterArgs, PackArgs};
use crate::operand::{Kind, Matrix, copy};
use crate::pack::{pack, repack};
use crate::simd::LaneGroup;
use crate::support::runs;
use crate::tables::MatrixKernels;
use crate::tier::Caches;

/// The size of a group of elements, and of a sum.
const LANE: usize = 4;

/// The least that a vector of a panel takes to come from the second-level cache, however few rows it meets.
const STREAM: u64 = 96;

/// Per vector made of packed bf16.
const REPACK: u64 = 2 * COPY;

struct OnMatrices;

/// The path and its route on matrix instructions, if that costs less than the bid for a route on vectors.
pub fn undercut(request: &Request<'_>, rival: &Route, bid: u64) -> Option<(&'static dyn JobPath, Route)> {
    let sides =
        request.family.matrices.filter(|_| request.bf16_activations || request.family.kinds.sum == Kind::I32)?;
    let offer = |swapped: bool| {
        let kernels = sides[usize::from(swapped)][request.tier.index()].filter(|kernels| (kernels.is_usable)())?;
        let route = Route::on(request, swapped, Some(kernels));
        let Bid { cost, packs_left, stages_sums } = OnMatrices.bid(request, &route)?;
        Some((cost, Route { packs_left, stages_sums, ..route }))
    };
    let offers = [offer(request.starts_swapped()), request.may_swap().then(|| offer(true)).flatten()];
    let (cost, route) = offers.into_iter().flatten().min_by_key(|offer| offer.0)?;
    // The paths for packed weights have no other rival, so `packed` bids 0, and `blocked`, which widens them first, more.
    let bid = if matches!(request.form, Form::Plain) {
        bid
    } else {
        let prices = Prices::new(rival, request.caches);
        let widening = if bid > 0 { prices.steps * prices.vectors(prices.columns) * REPACK } else { 0 };
        prices.bid(prices.outer_products(MULTIPLY) + widening, rival.packs_left, rival.stages_sums).cost
    };
    (cost < bid).then_some((&OnMatrices, route))
}

fn kernels_of(route: &Route) -> &'static MatrixKernels {
    route.matrix.expect("only `undercut` offers this path")
}

/// Whether the tiles can read the weights where they were packed.
fn reads_packed(route: &Route) -> bool {
    matches!(route.form, Form::Panels(LaneGroup::FourBytes)) && kernels_of(route).zips.is_none()
}

impl JobPath for OnMatrices {
    fn name(&self) -> &'static str {
        "matrix"
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        let (prices, kernels, geometry) = (Prices::new(route, request.caches), route.matrix?, &route.geometry);
        let (lanes, group) = (route.right.packed.lanes as u64, kernels.right.layout.group.elements() as u64);
        let steps = (prices.steps * route.right.group_len() as u64).div_ceil(group).max(1).next_multiple_of(lanes);
        let vectors = prices.vectors(prices.columns.next_multiple_of(kernels.right.layout.lines as u64));
        let rows = prices.rows.next_multiple_of(kernels.band as u64);
        let packing = match route.form {
            Form::Plain => {
                prices.packing(geometry.right.transposed(), &kernels.right)
                    + prices.miss(geometry.columns, &kernels.right).max(CACHED)
            }
            Form::Panels(LaneGroup::Float) => REPACK,
            _ => 0,
        };
        let each_vector = packing + kernels.zips.map_or(0, |_| COPY) + (rows * kernels.multiply_cost).max(STREAM);
        let loops = kernels.fixed_cost + vectors * (steps * each_vector + rows * STORE) + rows * steps / lanes * COPY;
        // A strip is copied anyway, so contiguous rows need no copy before that.
        let lies_ready = route.left.element_bytes == kernels.left.element_bytes
            && geometry.left.step == route.left.element_bytes as isize;
        let packs_left = !lies_ready || request.indexed || route.correction.sums_columns;
        (geometry.depth > 0).then(|| prices.bid(loops, packs_left, route.stages_sums || route.must_stage))
    }

    fn work(&self, route: &Route) -> u64 {
        let kernels = kernels_of(route);
        route.work(kernels.right.layout.group.elements() * (MULTIPLY / kernels.multiply_cost) as usize)
    }

    fn tile(&self, route: &Route) -> [usize; 2] {
        [kernels_of(route).strip_rows(), route.right.packed.nr]
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let (kernels, unit) = (kernels_of(route), unit(route, caches));
        let (layout, strip_rows) = (kernels.right.layout, kernels.strip_rows());
        let steps = (caches.common().l1 / LANE / strip_rows).min(unit);
        let kc = even_part(route.piece, steps * layout.group.elements(), kernels.depth_unit(route.right.packed.lanes));
        let limit = (caches.l2 / 2 / (layout.panel_bytes(kc) / layout.lines)).min(4 * unit);
        let blocking = Blocking::around(route, caches, kc, even_part(route.geometry.columns, limit, layout.lines));
        let is_cut = strip_rows < blocking.mc && blocking.mc < route.geometry.rows;
        Blocking { mc: blocking.mc - if is_cut { blocking.mc % strip_rows } else { 0 }, ..blocking }
    }

    fn needs(&self, route: &Route, &Blocking { mc, slab, kc, nc, .. }: &Blocking) -> Needs {
        let (kernels, layout) = (kernels_of(route), kernels_of(route).right.layout);
        Needs {
            left: left_extent(route, mc, slab),
            panels: Extent {
                rows: if reads_packed(route) { 0 } else { nc / layout.lines },
                bytes: layout.panel_bytes(kc),
            },
            // Each row of the strip follows that row's copy of the sums.
            beside_left: Extent {
                rows: kernels.strip_rows(),
                bytes: layout.step() + kernels.left.layout.panel_bytes(kc),
            },
        }
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, scratch: *mut u8, whole: &Subproduct) {
        let (kernels, Blocking { kc, nc, .. }) = (kernels_of(&schedule.route), schedule.blocking);
        invariant!(whole.scaling.alpha == 1.0 && (whole.scaling.beta == 0.0 || whole.scaling.beta == 1.0));
        let blocks = &mut || {
            for columns in runs(whole.columns, nc) {
                for depth in runs(whole.depth, kc) {
                    let padded = depth.len().next_multiple_of(kernels.depth_unit(schedule.route.right.packed.lanes));
                    let steps = padded / kernels.right.layout.group.elements();
                    let block = Block { schedule, kernels, scratch, whole, columns: columns.clone(), depth, steps };
                    // SAFETY: the block is inside the whole and within the blocking, and this is within `around`.
                    unsafe {
                        let panels = block.panels();
                        runs(whole.rows, kernels.strip_rows()).for_each(|rows| block.add_strip(rows, panels));
                    }
                }
            }
        };
        // SAFETY: the route's tier runs here, and the OS has granted it.
        unsafe { (kernels.around)(blocks) }
    }
}

/// Some columns and depth of a subproduct, within the schedule's blocking.
struct Block<'a> {
    schedule: &'a Schedule<'a>,
    kernels: &'a MatrixKernels,
    scratch: *mut u8,
    whole: &'a Subproduct,
    columns: Range<usize>,
    depth: Range<usize>,
    /// The depth in lanes, padded to whole vectors.
    steps: usize,
}

impl Block<'_> {
    /// The right operand as the tiles read it, with a row of the matrix for each panel.
    ///
    /// # Safety
    /// As for [`JobPath::multiply`].
    unsafe fn panels(&self) -> Matrix {
        let (Schedule { route, scratch: map, .. }, packers) = (self.schedule, &self.kernels.right);
        let (layout, sizes) = (packers.layout, [self.columns.len(), self.depth.len()]);
        let source = self.whole.right.at(self.columns.start, self.depth.start / route.right_step_len());
        let mut from = Matrix { stride: source.stride * layout.lines as isize, ..source };
        if reads_packed(route) {
            return from;
        }
        let count = self.columns.len().div_ceil(layout.lines);
        let panels = map.panels.within(self.scratch, [count, self.steps], layout.step());
        // SAFETY: the map has room for these panels, and those of packed bytes are padded alike.
        unsafe {
            if !matches!(route.form, Form::Panels(LaneGroup::FourBytes)) {
                for (panel, columns) in runs(self.columns.len(), layout.lines).enumerate() {
                    let filled = if columns.len() == layout.lines { sizes[1] / layout.group.elements() } else { 0 };
                    panels.at(panel, filled).start.write_bytes(0, (self.steps - filled) * layout.step());
                }
                match route.form {
                    Form::Plain => pack(packers, source, sizes, panels.start, panels.stride as usize),
                    _ => repack(packers, source, sizes, panels),
                }
                from = panels;
            }
            if let Some([_, zip]) = self.kernels.zips {
                let vectors = layout.lines / route.right.packed.lanes;
                for panel in 0..count {
                    let [from, to] = [from, panels].map(|all| all.at(panel, 0).start);
                    zip(&zipping(from, to, layout.step(), [self.steps, vectors]));
                }
            }
        }
        panels
    }

    /// # Safety
    /// As for [`JobPath::multiply`], within the kernels' `around`. The rows are at most a strip, and the panels are the block's.
    unsafe fn add_strip(&self, rows: Range<usize>, panels: Matrix) {
        let Self { schedule, kernels, whole, steps, .. } = *self;
        let (layout, bands) = (kernels.right.layout, rows.len().div_ceil(kernels.band));
        let (height, nr, tile) = (bands * kernels.band, layout.lines, kernels.tiles[bands - 1]);
        let edge = schedule.scratch.beside_left.within(self.scratch, [height, nr + steps], LANE);
        let (strip, sums) = (edge.at(0, nr), whole.sums.at(rows.start, self.columns.start));
        let source =
            Matrix { step: kernels.left.element_bytes as isize, ..whole.left }.at(rows.start, self.depth.start);
        let args = OuterArgs {
            left: strip.start,
            left_stride: strip.stride,
            left_step: strip.step,
            right: panels.start,
            right_step: layout.step() as isize,
            panel_stride: panels.stride,
            shifts: core::ptr::null(),
            sums: sums.start,
            sums_stride: sums.stride,
            depth: steps,
            columns: if height == rows.len() { self.columns.len() / nr * nr } else { 0 },
            scaling: whole.scaling.at_depth(self.depth.start),
            ahead: Ahead::by(0),
        };
        // SAFETY: the strip and the copy of the sums have whole bands and panels, and only whole tiles go to the sums themselves.
        unsafe {
            (rows.len()..height).for_each(|row| edge.at(row, 0).start.write_bytes(0, (nr + steps) * LANE));
            pack(&kernels.left, source, [rows.len(), self.depth.len()], strip.start, strip.stride as usize);
            if let Some([zip, _]) = kernels.zips {
                let vectors = steps / schedule.route.right.packed.lanes;
                zip(&zipping(strip.start, strip.start, strip.stride as usize, [height, vectors]));
            }
            if args.columns > 0 {
                tile(&args);
            }
            for first in (args.columns..self.columns.len()).step_by(nr) {
                let (own, columns) = (sums.at(0, first), nr.min(self.columns.len() - first));
                if args.scaling.beta != 0.0 {
                    (0..rows.len()).for_each(|row| edge.at(row, columns).start.write_bytes(0, (nr - columns) * LANE));
                    copy(own, edge, rows.len(), columns, LANE);
                }
                let right = panels.at(first / nr, 0).start;
                tile(&OuterArgs { right, sums: edge.start, sums_stride: edge.stride, columns: nr, ..args });
                copy(edge, own, rows.len(), columns, LANE);
            }
        }
    }
}

fn zipping(source: *const u8, target: *mut u8, stride: usize, [rows, columns]: [usize; 2]) -> PackArgs {
    PackArgs { source, source_stride: stride as isize, rows, columns, target, target_stride: stride, panel_stride: 0 }
}
