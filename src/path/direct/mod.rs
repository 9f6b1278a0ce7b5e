//! `tiny` and `direct`: floats multiplied where they lie, with no panels but on the stack.
//!
//! A tiny product runs in one go. A larger one takes the same loops as jobs.

pub mod jobs;
pub mod loops;
pub mod method;
pub mod product;
pub mod tiny;
