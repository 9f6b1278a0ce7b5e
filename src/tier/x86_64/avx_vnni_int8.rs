//! `avx-vnni-int8`: `avx-vnni` with a byte product for every pairing of signs, so nothing needs correcting.

use core::arch::x86_64::*;

use super::avx_vnni::AvxVnni;
use super::avx2::{Avx2, Ymm};
use crate::simd::{ByteMultiply, Isa, LaneGroup, Multiply};

target!(AvxVnniInt8, "avx-vnni-int8", ["avxvnniint8", "avxvnni", "avx2", "fma", "f16c"]);

impl Isa for AvxVnniInt8 {
    type Base = Avx2;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Dpb<LEFT_SIGNED, RIGHT_SIGNED>;
    // Codes are unsigned and activations signed, which `vpdpbusd` already takes.
    type Codes = AvxVnni;
}

pub struct Dpb<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>;

impl<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> Multiply for Dpb<LEFT_SIGNED, RIGHT_SIGNED> {
    type Vector = Ymm<i32>;
    const GROUP: LaneGroup = LaneGroup::FourBytes;

    #[inline(always)]
    unsafe fn accumulate(sums: Ymm<i32>, left: Ymm<i32>, right: Ymm<i32>) -> Ymm<i32> {
        Ymm::of(match (LEFT_SIGNED, RIGHT_SIGNED) {
            (true, true) => _mm256_dpbssd_epi32(sums.0, left.0, right.0),
            (true, false) => _mm256_dpbsud_epi32(sums.0, left.0, right.0),
            (false, true) => _mm256_dpbusd_avx_epi32(sums.0, left.0, right.0),
            (false, false) => _mm256_dpbuud_epi32(sums.0, left.0, right.0),
        })
    }
}

impl<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> ByteMultiply for Dpb<LEFT_SIGNED, RIGHT_SIGNED> {
    const RIGHT_SIGNED: bool = RIGHT_SIGNED;
}
