//! Brings operands into the layouts that the micro-kernels declare: during a call, or beforehand.

mod blocks;
mod lines;
mod weights;

pub use self::{blocks::*, lines::*, weights::*};
