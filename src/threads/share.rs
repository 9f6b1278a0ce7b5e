//! Shares numbered work among the calling thread and its helpers.

use core::fmt;
use core::ops::Range;
use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use super::executor::Executor;
use super::workspace::Workspace;
#[cfg(feature = "std")]
use super::{cores, pool};
use crate::tier::{FloatMode, raise_float_flags};

/// How many threads to use, and whose.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    pub count: usize,
    pub executor: Option<&'a dyn Executor>,
}

impl fmt::Debug for Threads<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.count, if self.executor.is_some() { " of an executor's" } else { "" })
    }
}

/// Hands out each number below its count once.
struct Queue {
    next: AtomicUsize,
    count: usize,
}

impl Queue {
    fn claim(&self) -> Option<usize> {
        let unclaimed = |next| (next < self.count).then_some(next + 1);
        self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, unclaimed).ok()
    }

    fn any_left(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.count
    }
}

impl Threads<'_> {
    pub const ALONE: Self = Self { count: 1, executor: None };

    /// As many of them as are worth using on `work` multiplications of vectors.
    #[inline]
    pub fn for_work(self, work: u64) -> Self {
        /// About 15 µs: several times what it takes to reach a spinning worker.
        const LEAST_SHARE: u64 = 90_000;
        let worthwhile = usize::try_from(work / LEAST_SHARE).unwrap_or(usize::MAX);
        let count = self.count.min(worthwhile).max(1);
        Self { count: if count > 1 && self.executor.is_none() { pool_limit(count) } else { count }, ..self }
    }

    /// Has `count` items done by `work`, which gets a scratch of that many `bytes` and the items that its thread claims.
    /// A helper that can't get one leaves its share to the others.
    #[inline]
    pub fn share_with_scratch(
        self,
        count: usize,
        own: *mut u8,
        bytes: usize,
        work: &(dyn Fn(*mut u8, &mut dyn Iterator<Item = usize>) + Sync),
    ) {
        if self.count == 1 {
            return work(own, &mut (0..count));
        }
        let work = |scratch, queue: &Queue| work(scratch, &mut core::iter::from_fn(|| queue.claim()));
        let help = |queue: &Queue| {
            if queue.any_left() {
                let _ = Workspace::borrowed(|own| own.buffer.reserve(bytes).map(|scratch| work(scratch, queue)));
            }
        };
        let own = AtomicPtr::new(own);
        self.share(count, &|queue| work(own.load(Ordering::Relaxed), queue), &help);
    }

    /// Has `count` items done by `work`, a range at a time.
    pub fn share_ranges(self, count: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        if self.count == 1 {
            return work(0..count);
        }
        // Many ranges for each thread even out uneven cores.
        let len = count.div_ceil(self.count.saturating_mul(8)).max(1);
        let work = |queue: &Queue| {
            while let Some(index) = queue.claim() {
                work(index * len..count.min((index + 1) * len));
            }
        };
        self.share(count.div_ceil(len), &work, &work);
    }

    /// Has `count` items done. Helpers call `help`, which may give up before it claims any. This thread
    /// calls `own`, which must go on until none are left.
    fn share(self, count: usize, own: &(dyn Fn(&Queue) + Sync), help: &(dyn Fn(&Queue) + Sync)) {
        /// Does the rest, and takes over the exception flags that helpers have raised.
        struct Rest<'a>(&'a (dyn Fn(&Queue) + Sync), &'a Queue, &'a AtomicUsize);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0(self.1);
                raise_float_flags(self.2.load(Ordering::Relaxed));
            }
        }

        /// Turns a panic into an abort: swallowed on another thread, it would leave a claimed item unwritten.
        struct Fuse;
        impl Drop for Fuse {
            fn drop(&mut self) {
                panic!("a fault in tiermul has left part of an output unwritten");
            }
        }

        let (queue, threads) = (&Queue { next: AtomicUsize::new(0), count }, self.count.min(count));
        if threads <= 1 {
            return own(queue);
        }
        let (mode, flags) = (FloatMode::current(), AtomicUsize::new(0));
        let help = || {
            let fuse = Fuse;
            flags.fetch_or(mode.run(&|| help(queue)), Ordering::Relaxed);
            core::mem::forget(fuse);
        };
        let _rest = Rest(own, queue, &flags);
        match self.executor {
            Some(executor) => {
                let caller = thread_mark();
                executor.run(threads, &|| {
                    if caller.is_some() && thread_mark() == caller { own(queue) } else { help() }
                });
            }
            #[cfg(feature = "std")]
            None => pool::run(threads - 1, &|| own(queue), &help),
            #[cfg(not(feature = "std"))]
            None => {}
        }
    }
}

/// More threads than cores would only wait for each other.
fn pool_limit(count: usize) -> usize {
    #[cfg(feature = "std")]
    return cores::up_to(count);
    #[cfg(not(feature = "std"))]
    count.min(1)
}

/// Differs between any two running threads, where that can be known.
fn thread_mark() -> Option<usize> {
    #[cfg(feature = "std")]
    {
        std::thread_local!(static MARK: u8 = const { 0 });
        MARK.try_with(|mark| core::ptr::from_ref(mark).addr()).ok()
    }
    #[cfg(not(feature = "std"))]
    None
}
