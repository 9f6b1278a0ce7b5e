//! One job: a block of the output, from its first term to its last.

use super::matrix::{Matrix, runs};
use super::{Block, Origins, dots, outer, pack, quantized};
use crate::epilogue;
use crate::plan::{Path, Pick, Schedule};

/// Some rows and columns of the output, and the parts of the operands that make them.
pub struct Job<'a> {
    left: Matrix,
    right: Matrix,
    output: Matrix,
    rows: usize,
    columns: usize,
    /// Empty, unless the rows of the left operand and the output lie wherever these say.
    picks: &'a [Pick],
}

impl<'a> Job<'a> {
    /// Job `index` of one batch entry, or of one expert's `picks`.
    pub fn new(schedule: &Schedule, origins: Origins, picks: &'a [Pick], index: usize) -> Self {
        let (geometry, blocking, across) =
            (&schedule.route.geometry, &schedule.blocking, schedule.jobs_across());
        let (row, column) = (index / across * blocking.job_rows, index % across * blocking.job_columns);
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
            picks,
        }
    }

    /// The rows in evenly spaced runs: the first of each and how many, in the left operand and in the output.
    fn runs(&self) -> impl Iterator<Item = (usize, usize, Matrix, Matrix)> {
        let moved = |matrix: Matrix, offset| Matrix { start: matrix.start.wrapping_offset(offset), ..matrix };
        let picked =
            self.picks.iter().enumerate().map(move |(row, pick)| {
                (row, 1, moved(self.left, pick.left), moved(self.output, pick.output))
            });
        self.picks.is_empty().then_some((0, self.rows, self.left, self.output)).into_iter().chain(picked)
    }

    /// The same for jobs that have the same rows of the left operand.
    fn rows_key(&self) -> RowsKey {
        (self.left.start, self.picks.as_ptr(), self.rows)
    }
}

type RowsKey = (*mut u8, *const Pick, usize);

/// A thread's scratch, and what it holds from the job before.
pub struct Worker<'a> {
    schedule: &'a Schedule,
    scratch: *mut u8,
    /// The rows of the left operand that are packed, and the start of their slab.
    packed: Option<(RowsKey, usize)>,
    /// The rows whose sums are known.
    summed: Option<RowsKey>,
}

impl<'a> Worker<'a> {
    pub fn new(schedule: &'a Schedule, scratch: *mut u8) -> Self {
        Self { schedule, scratch, packed: None, summed: None }
    }

    /// # Safety
    /// The job is one of the schedule's, on operands as [`run`](super::run) requires. The scratch has the
    /// scheduled size, and nothing else uses it or the job's part of the output.
    pub unsafe fn run(&mut self, job: &Job<'_>) {
        let Schedule { route, scratch: map, .. } = self.schedule;
        let sums = if route.stages_sums { self.buffer(map.sums, map.sums_stride) } else { job.output };
        // SAFETY: the contracts agree, and each step leaves the sums as the next needs them.
        unsafe {
            self.start(job, sums);
            self.multiply(job, sums);
            self.finish(job, sums);
        }
    }

    /// Gives the sums what the kernels will add to.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with `sums` the job's.
    unsafe fn start(&self, job: &Job<'_>, sums: Matrix) {
        let Schedule { family, scaling, route, .. } = self.schedule;
        if let Some(kernels) = route.quantized() {
            // SAFETY: these sums are staged, and a job's columns are whole tiles.
            return unsafe {
                epilogue::scale(
                    sums,
                    job.rows,
                    job.columns.next_multiple_of(kernels.tile_columns),
                    family.sum,
                    0.0,
                )
            };
        }
        if route.stages_sums && scaling.beta != 0.0 {
            for (row, rows, _, output) in job.runs() {
                // SAFETY: the buffer holds a job's sums, and the gate refuses a beta on an uninitialised output.
                unsafe { epilogue::load(output, family.output, sums.at(row, 0), rows, job.columns) };
            }
        }
        if route.geometry.depth == 0 {
            // SAFETY: the sums are writable, and initialised unless beta is 0.
            unsafe { epilogue::scale(sums, job.rows, job.columns, family.sum, scaling.beta) };
        }
    }

    /// # Safety
    /// As for [`start`](Self::start), which has run.
    unsafe fn multiply(&mut self, job: &Job<'_>, sums: Matrix) {
        let Schedule { scaling, route, blocking, scratch: map, .. } = self.schedule;
        for slab in runs(route.geometry.depth, blocking.slab) {
            let (right, scaling) =
                (job.right.at(0, slab.start / route.right_step_len()), scaling.at_depth(slab.start));
            // SAFETY: the block is as its type requires, since the first slab initialises the sums for the
            // rest. The route has checked that its path can read the right operand and write these sums.
            unsafe {
                let left = self.left_lanes(job, slab.start, slab.len());
                let block = Block {
                    left,
                    right,
                    sums,
                    rows: job.rows,
                    columns: job.columns,
                    depth: slab.len(),
                    scaling,
                };
                let panels = self.scratch.add(map.panels);
                match (route.quantized(), route.path) {
                    (Some(kernels), _) => quantized::multiply(self.schedule, kernels, &block, panels),
                    (None, Path::Dots) => dots::multiply(self.schedule, &block),
                    (None, Path::Streaming) => outer::stream(self.schedule, &block),
                    (None, _) => outer::blocked(self.schedule, &block, panels),
                }
            }
        }
    }

    /// # Safety
    /// As for [`start`](Self::start), with all of the sums written.
    unsafe fn finish(&mut self, job: &Job<'_>, sums: Matrix) {
        let Schedule { family, scaling, route, .. } = self.schedule;
        if route.right.offset != 0 {
            // SAFETY: only kernels for bytes have an offset, so the operand is bytes and the sums are `i32`.
            unsafe { epilogue::remove_offset(sums, job.columns, self.row_sums(job), route.right.offset) };
        }
        for (row, rows, _, output) in job.runs().filter(|_| route.stages_sums) {
            // SAFETY: these rows are the job's. Block formats give `f32`, and a beta needs an initialised output.
            unsafe {
                if route.quantized().is_some() {
                    let alpha = if route.geometry.depth == 0 { 1.0 } else { scaling.alpha };
                    epilogue::blend(
                        sums.at(row, 0),
                        output,
                        rows,
                        job.columns,
                        crate::kernel::Scaling { alpha, ..*scaling },
                    );
                }
                epilogue::store(sums.at(row, 0), output, family.output, rows, job.columns);
            }
        }
    }

    fn buffer(&self, start: usize, stride: usize) -> Matrix {
        let step = self.schedule.family.sum.bytes() as isize;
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
        }
        packed
    }

    /// # Safety
    /// As for [`run`](Self::run), with the left operand bytes and row sums in the scratch map.
    unsafe fn row_sums(&mut self, job: &Job<'_>) -> &[i32] {
        let Schedule { route, scratch: map, .. } = self.schedule;
        let sums = self.scratch.wrapping_add(map.row_sums).cast::<i32>();
        // SAFETY: the buffer is aligned, has an `i32` for each row, and is written before it is lent.
        unsafe {
            if self.summed.replace(job.rows_key()) != Some(job.rows_key()) {
                for (first, rows, left, _) in job.runs() {
                    for row in 0..rows {
                        sums.add(first + row).write(epilogue::byte_sum(
                            left.at(row, 0),
                            route.geometry.depth,
                            route.left_kind,
                        ));
                    }
                }
            }
            core::slice::from_raw_parts(sums, job.rows)
        }
    }
}
