//! Tests that emulators skip: they are too large, start processes, or don't depend on the CPU.

mod deep;
mod environment;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod flags;
mod gemm;
mod large;
mod many;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
mod numpy;
mod scratch;
mod starved;
mod threads;
mod verbose;
mod view_model;
