//! The loops around the kernels. They work in bytes, so one copy serves every type and tier.

mod dots;
pub mod indexed;
mod job;
pub mod matrix;
mod outer;
mod pack;
mod quantized;
pub mod tiny;

use job::{Job, Worker};
use matrix::Matrix;

use crate::kernel::Scaling;
use crate::plan::{Axis, Batch, Entry, Geometry, Program, Schedule, Tiny};
use crate::{Error, Workspace};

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

/// Element 0 of each operand.
#[derive(Clone, Copy)]
pub struct Origins {
    pub a: *const u8,
    pub b: *const u8,
    pub c: *mut u8,
}

impl Origins {
    #[inline(always)]
    fn moved(self, [a, b, c]: [isize; 3]) -> Self {
        Self { a: self.a.wrapping_offset(a), b: self.b.wrapping_offset(b), c: self.c.wrapping_offset(c) }
    }

    /// The left operand, the right one and the output.
    #[inline(always)]
    fn matrices(self, geometry: &Geometry, swapped: bool) -> [Matrix; 3] {
        let (left, right) = if swapped { (self.b, self.a) } else { (self.a, self.b) };
        [
            Matrix::new(left, geometry.left),
            Matrix::new(right, geometry.right),
            Matrix::new(self.c, geometry.output),
        ]
    }
}

/// Runs a product, in the given workspace or else the thread's.
///
/// # Safety
/// The origins are those of operands with the layouts and types that `program` was made for. `a` and `b` are
/// readable, and `c` is writable and overlaps neither.
#[inline(always)]
pub unsafe fn run(
    program: &Program,
    origins: Origins,
    workspace: Option<&mut Workspace>,
) -> Result<(), Error> {
    // SAFETY: the contracts agree.
    unsafe {
        match &program.entry {
            Entry::Empty => {}
            Entry::Tiny(tiny) if program.batch.is_none() => tiny::run(tiny, origins, Axis::SINGLE),
            Entry::Tiny(tiny) => run_tiny(tiny, &program.batch, origins),
            Entry::Jobs(schedule) => run_jobs(schedule, &program.batch, origins, workspace)?,
        }
    }
    Ok(())
}

/// # Safety
/// As for [`run`].
unsafe fn run_tiny(tiny: &Tiny, batch: &Batch, origins: Origins) {
    let axis = batch.innermost();
    // SAFETY: each call takes the entries along the innermost axis from one of the batch's.
    unsafe {
        for first in (0..batch.len()).step_by(axis.size) {
            tiny::run(tiny, origins.moved(batch.offsets(first)), axis);
        }
    }
}

/// # Safety
/// As for [`run`].
unsafe fn run_jobs(
    schedule: &Schedule,
    batch: &Batch,
    origins: Origins,
    workspace: Option<&mut Workspace>,
) -> Result<(), Error> {
    let work = |workspace: &mut Workspace| {
        let (mut worker, jobs) =
            (Worker::new(schedule, workspace.buffer.reserve(schedule.scratch.total)?), schedule.jobs());
        for entry in 0..batch.len() {
            let origins = origins.moved(batch.offsets(entry));
            for index in 0..jobs {
                // SAFETY: the job lies within the caller's operands, and the scratch has the planned size.
                unsafe { worker.run(&Job::new(schedule, origins, &[], index)) };
            }
        }
        Ok(())
    };
    match workspace {
        Some(workspace) => work(workspace),
        None => Workspace::borrowed(work),
    }
}
