//! Runs jobs on one thread: the steps before and after a path's own loops.

use super::job::{Band, Job, LeftKey};
use super::route::Route;
use super::schedule::{Schedule, Slab, Subproduct};
use crate::layer::{CorrectionTerms, FinishArgs, IntegerChecks, ONES, TOTAL_BYTES, Totals, scale, subtract};
use crate::operand::{Kind, Matrix};
use crate::pack::pack;
use crate::simd::MAX_PANEL_COLUMNS;
use crate::support::runs;

/// A thread's scratch, and what it holds from the job before.
pub struct Worker<'a> {
    schedule: &'a Schedule<'a>,
    scratch: *mut u8,
    /// The slab of the left operand that is packed, and where.
    packed: Option<(LeftKey, Matrix)>,
    /// The piece of it whose rows' sums are known.
    summed: Option<LeftKey>,
}

impl<'a> Worker<'a> {
    pub fn new(schedule: &'a Schedule<'a>, scratch: *mut u8) -> Self {
        Self { schedule, scratch, packed: None, summed: None }
    }

    /// Adds the job's range of the depth. Where that ends the product, it writes the output.
    ///
    /// # Safety
    /// The job is one of the schedule's, on operands that are readable and an output that is writable, and this worker
    /// has just run all of its earlier depth. The scratch has the scheduled size, and nothing else uses it or the
    /// job's part of the output.
    pub unsafe fn run(&mut self, job: &Job<'_>) {
        let Route { piece, geometry, .. } = self.schedule.route;
        // SAFETY: the pieces come in order.
        job.pieces(piece).for_each(|piece| unsafe { self.add_piece(&piece, piece.depth.end == geometry.depth) });
    }

    /// Whether the job's results would fit the output, which it leaves alone.
    ///
    /// # Safety
    /// As for [`run`](Self::run), at the whole depth, for a schedule whose integers are checked and have this `room`.
    pub unsafe fn fits(&mut self, job: &Job<'_>, room: i64) -> bool {
        let (epilogue, totals) = (&self.schedule.epilogue, self.totals(job));
        let IntegerChecks { within, results_fit, .. } =
            self.schedule.family.integers.expect("only integers are checked");
        // SAFETY: with room to spare only a beta makes integers checked, and that needs an initialised output. The
        // totals are the job's once it has been summed.
        unsafe {
            let has_room = |room| {
                job.kept_bands()
                    .all(|band| within(band.output, epilogue.output, [band.rows.len(), band.columns.len()], room))
            };
            if u64::try_from(room).is_ok_and(has_room) {
                return true;
            }
            job.pieces(self.schedule.route.piece).for_each(|piece| self.add_piece(&piece, false));
            job.kept_bands().all(|Band { rows, columns, output, .. }| {
                let corner = [job.corner[0] + rows.start, job.corner[1] + columns.start];
                results_fit(
                    epilogue,
                    [totals.at(rows.start, columns.start), output],
                    [rows.len(), columns.len()],
                    corner,
                )
            })
        }
    }

    /// Sums a job of one piece. Unless it `writes` the output, it stops at the totals.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(never)]
    unsafe fn add_piece(&mut self, job: &Job<'_>, writes: bool) {
        invariant!(writes || self.schedule.route.has_totals);
        let sums = if self.schedule.route.stages_sums { self.slot(job, 0) } else { job.in_place()[1] };
        // SAFETY: the sums are the job's.
        unsafe {
            self.sum(job, sums);
            self.finish(job, sums, writes);
        }
    }

    /// A place for a job's staged sums in this worker's scratch.
    pub fn slot(&self, job: &Job<'_>, slot: usize) -> Matrix {
        let Schedule { route, epilogue, scratch: map, .. } = self.schedule;
        let rows = job.rows + usize::from(route.correction.sums_columns);
        map.sums.within(self.scratch, [(slot + 1) * rows, job.columns], epilogue.sum.bytes()).at(slot * rows, 0)
    }

    /// Writes the sums of a job of one piece.
    ///
    /// # Safety
    /// As for [`run`](Self::run), but in any order. `sums` is the job's output or a slot, as the route says, and nothing
    /// else uses it.
    pub unsafe fn sum(&mut self, job: &Job<'_>, sums: Matrix) {
        let Schedule { route, blocking, epilogue, path, family, .. } = self.schedule;
        let (rows, columns) = (job.rows + usize::from(route.correction.sums_columns), job.columns);
        let mut scaling = self.schedule.scaling;
        if job.depth.start > 0 {
            scaling.beta = 0.0;
        }
        // SAFETY: the sums are the job's, and the gate refuses a beta on an uninitialised output. The first slab
        // initialises them for the rest, and the path has accepted the route.
        unsafe {
            let loads = route.stages_sums && scaling.beta != 0.0;
            if loads && job.diagonal.is_some() {
                scale(sums, rows, columns, epilogue.sum, 0.0);
            }
            for Band { rows, columns, output, .. } in
                (loads || job.depth.is_empty()).then(|| job.kept_bands()).into_iter().flatten()
            {
                let sums = sums.at(rows.start, columns.start);
                if loads {
                    (family.convert.load)(output, sums, [rows.len(), columns.len()]);
                }
                if job.depth.is_empty() {
                    scale(sums, rows.len(), columns.len(), epilogue.sum, scaling.beta);
                }
            }
            // The row of ones is wanted in every column.
            let diagonal = job.diagonal.filter(|_| !route.correction.sums_columns);
            let shifts = self.shifts(job);
            for slab in runs(job.depth.len(), blocking.slab) {
                let (start, depth, scaling) = (job.depth.start + slab.start, slab.len(), scaling.at_depth(slab.start));
                let (left, right) = (self.left(job, start, depth), job.right.at(0, start / route.right_step_len()));
                let part = Subproduct {
                    left,
                    right,
                    planes: job.apart.planes,
                    sums,
                    rows,
                    columns,
                    depth,
                    diagonal,
                    scaling,
                    shifts,
                };
                path.multiply(self.schedule, self.scratch, &part);
            }
        }
    }

    /// # Safety
    /// The scratch has the scheduled size.
    unsafe fn shifts(&self, job: &Job<'_>) -> *const f32 {
        let Schedule { route, epilogue, scratch: map, .. } = self.schedule;
        let (Some(zero_points), Some(_)) = (&epilogue.zero_points[1], route.right.shift) else {
            return core::ptr::null();
        };
        let shifts = map.shifts.within(self.scratch, [1, job.columns + MAX_PANEL_COLUMNS], 4).start.cast::<f32>();
        // SAFETY: the buffer is aligned, and has room for these.
        unsafe {
            (0..job.columns)
                .for_each(|column| shifts.add(column).write(-zero_points.of(0, job.corner[1] + column) as f32));
            shifts.add(job.columns).write_bytes(0, MAX_PANEL_COLUMNS);
        }
        shifts
    }

    /// Adds a piece's sums to the totals. After the `last`, it writes the output.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with all of the piece's sums written.
    pub unsafe fn finish(&mut self, job: &Job<'_>, sums: Matrix, last: bool) {
        let Schedule { family, tier, epilogue, route, path, .. } = self.schedule;
        let finishes = route.correction.is_needed() || route.has_totals || !epilogue.is_empty();
        if !finishes && !route.stages_sums {
            return;
        }
        // SAFETY: only routes for bytes sum their rows.
        let row_sums = if route.correction.sums_rows { unsafe { self.row_sums(job) } } else { core::ptr::null() };
        for Band { rows, columns, output, .. } in job.kept_bands() {
            let totals = route.has_totals.then(|| self.totals(job).at(rows.start, columns.start));
            let args = FinishArgs {
                epilogue: core::ptr::from_ref(epilogue).cast(),
                sums: sums.at(rows.start, columns.start),
                totals: totals.map(|matrix| Totals { matrix, first: job.depth.start == 0, last }),
                old: output,
                load: family.convert.load,
                rows: rows.len(),
                columns: columns.len(),
                corner: [job.corner[0] + rows.start, job.corner[1] + columns.start],
                correction: CorrectionTerms {
                    correction: route.correction,
                    depth: job.depth.len() as i32,
                    row_sums: row_sums.wrapping_add(rows.start),
                    column_sums: sums.at(job.rows, columns.start).start.cast(),
                },
            };
            // SAFETY: these rows are the job's, and the gate has checked the epilogue's values. The route keeps
            // the sums' rows contiguous for it, and a beta needs an initialised output.
            unsafe {
                if finishes {
                    family.finish[tier.index()](&args);
                }
                if route.stages_sums && last {
                    let results = totals.filter(|_| epilogue.output == Kind::I64).unwrap_or(args.sums);
                    path.store(self.schedule, results, output, [args.rows, args.columns]);
                }
            }
        }
    }

    fn totals(&self, job: &Job<'_>) -> Matrix {
        self.schedule.scratch.totals.within(self.scratch, [job.rows, job.columns], TOTAL_BYTES)
    }

    /// A slab of the left operand as the kernels want it.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with the slab one of the schedule's.
    unsafe fn left(&mut self, job: &Job<'_>, start: usize, depth: usize) -> Matrix {
        let Schedule { route, epilogue, path, family, .. } = self.schedule;
        if !route.packs_left {
            return job.in_place()[0].at(0, start);
        } else if let Some((_, packed)) = self.packed.filter(|(key, _)| *key == job.left_key(start)) {
            return packed;
        }
        // SAFETY: the rows are the job's, and the map has room for one more if the route sums columns. Among floats,
        // packed rows are `f32`s.
        unsafe {
            let each_band = job.bands().map(|Band { left, rows, .. }| {
                path.pack_left(
                    self.schedule,
                    self.scratch,
                    &Slab { left, rows, steps: start..start + depth, apart: &job.apart },
                )
            });
            let packed = each_band.reduce(|_, packed| packed).expect("a job has rows");
            if let Some(zero_points) = epilogue.zero_points[0].as_ref().filter(|_| epilogue.sum != Kind::I32) {
                subtract(packed, [job.rows, depth], zero_points, job.corner[0]);
            }
            if let Some(round) = family.round.filter(|_| route.rounds_left) {
                round(packed, [job.rows, depth]);
            }
            if let Some(integers) = family.integers {
                (integers.offset_left)(&route.correction, packed, job.rows, depth);
            }
            let ones = Matrix { start: ONES.as_ptr().cast_mut(), stride: 0, step: 1 };
            for run in runs(if route.correction.sums_columns { depth } else { 0 }, ONES.len()) {
                pack(
                    route.left,
                    ones,
                    [1, run.len()],
                    packed.at(job.rows, run.start / route.right.group_len()).start,
                    0,
                );
            }
            self.packed.insert((job.left_key(start), packed)).1
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), with the left operand bytes.
    unsafe fn row_sums(&mut self, job: &Job<'_>) -> *const i32 {
        let Schedule { route, family, scratch: map, .. } = self.schedule;
        let row_sum = family.integers.expect("only integers are corrected").row_sum;
        let (sums, key) =
            (map.row_sums.within(self.scratch, [1, job.rows], 4).start.cast::<i32>(), job.left_key(job.depth.start));
        if self.summed.replace(key) != Some(key) {
            for Band { rows, left, .. } in job.bands() {
                for (from, to) in rows.enumerate() {
                    let row = left.at(from, job.depth.start);
                    // SAFETY: the row is the job's, and the buffer is aligned and has an `i32` for each.
                    unsafe { sums.add(to).write(row_sum(&route.correction, row, job.depth.len(), route.left_kind)) };
                }
            }
        }
        sums
    }
}
