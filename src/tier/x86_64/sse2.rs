//! `sse2`: the portable lanes, vectorised for any x86-64 and cloned for SSE4.2 and AVX.

use core::arch::x86_64::{__m128i, _mm_add_epi32, _mm_madd_epi16};
use core::mem::transmute;

use crate::simd::{ByteMultiply, CodeDot, Isa, Kernel, LaneGroup, LaneKind, Multiply, Target, Tile, Vectors};
use crate::tier::portable::lanes::Portable;

describe!(Sse2, "sse2", []);

#[target_feature(enable = "avx")]
unsafe fn clone_for_avx<K: Kernel>(args: &K::Args) {
    K::run(args)
}

#[target_feature(enable = "sse4.2")]
unsafe fn clone_for_sse4<K: Kernel>(args: &K::Args) {
    K::run(args)
}

// AVX widens only floats and SSE4.2 adds only to integers, so a kernel has one clone.
impl Target for Sse2 {
    type ForBlocks = Self;

    unsafe fn enter<K: Kernel>(args: &K::Args) {
        if const { matches!(K::HOT_LANES, Some(LaneKind::I32)) } && usable!("sse4.2") {
            clone_for_sse4::<K>(args)
        } else if const { matches!(K::HOT_LANES, Some(LaneKind::F32 | LaneKind::F64)) } && usable!("avx") {
            clone_for_avx::<K>(args)
        } else {
            K::run(args)
        }
    }
}

impl Vectors for Sse2 {
    // Eight lanes are two registers, or one with AVX. Four such sums leave room for unfused products.
    type F32 = Portable<f32, 8>;
    type F64 = Portable<f64, 4>;
    type Narrow = Self;
    const TILE: Tile =
        Tile { registers: 8, rows: 4, vectors: 1, chains: 4, dot_columns: &[4, 2], code_vectors: 1, tuned: false };
}

impl Isa for Sse2 {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Pmaddwd;
    type Codes = Self;
}

/// The compiler doesn't find this instruction in the portable lanes.
pub struct Pmaddwd;

impl Multiply for Pmaddwd {
    type Vector = Portable<i32, 8>;
    const GROUP: LaneGroup = LaneGroup::TwoWords;

    #[inline(always)]
    unsafe fn accumulate(sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        let [mut sums, left, right] = transmute::<[Self::Vector; 3], [[__m128i; 2]; 3]>([sums, left, right]);
        for half in 0..2 {
            sums[half] = _mm_add_epi32(sums[half], _mm_madd_epi16(left[half], right[half]));
        }
        transmute(sums)
    }
}

impl ByteMultiply for Pmaddwd {
    const RIGHT_SIGNED: bool = true;
}

impl CodeDot for Sse2 {
    #[inline(always)]
    unsafe fn add_products(
        sums: Portable<i32, 8>,
        codes: Portable<i32, 8>,
        activations: Portable<i32, 8>,
    ) -> Portable<i32, 8> {
        sums.add_byte_products(codes, activations)
    }
}
