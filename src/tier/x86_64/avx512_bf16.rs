//! `vdpbf16ps`, which `avx512-vnni` uses for `bf16_activations` where the CPU has it.

use core::arch::x86_64::{_mm512_cvtne2ps_pbh, _mm512_dpbf16_ps};

use super::avx512::Zmm;
use crate::simd::{LaneGroup, Multiply, ToBf16};

pub struct Avx512Bf16;

target!(impl Avx512Bf16, Self, ["avx512bf16", "avx512dq", "avx512vl"]);

impl Avx512Bf16 {
    pub fn is_usable() -> bool {
        usable!("avx512bf16")
    }
}

impl Multiply for Avx512Bf16 {
    type Vector = Zmm<f32>;
    const GROUP: LaneGroup = LaneGroup::TwoWords;

    #[inline(always)]
    unsafe fn accumulate(sums: Zmm<f32>, left: Zmm<f32>, right: Zmm<f32>) -> Zmm<f32> {
        Zmm::of(_mm512_dpbf16_ps(sums.bits(), right.bits(), left.bits()))
    }
}

impl ToBf16 for Avx512Bf16 {
    type Floats = Zmm<f32>;

    #[inline(always)]
    unsafe fn narrow(first: Zmm<f32>, second: Zmm<f32>) -> Zmm<f32> {
        Zmm::of(_mm512_cvtne2ps_pbh(second.bits(), first.bits()))
    }
}
