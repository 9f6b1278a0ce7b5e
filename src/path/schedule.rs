//! What a path that runs as jobs must define, and the schedule that follows from it.

use core::ops::Range;

use super::blocking::Blocking;
use super::cost::Bid;
use super::request::Request;
use super::route::{MAX_SLOTS, Route};
use super::scratch::{Extent, Needs, ScratchMap};
use crate::kernel::Scaling;
use crate::layer::Epilogue;
use crate::operand::{Apart, Diagonal, Matrix, Planes};
use crate::pack::pack;
use crate::tables::Family;
use crate::threads::Threads;
use crate::tier::{Caches, Tier};

/// `sums[rows, columns] = alpha · left[rows, depth] · right[columns, depth]ᵀ + beta · sums`.
///
/// Whoever passes one on promises that `left` is as its kernels want it packed; that both operands are readable; that
/// `sums` is writable, and readable unless beta is 0; and that no size is 0.
#[derive(Clone, Copy)]
pub struct Subproduct {
    pub left: Matrix,
    pub right: Matrix,
    pub planes: Option<Planes>,
    pub sums: Matrix,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// The outer-product tiles leave alone what it doesn't keep. Other kernels get sums that are staged.
    pub diagonal: Option<Diagonal>,
    pub scaling: Scaling,
    /// Where the route's kernels shift: minus the zero point of each column, and then a panel's width of any floats.
    pub shifts: *const f32,
}

/// Some rows of a job's left operand, over a range of the depth.
pub struct Slab<'a> {
    /// At the first of them, and at depth 0.
    pub left: Matrix,
    /// Their places within the job.
    pub rows: Range<usize>,
    pub steps: Range<usize>,
    pub apart: &'a Apart,
}

/// A way to multiply through jobs. It owns its cost, its blocking, its scratch and its loops.
pub trait JobPath: Sync {
    fn name(&self) -> &'static str;

    /// Many jobs for each thread even out uneven cores. At 0 the blocking stays as it is.
    fn most_jobs_each(&self) -> u64 {
        16
    }

    /// `None` if it can't run that route. One that should take whatever it can costs 0.
    fn bid(&self, request: &Request<'_>, route: &Route) -> Option<Bid>;

    /// About how many multiplications of vectors the route is worth.
    fn work(&self, route: &Route) -> u64 {
        route.work(route.right.group_len())
    }

    /// Rows and columns that suit the kernels. Packed weights can only be split at multiples of these columns.
    fn tile(&self, route: &Route) -> [usize; 2] {
        let kernels = route.right.packed;
        [kernels.mr, kernels.wide_columns[route.geometry.rows.clamp(1, kernels.mr) - 1]]
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking;

    fn needs(&self, route: &Route, blocking: &Blocking) -> Needs {
        Needs { left: left_extent(route, blocking.mc, blocking.slab), ..Needs::default() }
    }

    /// Packs a slab, and returns all of the job's packed rows.
    ///
    /// # Safety
    /// The elements are readable, the sizes are within the schedule's blocking, and the scratch has its size.
    unsafe fn pack_left(&self, schedule: &Schedule<'_>, scratch: *mut u8, slab: &Slab<'_>) -> Matrix {
        let (source, rows, depth) = (slab.left.at(0, slab.steps.start), &slab.rows, slab.steps.len());
        let (route, layout) = (&schedule.route, schedule.route.left.layout);
        let packed = schedule.scratch.left.within(scratch, [rows.end, layout.panel_bytes(depth)], 1);
        // SAFETY: `left_extent` has made room for the rows, with the padding that packing writes.
        unsafe {
            pack(route.left, source, [rows.len(), depth], packed.at(rows.start, 0).start, packed.stride as usize)
        };
        Matrix { step: layout.step() as isize, ..packed }
    }

    /// Writes that many rows and columns of finished sums from scratch to the output.
    ///
    /// # Safety
    /// As for a [`Move`](crate::layer::Move).
    unsafe fn store(&self, schedule: &Schedule<'_>, sums: Matrix, output: Matrix, sizes: [usize; 2]) {
        // SAFETY: the contracts agree.
        unsafe { (schedule.family.convert.store)(sums, output, sizes) }
    }

    /// # Safety
    /// The subproduct is one slab of one of the schedule's jobs, and the scratch has the scheduled size.
    unsafe fn multiply(&self, schedule: &Schedule<'_>, scratch: *mut u8, part: &Subproduct);
}

#[inline]
pub fn left_extent(route: &Route, rows: usize, depth: usize) -> Extent {
    Extent { rows: route.packed_left_rows(rows), bytes: route.left.layout.panel_bytes(depth) }
}

/// A product cut into jobs.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub path: &'static dyn JobPath,
    pub family: &'static Family,
    pub tier: Tier,
    pub caches: Caches,
    /// What the kernels apply. The epilogue may have the rest.
    pub scaling: Scaling,
    pub epilogue: Epilogue<'a>,
    pub route: Route,
    pub blocking: Blocking,
    pub scratch: ScratchMap,
    pub threads: Threads<'a>,
    /// The pieces of depth that threads sum at a time, if they share those of a single job, and 1 otherwise.
    pub slots: usize,
    /// About how many multiplications of vectors an entry is worth, if threads were asked for.
    pub work: u64,
}

impl<'a> Schedule<'a> {
    /// For a route that the path has bid for.
    #[inline(always)]
    pub fn new(request: &Request<'a>, path: &'static dyn JobPath, route: &Route) -> Self {
        let &Request { family, tier, caches, entries, mut scaling, mut epilogue, mut threads, .. } = request;
        let (mut blocking, mut slots, mut work) = (path.blocking(route, caches), 1, 0);
        if threads.count > 1 {
            work = path.work(route);
            let all = work.saturating_mul(entries as u64);
            threads = threads.for_work(all);
            let is_single = threads.count > 1 && entries == 1 && !request.indexed && blocking.suits_slots(route);
            let pieces = if is_single { route.geometry.depth.div_ceil(route.piece).min(MAX_SLOTS) } else { 1 };
            let ([mr, nr], most_jobs) = (path.tile(route), path.most_jobs_each());
            let tiles = || route.geometry.rows.div_ceil(mr) * route.geometry.columns.div_ceil(nr);
            // Cutting the output is for when that occupies more threads.
            if is_single && (most_jobs == 0 || pieces >= threads.count.min(tiles())) {
                slots = pieces;
            } else if threads.count > 1 && most_jobs > 0 {
                // Each job should still be long.
                let each = (all / threads.count as u64 / 200_000).clamp(1, most_jobs) as usize;
                // A triangle's jobs are uneven.
                let each = if route.diagonal.is_some() { each.max(4) } else { each };
                blocking.share(&route.geometry, [mr, nr], entries, threads.count, each);
            }
        }
        if route.swapped {
            epilogue.transpose();
        }
        if request.scales_late() || route.correction.sums_columns {
            (epilogue.scaling, scaling) = (Some(scaling), Scaling::PLAIN);
        }
        let scratch = ScratchMap::new(route, &blocking, path.needs(route, &blocking), slots);
        Self { path, family, tier, caches, scaling, epilogue, route: *route, blocking, scratch, threads, slots, work }
    }

    /// With the values of these entries of `a` and `b`.
    #[inline(never)]
    pub fn for_entries(&self, [a, b]: [usize; 2]) -> Self {
        let mut own = *self;
        own.epilogue.select(if self.route.swapped { [b, a] } else { [a, b] });
        own
    }

    /// Jobs across the columns.
    #[inline]
    pub fn jobs_across(&self) -> usize {
        parts(self.route.geometry.columns, self.blocking.job_columns)
    }

    #[inline]
    pub fn jobs(&self) -> usize {
        parts(self.route.geometry.rows, self.blocking.mc) * self.jobs_across()
    }
}

/// The parts of `size` in a `total` that is not 0. A small product has one, and no time to divide.
#[inline]
fn parts(total: usize, size: usize) -> usize {
    if total <= size { 1 } else { total.div_ceil(size) }
}
