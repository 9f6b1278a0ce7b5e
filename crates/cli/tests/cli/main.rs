//! The binary, run as a user runs it.

mod bench;
mod catalogs;
mod check;
mod files;
mod gguf;
#[cfg(target_os = "linux")]
mod limits;
mod logs;
mod modes;
mod parts;
mod support;
mod tiers;
