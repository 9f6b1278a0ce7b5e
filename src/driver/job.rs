//! One job: a block of the output, from its first term to its last.

use super::matrix::{Matrix, runs};
use super::{Block, dots, outer, pack, quantized};
use crate::epilogue;
use crate::plan::{Path, Schedule};

/// A thread's scratch, and what it holds from the job before.
pub struct Worker<'a> {
    schedule: &'a Schedule,
    scratch: *mut u8,
    /// The corner, rows and depth of the part of the left operand that is packed.
    packed: (*mut u8, usize, usize),
    /// The corner and rows of the part whose row sums are known.
    summed: (*mut u8, usize),
}

impl<'a> Worker<'a> {
    pub fn new(schedule: &'a Schedule, scratch: *mut u8) -> Self {
        let nowhere = core::ptr::null_mut();
        Self { schedule, scratch, packed: (nowhere, 0, 0), summed: (nowhere, 0) }
    }

    /// # Safety
    /// The matrices are parts of the scheduled operands, with the whole depth and from one to a job's `rows`
    /// and `columns`. The scratch has the scheduled size, and nothing else uses it or this part of the output.
    pub unsafe fn run(&mut self, left: Matrix, right: Matrix, output: Matrix, rows: usize, columns: usize) {
        let Schedule { family, scaling, route, blocking, scratch: map } = self.schedule;
        let depth = route.geometry.depth;
        let sums = if route.stages_sums { self.buffer(map.sums, map.sums_stride) } else { output };
        let quantized = route.quantized().filter(|_| depth > 0);
        if let Some(kernels) = quantized {
            // SAFETY: the sums are staged, and a job's columns are whole tiles.
            unsafe {
                epilogue::scale(sums, rows, columns.next_multiple_of(kernels.tile_columns), family.sum, 0.0)
            };
        } else if route.stages_sums && scaling.beta != 0.0 {
            // SAFETY: the buffer holds a job's sums, and the gate refuses a beta on an uninitialised output.
            unsafe { epilogue::load(output, family.output, sums, rows, columns) };
        }
        if depth == 0 {
            // SAFETY: the sums are writable, and initialised unless beta is 0.
            unsafe { epilogue::scale(sums, rows, columns, family.sum, scaling.beta) };
        }
        for slab in runs(depth, blocking.slab) {
            // SAFETY: the slab is inside the left operand.
            let left = unsafe { self.left_lanes(left.at(0, slab.start), rows, slab.len()) };
            let (right, scaling) =
                (right.at(0, slab.start / route.right_step_len()), scaling.at_depth(slab.start));
            let block = Block { left, right, sums, rows, columns, depth: slab.len(), scaling };
            // SAFETY: the block is as its type requires, since the first slab initialises the sums for the
            // rest. The route has checked that its path can read the right operand and write these sums.
            unsafe {
                let panels = self.scratch.add(map.panels);
                match (quantized, route.path) {
                    (Some(kernels), _) => quantized::multiply(self.schedule, kernels, &block, panels),
                    (None, Path::Dots) => dots::multiply(self.schedule, &block),
                    (None, Path::Streaming) => outer::stream(self.schedule, &block),
                    (None, _) => outer::blocked(self.schedule, &block, panels),
                }
            }
        }
        if quantized.is_some() {
            // SAFETY: the sums and the output are `f32`, and the output is initialised unless beta is 0.
            unsafe { epilogue::blend(sums, output, rows, columns, *scaling) };
        }
        if route.right.offset != 0 && depth > 0 {
            // SAFETY: only kernels for bytes have an offset, so the operand is bytes and the sums are `i32`.
            unsafe { epilogue::remove_offset(sums, columns, self.row_sums(left, rows), route.right.offset) };
        }
        if route.stages_sums {
            // SAFETY: all of the job's sums have been written.
            unsafe { epilogue::store(sums, output, family.output, rows, columns) };
        }
    }

    fn buffer(&self, start: usize, stride: usize) -> Matrix {
        let step = self.schedule.family.sum.bytes() as isize;
        Matrix { start: self.scratch.wrapping_add(start), stride: stride as isize, step }
    }

    /// The left operand as the tiles take it.
    ///
    /// # Safety
    /// `rows` by `depth` elements of `left` are readable, and at most a job's rows by a slab.
    unsafe fn left_lanes(&mut self, left: Matrix, rows: usize, depth: usize) -> Matrix {
        if !self.schedule.route.packs_left {
            return left;
        }
        let packed = self.buffer(0, self.schedule.scratch.left_stride);
        if self.packed != (left.start, rows, depth) {
            self.packed = (left.start, rows, depth);
            // SAFETY: the scratch map has room for a job's rows by a slab, with the padding that packing writes.
            unsafe {
                match self.schedule.route.quantized() {
                    Some(kernels) => quantized::quantize(kernels, left, rows, depth, packed),
                    None => pack::left(&self.schedule.route, left, rows, depth, packed),
                }
            }
        }
        packed
    }

    /// # Safety
    /// `left` is bytes, readable for at most a job's `rows` at the whole depth, and the map has row sums.
    unsafe fn row_sums(&mut self, left: Matrix, rows: usize) -> &[i32] {
        let Schedule { route, scratch: map, .. } = self.schedule;
        let sums = self.scratch.wrapping_add(map.row_sums).cast::<i32>();
        // SAFETY: the buffer is aligned, has an `i32` for each row, and is written before it is lent.
        unsafe {
            if self.summed != (left.start, rows) {
                self.summed = (left.start, rows);
                for row in 0..rows {
                    sums.add(row).write(epilogue::byte_sum(
                        left.at(row, 0),
                        route.geometry.depth,
                        route.left_kind,
                    ));
                }
            }
            core::slice::from_raw_parts(sums, rows)
        }
    }
}
