//! How many cores the process may use, whichever thread asks.

use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::has_room;

#[cfg(all(target_os = "linux", not(miri)))]
use super::affinity;

/// Elsewhere a thread's pin changes neither the count nor the threads that it starts.
#[cfg(not(all(target_os = "linux", not(miri))))]
mod affinity {
    pub fn survey() {}

    pub fn add_own() -> bool {
        false
    }

    pub fn unpinned<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

pub use affinity::unpinned;

/// `std` aborts if it can't allocate while it counts cores or starts a thread, so those wait for this much room: a
/// thread's stack, and as much again.
pub const ROOM: usize = 4 << 20;

/// How often a thread that wants more cores than are known looks whether it has been given others.
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// 0 until they are counted.
static CORES: AtomicUsize = AtomicUsize::new(0);

pub fn known() -> usize {
    CORES.load(Ordering::Relaxed)
}

/// As many of `wanted` as there are, and at least 1.
pub fn up_to(wanted: usize) -> usize {
    let cores = known();
    if cores < wanted && (cores == 0 || (is_time_to_look() && affinity::add_own())) && has_room(ROOM) {
        affinity::survey();
        // This also knows a cgroup's quota.
        CORES.store(unpinned(thread::available_parallelism).map_or(1, usize::from), Ordering::Relaxed);
    }
    known().min(wanted).max(1)
}

fn is_time_to_look() -> bool {
    std::thread_local!(static LAST: Cell<Option<Instant>> = const { Cell::new(None) });
    // wasm32-unknown-unknown has no clock, and only Linux has anything to look at.
    let is_time = cfg!(target_os = "linux") && LAST.get().is_none_or(|last| last.elapsed() >= LOOK_AGAIN);
    if is_time {
        LAST.set(Some(Instant::now()));
    }
    is_time
}
