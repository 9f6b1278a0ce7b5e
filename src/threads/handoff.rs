//! Lends a borrowed closure to other threads, and takes it back.
//!
//! One word counts the seats that are free and the guests that are inside. The host waits only for guests that
//! have come in, so workers that are slow, asleep or lost in a fork delay nothing.

use super::atomic::{AtomicPtr, AtomicUsize, Ordering};

pub type Work<'a> = &'a (dyn Fn() + Sync);

/// The seats count in units of this, and the guests below it.
const SEAT: usize = 1 << 16;

#[derive(Default)]
pub struct Handoff {
    state: AtomicUsize,
    work: AtomicPtr<()>,
}

impl Handoff {
    /// Offers `work` to up to `guests` threads while `meanwhile` runs, then calls `wait` until all have left.
    ///
    /// # Safety
    /// No other thread is hosting, and the last to do so has been synchronised with.
    pub unsafe fn host(&self, guests: usize, work: Work<'_>, meanwhile: impl FnOnce(), wait: impl FnMut()) {
        /// Closes on unwinding too, since `work` is only borrowed.
        struct Closer<'a, F: FnMut()>(&'a AtomicUsize, F);
        impl<F: FnMut()> Drop for Closer<'_, F> {
            fn drop(&mut self) {
                let mut inside = self.0.fetch_and(SEAT - 1, Ordering::Acquire) % SEAT;
                while inside > 0 {
                    self.1();
                    inside = self.0.load(Ordering::Acquire);
                }
            }
        }

        self.work.store((&raw const work).cast_mut().cast(), Ordering::Relaxed);
        self.state.store(guests.min(SEAT - 1) * SEAT, Ordering::Release);
        let _closer = Closer(&self.state, wait);
        meanwhile();
    }

    /// Runs the work on offer, if there is a seat.
    pub fn visit(&self) -> bool {
        struct Leaver<'a>(&'a AtomicUsize);
        impl Drop for Leaver<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::Release);
            }
        }

        let sit = |state: usize| Some(state.checked_sub(SEAT)? + 1);
        let seated = self.state.fetch_update(Ordering::Acquire, Ordering::Relaxed, sit).is_ok();
        if seated {
            let _leaver = Leaver(&self.state);
            // SAFETY: taking a seat saw the host's pointer, and the host stays until this guest has left.
            unsafe { (*self.work.load(Ordering::Relaxed).cast::<Work<'_>>())() };
        }
        seated
    }
}
