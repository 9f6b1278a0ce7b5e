//! Runs a schedule's jobs, on one thread or several. Pieces of depth join their totals in order, so no bit
//! depends on who runs which.

use core::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Cause, Error};
use crate::layer::Integers;
use crate::operand::{IndexedRow, Origins};
use crate::path::job::Job;
use crate::path::schedule::Schedule;
use crate::path::worker::Worker;
use crate::plan::batch::Batch;
use crate::support::runs;

/// One run of a schedule.
pub struct Task<'a> {
    pub schedule: &'a Schedule<'a>,
    pub batch: &'a Batch,
    pub origins: Origins,
    pub indexed: &'a [IndexedRow],
    /// The calling thread's.
    pub scratch: *mut u8,
}

// SAFETY: the operands are only read, and each job writes its own part of the output. Only the calling thread uses its
// scratch, but for the slots that others have claimed.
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
        unsafe {
            if self.schedule.slots > 1 { self.share_depth() } else { self.each_job(&|worker, job| worker.run(job)) }
        }
    }

    /// Threads sum the pieces of the only job into this one's slots, and it adds those up.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn share_depth(&self) {
        let (&Schedule { route, slots, threads, scratch: map, .. }, this) = (self.schedule, &self);
        let piece = |index: usize| {
            let mut job = Job::new(this.schedule, this.origins, &[], 0);
            job.depth = index * route.piece..route.geometry.depth.min(route.piece.saturating_mul(index + 1));
            job
        };
        let (mut owner, count) = (Worker::new(self.schedule, self.scratch), route.geometry.depth.div_ceil(route.piece));
        for round in runs(count, slots) {
            threads.share_with_scratch(round.len(), self.scratch, map.bytes, &|scratch, claimed| {
                let (owner, mut worker) =
                    (Worker::new(this.schedule, this.scratch), Worker::new(this.schedule, scratch));
                for slot in claimed {
                    let job = piece(round.start + slot);
                    // SAFETY: only the thread that has claimed a slot uses it.
                    unsafe { worker.sum(&job, owner.slot(&job, slot)) };
                }
            });
            for (slot, index) in round.enumerate() {
                let job = piece(index);
                // SAFETY: every slot of the round has been summed, and the pieces come in order.
                unsafe { owner.finish(&job, owner.slot(&job, slot), index + 1 == count) };
            }
        }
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
                let ((offsets, entries), job) = if this.batch.is_none() {
                    (([0; 3], [0; 2]), index)
                } else {
                    (this.batch.place(index / jobs), index % jobs)
                };
                let job = Job::new(this.schedule, this.origins.moved(offsets), this.indexed, job);
                if job.is_idle() {
                    continue;
                } else if this.schedule.epilogue.differs_by_entry() {
                    visit(&mut Worker::new(&this.schedule.for_entries(entries), scratch), &job);
                } else {
                    visit(&mut worker, &job);
                }
            }
        };
        self.schedule.threads.share_with_scratch(
            self.batch.len() * jobs,
            self.scratch,
            self.schedule.scratch.bytes,
            &work,
        );
    }
}
