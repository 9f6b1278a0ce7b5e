//! The tiers: the only code that knows an instruction set.
//!
//! `arch` is the folder that `build.rs` has picked for the target. It lists its tiers, and has the `halves` and `caches` that suit it.

// Each vector operation is one unsafe step under the contract in `simd::vector`.
#![allow(unsafe_op_in_unsafe_fn)]
#![allow(clippy::needless_range_loop, reason = "indexed loops unroll and vectorise where adapters may not")]

#[macro_use]
pub mod target;
#[macro_use]
#[allow(unused_macros, reason = "other architectures have only portable lanes")]
mod register;

#[macro_use]
#[cfg_attr(tiers = "x86_64", path = "x86_64/mod.rs")]
#[cfg_attr(tiers = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(tiers = "wasm32", path = "wasm32/mod.rs")]
#[cfg_attr(tiers = "other", path = "other.rs")]
pub mod arch;
mod cache;
mod float_mode;
#[allow(dead_code, reason = "an architecture may replace some of it")]
pub mod portable;
mod select;
#[allow(dead_code, reason = "some targets have no tier that uses it")]
mod short;

pub use self::{cache::*, float_mode::*, select::*};
