//! The binary, run as a user runs it.

mod bench;
mod check;
mod files;
mod support;
mod tiers;
