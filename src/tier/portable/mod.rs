//! Plain Rust, for every target.

pub mod caches;
pub mod halves;
pub mod lanes;
pub mod scalar;
