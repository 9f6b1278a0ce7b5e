//! The interface of `gemm` 0.19 on tiermul's kernels, for `[patch.crates-io]`.

#![no_std]
#![allow(non_camel_case_types, clippy::too_many_arguments, reason = "the names and signatures are the original's")]

mod parallelism;
mod product;
mod settings;

pub use parallelism::Parallelism;
pub use product::gemm;
pub use settings::*;

/// A complex number of two `f32`s.
pub type c32 = tiermul::Complex<f32>;
/// A complex number of two `f64`s.
pub type c64 = tiermul::Complex<f64>;
/// The `half` crate's IEEE binary16.
#[cfg(feature = "f16")]
pub type f16 = tiermul::f16;
