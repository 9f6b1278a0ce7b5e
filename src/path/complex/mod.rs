//! Complex products, as real ones with two of their three sides doubled.
//!
//! | Path | Doubles | Left operand | Right operand | Sums |
//! |---|---|---|---|---|
//! | `blocked` | columns, depth | as it lies | expanded into panels | as they lie |
//! | `dots` | rows, depth | expanded | as it lies | a row for each part |
//! | `streaming` | rows, columns | a row for each part | as it lies | two rows, to be combined |
//!
//! A doubled side's strides are halved, and it is only ever cut between whole numbers.

mod numbers;
mod tiny;

use self::numbers::{Doubled, expand, store};
pub use self::tiny::tiny;
use super::blocked::Blocked;
use super::blocking::Blocking;
use super::cost::Bid;
use super::dots::Dots;
use super::request::Request;
use super::route::Route;
use super::schedule::{JobPath, Schedule, Slab, Subproduct};
use super::scratch::Needs;
use super::streaming::Streaming;
use crate::kernel::Scaling;
use crate::kernel::expand::ExpandPairsArgs;
use crate::layer::Epilogue;
use crate::operand::{Diagonal, Geometry, Kind, Matrix, Strides, copy};
use crate::pack::pack;
use crate::support::runs;
use crate::tables::ComplexKernels;
use crate::tier::Caches;

pub struct Doubling {
    real: &'static dyn JobPath,
    doubled: Doubled,
}

pub static BLOCKED: Doubling = Doubling { real: &Blocked { pack_right }, doubled: Doubled::ColumnsAndDepth };
pub static DOTS: Doubling = Doubling { real: &Dots, doubled: Doubled::RowsAndDepth };
pub static STREAMING: Doubling = Doubling { real: &Streaming, doubled: Doubled::RowsAndColumns };

/// The cheapest of the paths, either way round.
pub fn cheapest<'a>(request: &Request<'a>, paths: &[&'static Doubling]) -> Schedule<'a> {
    let sides = [false, true].into_iter().filter(|&swapped| !(swapped && request.indexed));
    let offers = sides.flat_map(|swapped| paths.iter().map(move |&path| (path, swapped)));
    let mut best = None::<(&Doubling, Route, u64)>;
    for (path, swapped) in offers {
        if let Some((route, cost)) = path.offer(request, swapped)
            && best.as_ref().is_none_or(|best| cost < best.2)
        {
            best = Some((path, route, cost));
        }
    }
    let (path, route, _) = best.expect("`blocked` reads any operand");
    // Staged sums get their factors as they are stored.
    let scaling = if route.stages_sums { Scaling::PLAIN } else { request.scaling };
    let epilogue = Epilogue { output: request.epilogue.sum, ..request.epilogue };
    Schedule::new(&Request { scaling, epilogue, ..*request }, path, &route)
}

fn kernels(schedule: &Schedule<'_>) -> &'static ComplexKernels {
    schedule.family.complex.expect("only complex products take these paths")
}

impl Doubling {
    /// The real route, and its cost.
    fn offer(&self, request: &Request<'_>, swapped: bool) -> Option<(Route, u64)> {
        let Geometry { rows, columns, depth, left, right, output } =
            if swapped { request.geometry.swapped() } else { request.geometry };
        let ([down, across, along], number) = (self.doubled.factors(), request.family.kinds.output.bytes() as isize);
        let reads_right = match self.doubled {
            Doubled::ColumnsAndDepth => true,
            Doubled::RowsAndDepth => right.step == number,
            Doubled::RowsAndColumns => right.stride == number,
        };
        if !reads_right || (down > 1 && (request.indexed || request.triangle.is_some())) {
            return None;
        }
        let halved = |Strides { stride, step }, by: [usize; 2]| Strides {
            stride: stride >> (by[0] - 1),
            step: step >> (by[1] - 1),
        };
        let geometry = Geometry {
            rows: rows * down,
            columns: columns * across,
            depth: depth * along,
            left: halved(left, [down, along]),
            right: halved(right, [across, along]),
            output: halved(output, [down, across]),
        };
        let real = Request {
            family: request.family.complex?.real,
            geometry: if swapped { geometry.swapped() } else { geometry },
            ..*request
        };
        let (mut route, steps) = (Route::new(&real, swapped), &request.epilogue.complex);
        route.diagonal =
            request.triangle.map(|triangle| Diagonal::new(if swapped { triangle.transposed() } else { triangle }, 2));
        route.packs_left |= down > 1;
        route.stages_sums |= down > 1 || steps.alpha[1] != 0.0 || steps.beta[1] != 0.0;
        route.must_stage = route.stages_sums;
        Some((route, self.bid(&real, &route)?.cost))
    }
}

impl JobPath for Doubling {
    fn name(&self) -> &'static str {
        self.real.name()
    }

    fn most_jobs_each(&self) -> u64 {
        self.real.most_jobs_each()
    }

    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid> {
        self.real.bid(request, route)
    }

    fn tile(&self, route: &Route) -> [usize; 2] {
        self.real.tile(route).map(|size| size.next_multiple_of(2))
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let Blocking { mc, job_columns, slab, kc, nc } = self.real.blocking(route, caches);
        let ([down, across, along], blocks) = (self.doubled.factors(), slab / kc);
        invariant!(job_columns.is_multiple_of(across) && nc.is_multiple_of(across));
        let kc = kc.next_multiple_of(along);
        Blocking { mc: mc.next_multiple_of(down), job_columns, slab: blocks * kc, kc, nc }
    }

    fn needs(&self, route: &Route, blocking: &Blocking) -> Needs {
        let (mut needs, lanes) = (self.real.needs(route, blocking), route.right.packed.lanes);
        // Transposing whole numbers writes whole squares.
        if self.doubled == Doubled::ColumnsAndDepth && route.left_kind == Kind::F32 {
            needs.left.rows = needs.left.rows.next_multiple_of((lanes / 2).max(1));
        }
        needs
    }

    unsafe fn pack_left(&self, schedule: &Schedule<'_>, scratch: *mut u8, slab: &Slab<'_>) -> Matrix {
        let (source, rows, depth) = (slab.left.at(0, slab.steps.start), &slab.rows, slab.steps.len());
        let (sum, [down, _, along]) = (schedule.epilogue.sum, self.doubled.factors());
        let packed = schedule.scratch.left.within(scratch, [rows.end, depth], sum.bytes());
        let source = Matrix { stride: source.stride * down as isize, step: source.step * along as isize, ..source };
        let (target, sizes) = (packed.at(rows.start, 0), [rows.len() / down, depth / along]);
        // SAFETY: these numbers are the caller's, and `needs` has made room for them and for the packers' padding.
        unsafe {
            match kernels(schedule).whole {
                _ if down > 1 => expand(sum, self.doubled, schedule.epilogue.complex.conjugated, source, target, sizes),
                Some(whole) => {
                    pack(&whole.left[schedule.tier.index()], source, sizes, target.start, target.stride as usize)
                }
                None => copy(source, Matrix { step: 2 * target.step, ..target }, sizes[0], sizes[1], 2 * sum.bytes()),
            }
        }
        packed
    }

    unsafe fn store(&self, schedule: &Schedule<'_>, sums: Matrix, output: Matrix, [rows, columns]: [usize; 2]) {
        let [down, across, _] = self.doubled.factors();
        let output = Matrix { stride: output.stride * down as isize, step: output.step * across as isize, ..output };
        // SAFETY: the sizes are whole numbers, and a beta needs an initialised output.
        unsafe {
            store(
                schedule.epilogue.sum,
                self.doubled,
                &schedule.epilogue.complex,
                sums,
                output,
                [rows / down, columns / across],
            )
        }
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, scratch: *mut u8, part: &Subproduct) {
        // SAFETY: the route is the real path's own.
        unsafe { self.real.multiply(schedule, scratch, part) }
    }
}

/// Puts the numbers in every other row of the panels, and expands them there.
unsafe fn pack_right(schedule: &Schedule<'_>, part: &Subproduct, panels: Matrix) {
    let (kernels, tier, layout) = (kernels(schedule), schedule.tier.index(), schedule.route.right.packers.layout);
    let (number, row_bytes, steps) = (2 * layout.group_bytes, layout.step(), part.depth / 2);
    let source = Matrix { stride: 2 * part.right.stride, step: 2 * part.right.step, ..part.right };
    let whole = kernels.whole.map(|whole| whole.right[tier].packers).filter(|packers| packers.run_bytes == row_bytes);
    for (panel, columns) in runs(part.columns / 2, layout.lines / 2).enumerate() {
        let (source, panel) = (source.at(columns.start, 0), panels.at(panel, 0).start);
        // SAFETY: these numbers are inside the part, and the panel has two rows for each step, to whole vectors of depth.
        unsafe {
            if let Some(mut packers) = whole {
                packers.layout.group_bytes *= 2;
                pack(&packers, source, [columns.len(), steps], panel, 0);
            } else {
                let target = Matrix { start: panel, stride: number as isize, step: 2 * row_bytes as isize };
                copy(source, target, columns.len(), steps, number);
            }
            let conjugated = schedule.epilogue.complex.conjugated;
            kernels.expand[tier](&ExpandPairsArgs { panel, row_bytes, steps, columns: columns.len(), conjugated });
        }
    }
}
