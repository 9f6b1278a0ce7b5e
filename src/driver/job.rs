//! One job: a block of the output, from its first term to its last.

use core::ops::Range;

use super::{Block, Origins, dots, outer, pack, quantized};
use crate::element::Kind;
use crate::epilogue::{self, Finishing, TOTAL_BYTES, Totals};
use crate::family::FINISH;
use crate::kernel::Scaling;
use crate::matrix::{Matrix, runs};
use crate::plan::{Path, Pick, Schedule};

/// Some rows and columns of the output, and the parts of the operands that make them.
pub struct Job<'a> {
    left: Matrix,
    right: Matrix,
    output: Matrix,
    rows: usize,
    columns: usize,
    /// Its first row and column within the product.
    corner: [usize; 2],
    /// Empty, unless the rows of the left operand and the output lie wherever these say.
    picks: &'a [Pick],
}

impl<'a> Job<'a> {
    /// Job `index` of one batch entry, or of one expert's `picks`.
    pub fn new(schedule: &Schedule<'_>, origins: Origins, picks: &'a [Pick], index: usize) -> Self {
        let (geometry, blocking, across) = (&schedule.route.geometry, &schedule.blocking, schedule.jobs_across());
        let (down, along) = if index < across { (0, index) } else { (index / across, index % across) };
        let (row, column) = (down * blocking.job_rows, along * blocking.job_columns);
        let (rows, columns) =
            (blocking.job_rows.min(geometry.rows - row), blocking.job_columns.min(geometry.columns - column));
        let [left, right, output] = origins.matrices(geometry, schedule.route.swapped);
        let picks = picks.get(row..row + rows).unwrap_or_default();
        Self {
            left: left.at(row, 0),
            right: right.at(column, 0),
            output: output.at(row, column),
            rows,
            columns,
            corner: [row, column],
            picks,
        }
    }

    /// The rows in evenly spaced runs: the first of each and how many, in the left operand and in the output.
    fn runs(&self) -> impl Iterator<Item = (usize, usize, Matrix, Matrix)> {
        let moved = |matrix: Matrix, offset| Matrix { start: matrix.start.wrapping_offset(offset), ..matrix };
        let picked = self
            .picks
            .iter()
            .enumerate()
            .map(move |(row, pick)| (row, 1, moved(self.left, pick.left), moved(self.output, pick.output)));
        self.picks.is_empty().then_some((0, self.rows, self.left, self.output)).into_iter().chain(picked)
    }

    /// The same for jobs that have the same rows of the left operand.
    fn rows_key(&self) -> RowsKey {
        (self.left.start, self.corner[0])
    }
}

type RowsKey = (*mut u8, usize);

/// A thread's scratch, and what it holds from the job before.
pub struct Worker<'a> {
    schedule: &'a Schedule<'a>,
    scratch: *mut u8,
    /// The rows of the left operand that are packed, and the start of their slab.
    packed: Option<(RowsKey, usize)>,
    /// The rows whose sums are known, and the start of their piece.
    summed: Option<(RowsKey, usize)>,
}

impl<'a> Worker<'a> {
    pub fn new(schedule: &'a Schedule<'a>, scratch: *mut u8) -> Self {
        Self { schedule, scratch, packed: None, summed: None }
    }

    /// # Safety
    /// The job is one of the schedule's, on operands as [`run`](super::run) requires. The scratch has the
    /// scheduled size, and nothing else uses it or the job's part of the output.
    pub unsafe fn run(&mut self, job: &Job<'_>) {
        // SAFETY: the contracts agree.
        unsafe { self.sum(job, true) }
    }

    /// Whether the job's results would fit the output, which it leaves alone.
    ///
    /// # Safety
    /// As for [`run`](Self::run), for a schedule whose integers are checked and have this `room`.
    pub unsafe fn fits(&mut self, job: &Job<'_>, room: i64) -> bool {
        let (after, totals) = (&self.schedule.epilogue, self.totals());
        // SAFETY: with room to spare only a beta makes integers checked, and that needs an initialised output. The
        // totals are the job's once it has been summed.
        unsafe {
            let within = |room| {
                job.runs().all(|(_, rows, _, old)| epilogue::within(old, after.output, [rows, job.columns], room))
            };
            if u64::try_from(room).is_ok_and(within) {
                return true;
            }
            self.sum(job, false);
            job.runs().all(|(row, rows, _, old)| {
                let corner = [job.corner[0] + row, job.corner[1]];
                epilogue::results_fit(after, [totals.at(row, 0), old], [rows, job.columns], corner)
            })
        }
    }

    /// Sums every piece of the depth. Unless it `writes` the output, it stops at the totals.
    ///
    /// # Safety
    /// As for [`run`](Self::run). Only a route that has totals can stop there.
    unsafe fn sum(&mut self, job: &Job<'_>, writes: bool) {
        let Schedule { route, scaling, scratch: map, .. } = self.schedule;
        let sums = if route.stages_sums { self.buffer(map.sums, map.sums_stride) } else { job.output };
        let (mut piece, mut scaling) = (0..route.piece, *scaling);
        loop {
            let last = piece.end == route.geometry.depth;
            // SAFETY: the contracts agree, and each step leaves the sums as the next needs them.
            unsafe {
                self.start(job, sums, scaling.beta);
                self.multiply(job, sums, &piece, scaling);
                self.finish(job, sums, &piece, last && writes);
            }
            if last {
                return;
            }
            piece = piece.end..route.geometry.depth.min(piece.end + route.piece);
            scaling.beta = 0.0;
        }
    }

    /// Gives the sums what the kernels will add to.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with `sums` the job's.
    unsafe fn start(&self, job: &Job<'_>, sums: Matrix, beta: f64) {
        let Schedule { epilogue: after, route, .. } = self.schedule;
        if let Some(kernels) = route.quantized() {
            // SAFETY: these sums are staged, and a job's columns are whole tiles.
            return unsafe {
                epilogue::scale(sums, job.rows, job.columns.next_multiple_of(kernels.tile_columns), after.sum, 0.0)
            };
        }
        if route.stages_sums && beta != 0.0 {
            for (row, rows, _, output) in job.runs() {
                // SAFETY: the buffer holds a job's sums, and the gate refuses a beta on an uninitialised output.
                unsafe { epilogue::load(output, after.output, sums.at(row, 0), rows, job.columns) };
            }
        }
        if route.geometry.depth == 0 {
            // SAFETY: the sums are writable, and initialised unless beta is 0.
            unsafe { epilogue::scale(sums, job.rows, job.columns, after.sum, beta) };
        }
    }

    /// # Safety
    /// As for [`start`](Self::start), which has run.
    unsafe fn multiply(&mut self, job: &Job<'_>, sums: Matrix, piece: &Range<usize>, scaling: Scaling) {
        let Schedule { route, blocking, scratch: map, .. } = self.schedule;
        for slab in runs(piece.len(), blocking.slab) {
            let (start, scaling) = (piece.start + slab.start, scaling.at_depth(slab.start));
            let right = job.right.at(0, start / route.right_step_len());
            // SAFETY: the block is as its type requires, since the first slab initialises the sums for the
            // rest. The route has checked that its path can read the right operand and write these sums.
            unsafe {
                let left = self.left_lanes(job, start, slab.len());
                let block = Block {
                    left,
                    right,
                    sums,
                    rows: job.rows + usize::from(route.sums_columns),
                    columns: job.columns,
                    depth: slab.len(),
                    scaling,
                    first_column: job.corner[1],
                };
                let panels = self.scratch.add(map.panels);
                match (route.quantized(), route.path) {
                    (Some(kernels), _) => quantized::multiply(self.schedule, kernels, &block, panels),
                    (None, Path::Dots) => dots::multiply(self.schedule, &block),
                    (None, Path::Streaming) => outer::stream(self.schedule, &block),
                    (None, Path::Packed) => outer::packed(self.schedule, &block),
                    (None, _) => outer::blocked(self.schedule, &block, panels),
                }
            }
        }
    }

    /// # Safety
    /// As for [`start`](Self::start), with all of the piece's sums written.
    unsafe fn finish(&mut self, job: &Job<'_>, sums: Matrix, piece: &Range<usize>, last: bool) {
        let Schedule { tier, epilogue: after, route, .. } = self.schedule;
        // SAFETY: only routes for bytes sum their rows.
        let row_sums = if route.sums_rows { unsafe { self.row_sums(job, piece) } } else { core::ptr::null() };
        let column_sums =
            if route.sums_columns { sums.at(job.rows, 0).start.cast_const().cast() } else { core::ptr::null() };
        for (row, rows, _, output) in job.runs() {
            let totals = self.totals().at(row, 0);
            let finishing = Finishing {
                epilogue: core::ptr::from_ref(after).cast(),
                sums: sums.at(row, 0),
                totals: route.has_totals.then_some(Totals { matrix: totals, first: piece.start == 0, last }),
                old: output,
                rows,
                columns: job.columns,
                corner: [job.corner[0] + row, job.corner[1]],
                depth: piece.len() as i32,
                offsets: route.offsets,
                row_sums: if route.sums_rows { row_sums.wrapping_add(row) } else { row_sums },
                column_sums,
            };
            // SAFETY: these rows are the job's, and the gate has checked the epilogue's values. The route keeps
            // the sums' rows contiguous for it, and a beta needs an initialised output.
            unsafe {
                if route.sums_rows || route.sums_columns || route.has_totals || !after.is_empty() {
                    FINISH[tier.index()](&finishing);
                }
                if route.stages_sums && last {
                    let results = if after.output == Kind::I64 { totals } else { finishing.sums };
                    epilogue::store(results, output, after.output, rows, job.columns);
                }
            }
        }
    }

    fn totals(&self) -> Matrix {
        let map = &self.schedule.scratch;
        Matrix { step: TOTAL_BYTES as isize, ..self.buffer(map.totals, map.totals_stride) }
    }

    fn buffer(&self, start: usize, stride: usize) -> Matrix {
        let step = self.schedule.epilogue.sum.bytes() as isize;
        Matrix { start: self.scratch.wrapping_add(start), stride: stride as isize, step }
    }

    /// A slab of the left operand as the tiles take it.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with the slab one of the schedule's.
    unsafe fn left_lanes(&mut self, job: &Job<'_>, start: usize, depth: usize) -> Matrix {
        let route = &self.schedule.route;
        if !route.packs_left {
            return job.left.at(0, start);
        }
        let (packed, key) = (self.buffer(0, self.schedule.scratch.left_stride), (job.rows_key(), start));
        if self.packed.replace(key) != Some(key) {
            for (row, rows, left, _) in job.runs() {
                // SAFETY: the scratch map has room for a job's rows by a slab, with the padding that packing writes.
                unsafe {
                    match route.quantized() {
                        Some(kernels) => {
                            quantized::quantize(kernels, left.at(0, start), rows, depth, packed.at(row, 0))
                        }
                        None => pack::left(route, left.at(0, start), rows, depth, packed.at(row, 0)),
                    }
                }
            }
            // SAFETY: the rows have just been packed, and the map has room for one more if the route sums columns.
            unsafe { self.adjust(job, packed, depth) };
        }
        packed
    }

    /// Subtracts zero points from packed floats. For integers, adds the route's offset and the row of ones.
    ///
    /// # Safety
    /// `packed` holds the job's rows to this depth.
    unsafe fn adjust(&self, job: &Job<'_>, packed: Matrix, depth: usize) {
        let Schedule { epilogue: after, route, .. } = self.schedule;
        // SAFETY: each step keeps to the packed rows. Only tiers that leave bytes as bytes have offsets.
        unsafe {
            if let Some(zero_points) = after.zero_points[0].as_ref().filter(|_| after.sum != Kind::I32) {
                epilogue::subtract(packed, [job.rows, depth], zero_points, job.corner);
            }
            for row in (0..job.rows).filter(|_| route.offsets[0] != 0) {
                core::slice::from_raw_parts_mut(packed.at(row, 0).start, depth)
                    .iter_mut()
                    .for_each(|byte| *byte ^= 0x80);
            }
            if route.sums_columns {
                static ONES: [u8; 512] = [1; 512];
                let ones = Matrix { start: ONES.as_ptr().cast_mut(), stride: 0, step: 1 };
                for run in runs(depth, ONES.len()) {
                    pack::left(route, ones, 1, run.len(), packed.at(job.rows, run.start / route.right.group));
                }
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), with the left operand bytes and row sums in the scratch map.
    unsafe fn row_sums(&mut self, job: &Job<'_>, piece: &Range<usize>) -> *const i32 {
        let Schedule { route, scratch: map, .. } = self.schedule;
        let sums = self.scratch.wrapping_add(map.row_sums).cast::<i32>();
        // SAFETY: the buffer is aligned and has an `i32` for each row, and the rows are the job's.
        unsafe {
            let key = Some((job.rows_key(), piece.start));
            if core::mem::replace(&mut self.summed, key) != key {
                for (first, rows, left, _) in job.runs() {
                    for row in 0..rows {
                        let sum = epilogue::byte_sum(left.at(row, piece.start), piece.len(), route.left_kind);
                        sums.add(first + row)
                            .write(sum.wrapping_add(route.offsets[0].wrapping_mul(piece.len() as i32)));
                    }
                }
            }
            sums
        }
    }
}
