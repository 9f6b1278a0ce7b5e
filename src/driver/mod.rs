//! The loops around the kernels. They work in bytes, so one copy serves every type and tier.

mod dots;
pub mod indexed;
mod job;
mod outer;
mod pack;
pub mod prepack;
mod quantized;
mod share;
pub mod tiny;

use share::Task;

use crate::kernel::Scaling;
use crate::matrix::Matrix;
use crate::plan::{Axis, Batch, Entry, Geometry, Schedule, Tiny};
use crate::threads::{Pieces, Threads};
use crate::{Error, Operand, ViewMut, Workspace};

/// How many bytes beyond its loads a kernel prefetches along one long stream.
const AHEAD: isize = 256;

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
    /// The first of its columns within the product.
    first_column: usize,
}

/// Element 0 of each operand.
#[derive(Clone, Copy)]
pub struct Origins {
    pub a: *const u8,
    pub b: *const u8,
    pub c: *mut u8,
}

// SAFETY: they are only addresses. Whoever follows them argues for it.
unsafe impl Sync for Origins {}

impl Origins {
    #[inline(always)]
    pub fn of<C>(a: &impl Operand, b: &impl Operand, c: &ViewMut<'_, C>) -> Self {
        Self { a: a.origin(), b: b.origin(), c: c.origin.cast() }
    }

    #[inline(always)]
    fn moved(self, [a, b, c]: [isize; 3]) -> Self {
        Self { a: self.a.wrapping_offset(a), b: self.b.wrapping_offset(b), c: self.c.wrapping_offset(c) }
    }

    /// The left operand, the right one and the output.
    #[inline(always)]
    fn matrices(self, geometry: &Geometry, swapped: bool) -> [Matrix; 3] {
        let (left, right) = if swapped { (self.b, self.a) } else { (self.a, self.b) };
        [Matrix::new(left, geometry.left), Matrix::new(right, geometry.right), Matrix::new(self.c, geometry.output)]
    }
}

/// Runs a program, in the given workspace or else the thread's.
///
/// # Safety
/// The origins are those of operands with the layouts and types that the program was made for. `a` and `b` are
/// readable, and `c` is writable and overlaps neither.
#[inline(always)]
pub unsafe fn run(
    batch: &Batch,
    entry: &Entry<'_>,
    origins: Origins,
    workspace: Option<&mut Workspace>,
) -> Result<(), Error> {
    // SAFETY: the contracts agree.
    unsafe {
        match entry {
            Entry::Empty => {}
            Entry::Tiny(tiny, _) if batch.is_none() => tiny::run(tiny, origins),
            Entry::Tiny(tiny, threads) => run_tiny(tiny, batch, origins, *threads),
            Entry::Jobs(schedule) => run_jobs(schedule, batch, origins, workspace)?,
        }
    }
    Ok(())
}

/// # Safety
/// As for [`run`].
unsafe fn run_tiny(tiny: &Tiny, batch: &Batch, origins: Origins, threads: Threads<'_>) {
    let (axis, count, origins) = (batch.innermost(), batch.len(), &origins);
    let piece_len = if threads.count == 1 { count } else { count.div_ceil(threads.count.saturating_mul(8)) };
    let work = |pieces: &Pieces| {
        while let Some(piece) = pieces.claim() {
            let (mut first, end) = (piece * piece_len, count.min((piece + 1) * piece_len));
            while first < end {
                let size = (end - first).min(axis.size - first % axis.size);
                // SAFETY: these entries lie along the innermost axis, and only this piece has them.
                unsafe { tiny::run_along(tiny, origins.moved(batch.offsets(first)), Axis { size, ..axis }) };
                first += size;
            }
        }
    };
    threads.share(count.div_ceil(piece_len), &work, &work);
}

/// # Safety
/// As for [`run`].
unsafe fn run_jobs(
    schedule: &Schedule<'_>,
    batch: &Batch,
    origins: Origins,
    workspace: Option<&mut Workspace>,
) -> Result<(), Error> {
    let work = |workspace: &mut Workspace| {
        let scratch = workspace.buffer.reserve(schedule.scratch.total)?;
        // SAFETY: the operands are the caller's, and the scratch has the planned size.
        unsafe {
            let task = Task { schedule, batch, origins, picks: &[], scratch };
            task.check().map(|()| task.run())
        }
    };
    match workspace {
        Some(workspace) => work(workspace),
        None => Workspace::borrowed(work),
    }
}
