//! `scalar`: plain Rust, one lane at a time.

use super::portable::Portable;
use crate::kernel::multiply::Words;
use crate::kernel::{Isa, Tile, Vectors};

target!(Scalar, "scalar", []);

impl Vectors for Scalar {
    type F32 = Portable<f32, 1>;
    const TILE: Tile = Tile { rows: 4, vectors: 2, chains: 4, dot_columns: &[4, 2], prefetches: false };
}

impl Isa for Scalar {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Words<Portable<i32, 1>>;
}
