//! `avx-vnni`: `avx2` with the VEX form of `vpdpbusd`, which multiplies unsigned bytes by signed ones.

use core::arch::x86_64::_mm256_dpbusd_avx_epi32;

use super::avx2::{Avx2, Ymm};
use crate::simd::{ByteMultiply, CodeDot, Isa, LaneGroup, Multiply};

target!(AvxVnni, "avx-vnni", ["avxvnni", "avx2", "fma", "f16c"]);

impl Isa for AvxVnni {
    type Base = Avx2;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Dpbusd<LEFT_SIGNED>;
    type Codes = Self;
}

pub struct Dpbusd<const LEFT_SIGNED: bool>;

impl<const LEFT_SIGNED: bool> Multiply for Dpbusd<LEFT_SIGNED> {
    type Vector = Ymm<i32>;
    const GROUP: LaneGroup = LaneGroup::FourBytes;

    #[inline(always)]
    unsafe fn accumulate(sums: Ymm<i32>, left: Ymm<i32>, right: Ymm<i32>) -> Ymm<i32> {
        let (unsigned, signed) = if LEFT_SIGNED { (right, left) } else { (left, right) };
        Ymm::of(_mm256_dpbusd_avx_epi32(sums.0, unsigned.0, signed.0))
    }
}

impl<const LEFT_SIGNED: bool> ByteMultiply for Dpbusd<LEFT_SIGNED> {
    const RIGHT_SIGNED: bool = !LEFT_SIGNED;
}

impl CodeDot for AvxVnni {
    #[inline(always)]
    unsafe fn add_products(sums: Ymm<i32>, codes: Ymm<i32>, activations: Ymm<i32>) -> Ymm<i32> {
        Dpbusd::<false>::accumulate(sums, codes, activations)
    }
}
