//! A target that has only `scalar`.

pub use super::portable::{caches, halves};

tiers! {}
