//! Brings operands into the layouts that the micro-kernels declare: during a call, or beforehand.

#[cfg(feature = "blocks")]
pub mod activations;
#[cfg(feature = "blocks")]
pub mod blocks;
#[cfg(feature = "blocks")]
pub mod fp8;
#[cfg(feature = "blocks")]
pub mod grouped;
#[cfg(feature = "blocks")]
pub mod interleave;
mod lines;
mod panels;
mod weights;

pub use self::{lines::*, panels::*, weights::*};
