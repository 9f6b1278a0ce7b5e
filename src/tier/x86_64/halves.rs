//! The conversions of [`portable::halves`], by F16C where it is usable.

use core::arch::x86_64::*;
use core::mem::transmute;

use crate::tier::portable;
use crate::tier::portable::halves::in_vectors;

pub fn widen(to: &mut [f32], from: &[u16]) {
    #[target_feature(enable = "f16c")]
    fn run(to: &mut [f32], from: &[u16]) {
        // SAFETY: any bits are valid in these arrays and registers.
        in_vectors(to, from, |halves| unsafe {
            transmute::<__m256, [f32; 8]>(_mm256_cvtph_ps(transmute::<[u16; 8], __m128i>(halves)))
        })
    }
    // SAFETY: the CPU has F16C, and the OS has AVX on.
    if usable!("f16c") { unsafe { run(to, from) } } else { portable::halves::widen(to, from) }
}

pub fn narrow(to: &mut [u16], from: &[f32]) {
    #[target_feature(enable = "f16c")]
    fn run(to: &mut [u16], from: &[f32]) {
        // SAFETY: any bits are valid in these arrays and registers.
        in_vectors(to, from, |floats| unsafe {
            let floats = transmute::<[f32; 8], __m256>(floats);
            transmute::<__m128i, [u16; 8]>(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats))
        })
    }
    // SAFETY: the CPU has F16C, and the OS has AVX on.
    if usable!("f16c") { unsafe { run(to, from) } } else { portable::halves::narrow(to, from) }
}
