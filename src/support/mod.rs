//! What every other folder may use, and that knows nothing of products.

/// Asserts what the callers have made true. Debug builds check it, even where they optimise this crate.
macro_rules! invariant {
    ($($condition:tt)*) => {
        if cfg!(checked) {
            assert!($($condition)*)
        }
    };
}

mod axes;
#[cfg(feature = "std")]
pub mod environment;
mod memory;
mod runs;

pub use self::{axes::*, memory::*, runs::*};

/// Marks a branch that takes long enough not to mind making room for the others in the registers.
#[cold]
#[inline]
pub fn cold_path() {}
