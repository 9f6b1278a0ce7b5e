//! The library's own workers. They start when needed, spin briefly after each product, sleep, and at last retire.

use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::boxed::Box;
use std::sync::{Arc, Mutex, TryLockError};
use std::thread;
use std::time::{Duration, Instant};
use std::vec::Vec;

use super::bell::Bell;
use super::cores::ROOM;
use super::handoff::{Handoff, Work};
use super::workspace::Workspace;
use super::{cores, os};
use crate::support::has_room;

/// Long enough to span the gaps between a model's layers.
const SPIN: Duration = Duration::from_micros(200);

/// A worker retires after sleeping this long, since a process lives as long as any of its threads.
const IDLE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Pool {
    handoff: Handoff,
    /// Whoever holds the lock is the host. Nobody ever waits for it.
    workers: Mutex<Workers>,
}

#[derive(Default)]
struct Workers {
    bells: Vec<Arc<Bell>>,
    /// How many cores were known when they started.
    cores: usize,
}

/// Null, or a pool that is never freed.
static POOL: AtomicPtr<Pool> = AtomicPtr::new(null_mut());

/// A forked child has none of the pool's threads, and any of its locks may be held for good.
extern "C" fn forget_pool() {
    POOL.store(null_mut(), Ordering::Relaxed);
}

impl Pool {
    fn get() -> Option<&'static Self> {
        if POOL.load(Ordering::Relaxed).is_null() && has_room(ROOM) && Self::prepare_process() {
            let new = Box::into_raw(Box::default());
            if POOL.compare_exchange(null_mut(), new, Ordering::Release, Ordering::Relaxed).is_err() {
                // SAFETY: it is the box made above, which no other thread has seen.
                drop(unsafe { Box::from_raw(new) });
            }
        }
        // SAFETY: a pool is complete before it is stored, and is never freed.
        unsafe { POOL.load(Ordering::Acquire).as_ref() }
    }

    /// Not under a `Once`, which a fork could leave locked. Doing it twice is harmless.
    fn prepare_process() -> bool {
        static PREPARED: AtomicBool = AtomicBool::new(false);
        if !PREPARED.load(Ordering::Acquire) && os::call_in_forked_children(forget_pool) {
            os::stay_loaded();
            PREPARED.store(true, Ordering::Release);
        }
        PREPARED.load(Ordering::Acquire)
    }

    /// Wakes `count` workers, and starts as many of them as are missing.
    fn summon(&'static self, workers: &mut Workers, count: usize) {
        let cores = cores::known();
        if core::mem::replace(&mut workers.cores, cores) < cores {
            // These can't run on the new cores. Left alone, they retire.
            workers.bells.clear();
        }
        let mut awake = 0;
        while awake < count.min(workers.bells.len()) {
            if workers.bells[awake].ring() {
                awake += 1;
            } else {
                workers.bells.swap_remove(awake);
            }
        }
        while workers.bells.len() < count
            && let Some(bell) = self.start_worker()
        {
            workers.bells.push(bell);
        }
    }

    #[cold]
    fn start_worker(&'static self) -> Option<Arc<Bell>> {
        let bell = has_room(ROOM).then(Arc::<Bell>::default)?;
        let own = Arc::clone(&bell);
        let spawn = || thread::Builder::new().name("tiermul".into()).spawn(move || self.serve(&own));
        // A thread inherits both masks, so it has the right ones from its first instruction.
        os::with_signals_blocked(|| cores::unpinned(spawn)).is_ok().then_some(bell)
    }

    fn serve(&self, bell: &Bell) {
        os::unblock_faults();
        // The first use takes the loader's lock. A host inside `dlopen` holds that, and would wait for its guest.
        Workspace::borrowed(|_| ());
        let mut spinner = Spinner::default();
        loop {
            if self.handoff.visit() {
                spinner = Spinner::default();
            } else if !spinner.spin() {
                if !bell.sleep(IDLE) {
                    return;
                }
                spinner = Spinner::default();
            }
        }
    }
}

/// Offers `help` to `helpers` workers while `own` runs here. If the pool is busy or can't be made, it does nothing.
pub fn run(helpers: usize, own: &dyn Fn(), help: Work<'_>) {
    let Some(pool) = Pool::get() else { return };
    let mut workers = match pool.workers.try_lock() {
        Ok(guard) => guard,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return,
    };
    let meanwhile = || {
        pool.summon(&mut workers, helpers);
        own();
    };
    let mut spinner = Spinner::default();
    let wait = || {
        if !spinner.spin() {
            // Sleeping frees this core for a guest that has lost its own.
            thread::sleep(SPIN / 4);
        }
    };
    // SAFETY: the lock makes this the only host, and orders it after the last.
    unsafe { pool.handoff.host(helpers, help, meanwhile, wait) };
}

#[derive(Default)]
struct Spinner(Option<Instant>);

impl Spinner {
    /// Spins for a moment, or returns false once it has been spinning for [`SPIN`].
    fn spin(&mut self) -> bool {
        let waited = self.0.get_or_insert_with(Instant::now).elapsed();
        if waited < SPIN / 16 {
            (0..4).for_each(|_| core::hint::spin_loop());
        } else {
            // A woken worker often lands on its host's core, where spinning would stop the thread that it waits for.
            thread::yield_now();
        }
        waited < SPIN
    }
}
