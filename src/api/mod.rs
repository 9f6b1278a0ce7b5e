//! The public calls. They erase their operands' types, and hand over to `plan/` and `run/`.

#[cfg(feature = "blocks")]
pub mod activations;
mod defaults;
pub mod drop_in;
#[cfg(feature = "blocks")]
mod encoded;
pub mod gemm;
pub mod matmul;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
pub mod ndarray;
pub mod packed;
pub mod plan;
pub mod product;
#[cfg_attr(not(feature = "std"), path = "silent.rs")]
mod verbose;
