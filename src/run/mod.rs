//! Runs what the gate has planned: over a batch, among threads, and in their scratch.

pub mod indexed;
mod task;

use self::task::Task;
use crate::error::Error;
use crate::operand::Origins;
use crate::path::Path;
use crate::path::direct::tiny::Tiny;
use crate::path::schedule::Schedule;
use crate::plan::batch::Batch;
use crate::threads::{Threads, Workspace};

/// Runs each entry of a batch, in the given workspace or else the thread's.
///
/// # Safety
/// The origins are those of operands with the layouts and types that the path was chosen for. `a` and `b` are
/// readable, and `c` is writable and overlaps neither.
#[inline(always)]
pub unsafe fn run(
    batch: &Batch,
    path: &Path<'_>,
    origins: Origins,
    workspace: Option<&mut Workspace>,
) -> Result<(), Error> {
    // SAFETY: the contracts agree.
    unsafe {
        match path {
            Path::Empty => {}
            Path::Tiny(tiny, _) if batch.is_none() => tiny.run(origins),
            Path::Tiny(tiny, threads) => run_tiny(tiny, batch, origins, *threads),
            Path::Jobs(schedule) => run_jobs(schedule, batch, origins, workspace)?,
        }
    }
    Ok(())
}

/// # Safety
/// As for [`run`].
unsafe fn run_tiny(tiny: &Tiny, batch: &Batch, origins: Origins, threads: Threads<'_>) {
    let (axis, origins) = (batch.innermost(), &origins);
    threads.share_ranges(batch.len(), &|mut entries| {
        while !entries.is_empty() {
            let size = entries.len().min(axis.size - entries.start % axis.size);
            // SAFETY: these entries lie along the innermost axis, and only this range has them.
            unsafe { tiny.run_along(origins.moved(batch.place(entries.start).0), size, axis.strides) };
            entries.start += size;
        }
    });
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
        let scratch = workspace.buffer.reserve(schedule.scratch.bytes)?;
        // SAFETY: the operands are the caller's, and the scratch has the planned size.
        unsafe {
            let task = Task { schedule, batch, origins, indexed: &[], scratch };
            task.check().map(|()| task.run())
        }
    };
    match workspace {
        Some(workspace) => work(workspace),
        None => Workspace::borrowed(work),
    }
}
