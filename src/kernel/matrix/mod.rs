//! Tiles for the matrix instructions, which read the same rows and panels as the outer-product tiles.
//!
//! They take [`OuterArgs`](super::OuterArgs) with whole bands of rows, whole panels, and a depth of whole vectors. Alpha
//! is 1, and beta 0 or 1.

#[allow(dead_code, reason = "some architectures have no instructions for bf16")]
pub mod bf16;
mod squares;
mod tiles;

pub use self::{squares::*, tiles::*};
