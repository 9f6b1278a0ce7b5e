//! Wakes one worker, or tells its host that it has retired.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Awake,
    Rung,
    Asleep,
    Retired,
}

#[derive(Default)]
pub struct Bell {
    state: Mutex<State>,
    rung: Condvar,
}

impl Bell {
    /// Whether the worker will look for work again. Only waking a sleeper takes a system call.
    pub fn ring(&self) -> bool {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if *state == State::Retired {
            return false;
        }
        let before = core::mem::replace(&mut *state, State::Rung);
        drop(state);
        if before == State::Asleep {
            self.rung.notify_one();
        }
        true
    }

    /// Waits for a ring since the last sleep. If none comes within `patience`, the worker must retire: false.
    pub fn sleep(&self, patience: Duration) -> bool {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if *state == State::Awake {
            *state = State::Asleep;
        }
        let waited = self.rung.wait_timeout_while(state, patience, |state| *state == State::Asleep);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        *state = if *state == State::Rung { State::Awake } else { State::Retired };
        *state == State::Awake
    }
}
