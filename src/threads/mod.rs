//! Shares numbered pieces of work among the calling thread and any that are lent to it.

#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
mod affinity;
#[cfg(feature = "std")]
mod bell;
#[cfg(feature = "std")]
mod cores;
#[cfg(all(feature = "std", target_os = "linux", not(miri), not(target_feature = "crt-static")))]
mod gomp;
#[cfg(feature = "std")]
mod handoff;
#[cfg(feature = "std")]
mod os;
#[cfg(feature = "std")]
mod pool;

use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::tier::{FloatMode, raise_float_flags};

/// Lends a caller's own threads to a product.
///
/// The work claims pieces until none are left, and the calling thread finishes whatever remains. So an executor
/// that skips calls, repeats them or makes them one after another still gives the right result. Each thread
/// works in the caller's floating-point mode, and then has its own again.
///
/// ```
/// struct Scoped;
///
/// impl tiermul::Executor for Scoped {
///     fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
///         std::thread::scope(|scope| {
///             for _ in 1..threads {
///                 scope.spawn(work);
///             }
///             work();
///         });
///     }
/// }
/// let matmul = tiermul::Matmul::new().threads(2).executor(&Scoped);
/// ```
pub trait Executor: Sync {
    /// Calls `work` on up to `threads` threads at once, which may include this one.
    ///
    /// If this panics, the product is finished as the panic passes through.
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync));
}

/// Runs products on the current `rayon` pool.
#[cfg(feature = "rayon")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Rayon;

#[cfg(feature = "rayon")]
impl Executor for Rayon {
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
        rayon_core::in_place_scope(|scope| {
            (1..threads.min(rayon_core::current_num_threads() + 1)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}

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
pub struct Pieces {
    next: AtomicUsize,
    count: usize,
}

impl Pieces {
    pub fn claim(&self) -> Option<usize> {
        let unclaimed = |next| (next < self.count).then_some(next + 1);
        self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, unclaimed).ok()
    }

    pub fn any_left(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.count
    }
}

impl Threads<'_> {
    /// As many of them as are worth using on `work` multiplications of vectors.
    pub fn for_work(self, work: u64) -> Self {
        /// About 15 µs: several times what it takes to reach a spinning worker.
        const LEAST_SHARE: u64 = 90_000;
        let worthwhile = usize::try_from(work / LEAST_SHARE).unwrap_or(usize::MAX);
        let count = self.count.min(worthwhile).max(1);
        Self { count: if count > 1 && self.executor.is_none() { pool_limit(count) } else { count }, ..self }
    }

    /// Has `count` pieces done. Lent threads call `lent`, which may give up before it claims any. This thread
    /// calls `own`, which must go on until none are left.
    pub fn share(self, count: usize, own: &(dyn Fn(&Pieces) + Sync), lent: &(dyn Fn(&Pieces) + Sync)) {
        /// Does the rest, and takes over the exception flags that lent threads have raised.
        struct Rest<'a>(&'a (dyn Fn(&Pieces) + Sync), &'a Pieces, &'a AtomicUsize);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0(self.1);
                raise_float_flags(self.2.load(Ordering::Relaxed));
            }
        }

        /// Turns a panic into an abort: swallowed on another thread, it would leave a claimed piece unwritten.
        struct Fuse;
        impl Drop for Fuse {
            fn drop(&mut self) {
                panic!("a fault in tiermul has left part of an output unwritten");
            }
        }

        let (pieces, threads) = (&Pieces { next: AtomicUsize::new(0), count }, self.count.min(count));
        if threads <= 1 {
            return own(pieces);
        }
        let (mode, flags) = (FloatMode::current(), AtomicUsize::new(0));
        let lent = || {
            let fuse = Fuse;
            flags.fetch_or(mode.run(&|| lent(pieces)), Ordering::Relaxed);
            core::mem::forget(fuse);
        };
        let _rest = Rest(own, pieces, &flags);
        match self.executor {
            Some(executor) => {
                let caller = thread_mark();
                executor.run(threads, &|| {
                    if caller.is_some() && thread_mark() == caller { own(pieces) } else { lent() }
                });
            }
            #[cfg(feature = "std")]
            None => pool::run(threads - 1, &|| own(pieces), &lent),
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
