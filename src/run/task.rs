//! Runs a schedule's jobs, on one thread or several. Jobs never split the depth, so no bit depends on who runs which.

use core::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Cause, Error};
use crate::layer::Integers;
use crate::operand::{IndexedRow, Origins};
use crate::path::job::Job;
use crate::path::schedule::Schedule;
use crate::path::worker::Worker;
use crate::plan::batch::Batch;
use crate::threads::{Queue, Workspace};

/// One run of a schedule.
pub struct Task<'a> {
    pub schedule: &'a Schedule<'a>,
    pub batch: &'a Batch,
    pub origins: Origins,
    pub indexed: &'a [IndexedRow],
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
        let (output, depth) = (epilogue.output.name(), route.geometry.depth);
        if fit.into_inner() { Ok(()) } else { Err(Cause::ResultRange { output, depth }.into()) }
    }

    /// # Safety
    /// The operands are readable, the output is writable and overlaps neither, and the scratch has the scheduled size.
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
                visit(&mut worker, &Job::new(this.schedule, origins, this.indexed, job));
            }
        };
        let count = self.batch.len() * jobs;
        if self.schedule.threads.count == 1 {
            return work(self.scratch, &mut (0..count));
        }
        let work = |scratch, queue: &Queue| work(scratch, &mut core::iter::from_fn(|| queue.claim()));
        // A thread that can't get scratch leaves its share to the others.
        let help = |queue: &Queue| {
            let bytes = self.schedule.scratch.bytes;
            let _ = queue
                .any_left()
                .then(|| Workspace::borrowed(|own| own.buffer.reserve(bytes).map(|scratch| work(scratch, queue))));
        };
        // All of `self`, which is `Sync`, and not just its pointer.
        let this = &self;
        self.schedule.threads.share(count, &|queue| work(this.scratch, queue), &help);
    }
}
