//! Which tiers have matrix instructions, and for what. Each architecture has `for_bytes`, `for_bf16` and `for_blocks`.

#![allow(dead_code, reason = "each Cargo feature uses its own")]

#[cfg_attr(tiers = "x86_64", path = "x86_64.rs")]
#[cfg_attr(tiers = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(any(tiers = "x86_64", tiers = "aarch64")), path = "other.rs")]
mod arch;

#[allow(unused_imports, reason = "each Cargo feature uses its own")]
pub use self::arch::*;
