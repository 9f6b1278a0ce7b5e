//! The atomics of `handoff`, whose test puts a model checker's in their place.

pub use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
