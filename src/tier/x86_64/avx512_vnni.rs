//! `avx512-vnni`: `avx512` with `vpdpbusd`, which multiplies unsigned bytes by signed ones.

use core::arch::x86_64::_mm512_dpbusd_epi32;

use super::avx512::{Avx512, Zmm};
use crate::simd::{ByteMultiply, CodeDot, Isa, LaneGroup, Multiply};

target!(
    Avx512Vnni,
    "avx512-vnni",
    ["avx512vnni", "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx2", "fma", "f16c"]
);

impl Isa for Avx512Vnni {
    type Base = Avx512;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Dpbusd<LEFT_SIGNED>;
    type Codes = Self;
}

pub struct Dpbusd<const LEFT_SIGNED: bool>;

impl<const LEFT_SIGNED: bool> Multiply for Dpbusd<LEFT_SIGNED> {
    type Vector = Zmm<i32>;
    const GROUP: LaneGroup = LaneGroup::FourBytes;

    #[inline(always)]
    unsafe fn accumulate(sums: Zmm<i32>, left: Zmm<i32>, right: Zmm<i32>) -> Zmm<i32> {
        let (unsigned, signed) = if LEFT_SIGNED { (right, left) } else { (left, right) };
        Zmm::of(_mm512_dpbusd_epi32(sums.0, unsigned.0, signed.0))
    }
}

impl<const LEFT_SIGNED: bool> ByteMultiply for Dpbusd<LEFT_SIGNED> {
    const RIGHT_SIGNED: bool = !LEFT_SIGNED;
}

impl CodeDot for Avx512Vnni {
    #[inline(always)]
    unsafe fn add_products(sums: Zmm<i32>, codes: Zmm<i32>, activations: Zmm<i32>) -> Zmm<i32> {
        Dpbusd::<false>::accumulate(sums, codes, activations)
    }
}
