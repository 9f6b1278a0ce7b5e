//! Runs a schedule's jobs, on one thread or several. Jobs never split the depth, so no bit depends on who runs which.

use core::sync::atomic::{AtomicBool, Ordering};

use super::Origins;
use super::job::{Job, Worker};
use crate::Workspace;
use crate::epilogue::Integers;
use crate::error::{Cause, Error};
use crate::plan::{Batch, Pick, Schedule};
use crate::threads::Pieces;

/// One run of a schedule.
pub struct Task<'a> {
    pub schedule: &'a Schedule<'a>,
    pub batch: &'a Batch,
    pub origins: Origins,
    pub picks: &'a [Pick],
    /// The calling thread's.
    pub scratch: *mut u8,
}

// SAFETY: the operands are only read, each job writes its own part of the output, and only the calling thread
// uses its scratch.
unsafe impl Sync for Task<'_> {}

impl Task<'_> {
    /// Refuses a product whose integer results don't fit. It writes nothing.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline]
    pub unsafe fn check(&self) -> Result<(), Error> {
        let Schedule { epilogue, route, .. } = self.schedule;
        let Integers::Checked { room, .. } = epilogue.integers else { return Ok(()) };
        let fit = AtomicBool::new(true);
        // SAFETY: the jobs are as `fits` requires.
        unsafe {
            self.each_job(&|worker, job| {
                if fit.load(Ordering::Relaxed) && !worker.fits(job, room) {
                    fit.store(false, Ordering::Relaxed);
                }
            });
        }
        let (output, depth) = (epilogue.output, route.geometry.depth);
        if fit.into_inner() { Ok(()) } else { Err(Cause::ResultRange { output, depth }.into()) }
    }

    /// # Safety
    /// The origins and picks are as [`run`](super::run) requires, and the scratch has the scheduled size.
    pub unsafe fn run(&self) {
        // SAFETY: the jobs are as `run` requires.
        unsafe { self.each_job(&|worker, job| worker.run(job)) }
    }

    /// Visits each job once, with a worker whose scratch no other thread has.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn each_job(&self, visit: &(dyn Fn(&mut Worker<'_>, &Job<'_>) + Sync)) {
        let (jobs, this) = (self.schedule.jobs(), self);
        let work = |scratch, indices: &mut dyn Iterator<Item = usize>| {
            let mut worker = Worker::new(this.schedule, scratch);
            for index in indices {
                let (origins, job) = match this.batch.is_none() {
                    true => (this.origins, index),
                    false => (this.origins.moved(this.batch.offsets(index / jobs)), index % jobs),
                };
                visit(&mut worker, &Job::new(this.schedule, origins, this.picks, job));
            }
        };
        let count = self.batch.len() * jobs;
        if self.schedule.threads.count == 1 {
            return work(self.scratch, &mut (0..count));
        }
        let work = |scratch, pieces: &Pieces| work(scratch, &mut core::iter::from_fn(|| pieces.claim()));
        // A thread that can't get scratch leaves its share to the others.
        let lent = |pieces: &Pieces| {
            let bytes = self.schedule.scratch.total;
            let _ = pieces
                .any_left()
                .then(|| Workspace::borrowed(|own| own.buffer.reserve(bytes).map(|scratch| work(scratch, pieces))));
        };
        // All of `self`, which is `Sync`, and not just its pointer.
        let this = &self;
        self.schedule.threads.share(count, &|pieces| work(this.scratch, pieces), &lent);
    }
}
