//! The threads that run a product, and the workspace that each keeps.

#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
mod affinity;
#[cfg(feature = "std")]
mod atomic;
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

mod executor;
mod share;
mod workspace;

pub use self::{executor::*, share::*, workspace::*};
