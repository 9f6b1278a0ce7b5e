//! Brings operands into the layouts that the micro-kernels declare: during a call, or beforehand.

#[cfg(feature = "blocks")]
mod blocks;
mod lines;
mod weights;

#[cfg(feature = "blocks")]
pub use self::blocks::*;
pub use self::{lines::*, weights::*};
