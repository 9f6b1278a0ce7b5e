//! The loops around the kernels. They work in bytes, so one copy serves every type and tier.

mod dots;
mod job;
pub mod matrix;
mod outer;
mod pack;
mod quantized;

use job::Worker;
use matrix::{Matrix, runs};

use crate::Error;
use crate::kernel::Scaling;
use crate::plan::Schedule;
use crate::workspace::with_scratch;

/// How many bytes beyond its loads a kernel prefetches along one long stream.
const AHEAD: isize = 320;

/// `sums[rows, columns] = alpha · left[rows, depth] · right[columns, depth]ᵀ + beta · sums`.
///
/// Whoever passes one on promises that `left` is in the tiles' own lanes, with its step one lane; that both
/// operands are readable; that `sums` is writable, and readable unless beta is 0; and that no size is 0.
#[derive(Clone, Copy)]
struct Block {
    left: Matrix,
    right: Matrix,
    sums: Matrix,
    rows: usize,
    columns: usize,
    depth: usize,
    scaling: Scaling,
}

/// Runs a product.
///
/// # Safety
/// The pointers are element 0 of operands with the layouts and types that `schedule` was made for. `a` and `b`
/// are readable, and `c` is writable and overlaps neither.
pub unsafe fn run(schedule: &Schedule, a: *const u8, b: *const u8, c: *mut u8) -> Result<(), Error> {
    let (geometry, blocking) = (&schedule.route.geometry, &schedule.blocking);
    if geometry.rows == 0 || geometry.columns == 0 {
        return Ok(());
    }
    let (left, right) = if schedule.route.swapped { (b, a) } else { (a, b) };
    let (left, right) = (Matrix::new(left, geometry.left), Matrix::new(right, geometry.right));
    let output = Matrix::new(c, geometry.output);
    with_scratch(schedule.scratch.total, |scratch| {
        let mut worker = Worker::new(schedule, scratch);
        for rows in runs(geometry.rows, blocking.job_rows) {
            for columns in runs(geometry.columns, blocking.job_columns) {
                let (left, right) = (left.at(rows.start, 0), right.at(columns.start, 0));
                let output = output.at(rows.start, columns.start);
                // SAFETY: the job lies within the caller's operands, and the scratch has the planned size.
                unsafe { worker.run(left, right, output, rows.len(), columns.len()) };
            }
        }
    })
}
