//! `scalar`: plain Rust, one lane at a time.

use super::lanes::Portable;
use crate::simd::{CodeDot, Isa, Tile, Vectors, Words};

target!(Scalar, "scalar", []);

impl Vectors for Scalar {
    type F32 = Portable<f32, 1>;
    type F64 = Portable<f64, 1>;
    type Narrow = Self;
    const TILE: Tile =
        Tile { registers: 16, rows: 4, vectors: 2, chains: 4, dot_columns: &[4, 2], code_vectors: 2, tuned: false };
}

impl Isa for Scalar {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Words<Portable<i32, 1>>;
    type Codes = Self;
}

impl CodeDot for Scalar {
    #[inline(always)]
    unsafe fn add_products(
        sums: Portable<i32, 1>,
        codes: Portable<i32, 1>,
        activations: Portable<i32, 1>,
    ) -> Portable<i32, 1> {
        sums.add_byte_products(codes, activations)
    }
}
