//! Tiers crossed with kernels, as constant tables. Only the kernels that a table names are compiled.

mod block_kernels;
pub mod family;
mod kernels;
mod tiny_kernels;

pub use self::{block_kernels::*, family::*, kernels::*, tiny_kernels::*};
