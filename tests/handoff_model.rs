//! Model-checks the pool's hand-off: loom runs each test under the interleavings and stale reads that C11 allows.

#[path = "../src/threads/handoff.rs"]
mod handoff;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use handoff::Handoff;
use loom::cell::UnsafeCell;
// `handoff` takes its atomics from here.
use loom::sync::atomic::{self, AtomicUsize, Ordering};
use loom::thread;

/// Without a bound, two seated guests take too long. `LOOM_MAX_PREEMPTIONS` sets another.
const PREEMPTIONS: usize = 3;

/// Plain memory, as the operands and the output are. Loom fails on any two accesses that aren't ordered.
struct Plain(UnsafeCell<usize>);

// SAFETY: loom checks each access, and runs all of its threads on one real thread.
unsafe impl Sync for Plain {}

impl Plain {
    fn replace(&self, value: usize) -> usize {
        // SAFETY: as for `Sync`.
        self.0.with_mut(|place| unsafe { place.replace(value) })
    }
}

/// Offers work to `seats` guests, each of which changes a cell of its own. Returns how many came.
fn offer(handoff: &Handoff, seats: usize) -> usize {
    let cells: Vec<_> = (0..seats).map(|_| Plain(UnsafeCell::new(0))).collect();
    let arrivals = AtomicUsize::new(0);
    cells.iter().for_each(|cell| assert_eq!(cell.replace(1), 0));
    let work = || {
        let cell = cells.get(arrivals.fetch_add(1, Ordering::Relaxed)).expect("a guest has a seat");
        assert_eq!(cell.replace(2), 1);
    };
    // SAFETY: only the model's first thread hosts.
    unsafe { handoff.host(seats, &work, thread::yield_now, thread::yield_now) };
    cells.iter().filter(|cell| cell.replace(3) == 2).count()
}

/// Every outcome of hosting once for each of `rounds`' seats, while each guest makes its number of `visits`.
fn outcomes(rounds: &'static [usize], visits: &'static [usize]) -> BTreeSet<Vec<usize>> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let record = Arc::clone(&seen);
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(PREEMPTIONS);
    model.check(move || {
        let handoff = Arc::new(Handoff::default());
        let spawn = |&visits: &usize| {
            let handoff = Arc::clone(&handoff);
            thread::spawn(move || (0..visits).filter(|_| handoff.visit()).count())
        };
        let guests: Vec<_> = visits.iter().map(spawn).collect();
        let came: Vec<_> = rounds.iter().map(|&seats| offer(&handoff, seats)).collect();
        let seated: usize = guests.into_iter().map(|guest| guest.join().unwrap()).sum();
        assert_eq!(seated, came.iter().sum(), "each visit ends before its host goes on");
        assert!(!handoff.visit(), "nothing stays on offer");
        record.lock().unwrap().insert(came);
    });
    seen.lock().unwrap().clone()
}

#[test]
fn the_host_waits_for_nobody_who_has_not_come() {
    assert_eq!(outcomes(&[2, 1], &[]), [vec![0, 0]].into());
}

#[test]
fn one_seat_takes_at_most_one_of_two_guests() {
    assert_eq!(outcomes(&[1], &[1, 1]), [vec![0], vec![1]].into());
}

#[test]
fn the_host_sees_the_work_of_every_guest() {
    assert_eq!(outcomes(&[2], &[1, 1]), [vec![0], vec![1], vec![2]].into());
}

#[test]
fn a_late_guest_gets_the_next_work_or_none() {
    assert_eq!(outcomes(&[1, 1], &[2]), [vec![0, 0], vec![0, 1], vec![1, 0], vec![1, 1]].into());
}
