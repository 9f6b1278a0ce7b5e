//! Converts runs of `f16` to and from `f32`. `half`'s own conversions take F16C even where the OS has AVX off.

use half::f16;

use super::portable::half_to_f32;

/// Exact. The slices are equally long.
pub fn widen(to: &mut [f32], from: &[f16]) {
    if !hardware::widen(to, from) {
        to.iter_mut().zip(from).for_each(|(to, half)| *to = half_to_f32(half.to_bits().into()));
    }
}

/// To nearest, with ties to even. The slices are equally long.
pub fn narrow(to: &mut [f16], from: &[f32]) {
    if !hardware::narrow(to, from) {
        to.iter_mut().zip(from).for_each(|(to, &float)| *to = f16::from_bits(f32_to_half(float)));
    }
}

/// Branch-free, so that it vectorises. Its float steps are exact, so no rounding mode changes them.
#[inline(always)]
fn f32_to_half(float: f32) -> u16 {
    const LEAST_NORMAL: i32 = (127 - 14) << 23;
    let (sign, magnitude) = (float.to_bits() >> 16 & 0x8000, (float.to_bits() & 0x7fff_ffff) as i32);
    let normal = ((magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13).min(0x7c00);
    let steps = f32::from_bits(magnitude.min(LEAST_NORMAL) as u32) * (1 << 24) as f32;
    // SAFETY: it is between 0 and 1024.
    let whole: i32 = unsafe { steps.to_int_unchecked() };
    let rest = steps - whole as f32;
    let subnormal = whole + (i32::from(rest > 0.5) | i32::from(rest == 0.5) & whole);
    let number = if magnitude < LEAST_NORMAL { subnormal } else { normal };
    (sign as i32 | if magnitude > 0x7f80_0000 { 0x7e00 | magnitude >> 13 & 0x3ff } else { number }) as u16
}

/// Applies `convert` to `N` elements at a time, with zeros after the last. Always true: the work is done.
#[allow(dead_code, reason = "some targets have no such instructions")]
#[inline(always)]
fn in_vectors<From: Copy + Default, To: Copy, const N: usize>(
    to: &mut [To],
    from: &[From],
    convert: impl Fn([From; N]) -> [To; N],
) -> bool {
    let ((whole_to, last_to), (whole_from, last_from)) = (to.as_chunks_mut(), from.as_chunks());
    whole_to.iter_mut().zip(whole_from).for_each(|(to, &from)| *to = convert(from));
    if !last_from.is_empty() {
        let padded = core::array::from_fn(|lane| last_from.get(lane).copied().unwrap_or_default());
        last_to.iter_mut().zip(convert(padded)).for_each(|(to, value)| *to = value);
    }
    true
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod hardware {
    use core::arch::x86_64::*;
    use core::mem::transmute;

    use super::{f16, in_vectors};

    pub fn widen(to: &mut [f32], from: &[f16]) -> bool {
        #[target_feature(enable = "f16c")]
        fn run(to: &mut [f32], from: &[f16]) -> bool {
            // SAFETY: any bits are valid in these arrays and registers.
            in_vectors(to, from, |halves| unsafe {
                transmute::<__m256, [f32; 8]>(_mm256_cvtph_ps(transmute::<[f16; 8], __m128i>(halves)))
            })
        }
        // SAFETY: the CPU has F16C, and the OS has AVX on.
        has_f16c() && unsafe { run(to, from) }
    }

    pub fn narrow(to: &mut [f16], from: &[f32]) -> bool {
        #[target_feature(enable = "f16c")]
        fn run(to: &mut [f16], from: &[f32]) -> bool {
            // SAFETY: any bits are valid in these arrays and registers.
            in_vectors(to, from, |floats| unsafe {
                let floats = transmute::<[f32; 8], __m256>(floats);
                transmute::<__m128i, [f16; 8]>(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats))
            })
        }
        // SAFETY: the CPU has F16C, and the OS has AVX on.
        has_f16c() && unsafe { run(to, from) }
    }

    fn has_f16c() -> bool {
        usable!("f16c")
    }
}

/// Every aarch64 has these instructions, but their intrinsics are newer than the oldest supported Rust.
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little", not(miri)))]
mod hardware {
    use core::arch::aarch64::{float32x4_t, uint16x4_t};
    use core::arch::asm;
    use core::mem::transmute;

    use super::{f16, in_vectors};

    pub fn widen(to: &mut [f32], from: &[f16]) -> bool {
        // SAFETY: the instruction touches only its registers, and any bits are valid in those and in the arrays.
        in_vectors(to, from, |halves| unsafe {
            let halves = transmute::<[f16; 4], uint16x4_t>(halves);
            let floats: float32x4_t;
            asm!("fcvtl {:v}.4s, {:v}.4h", lateout(vreg) floats, in(vreg) halves, options(pure, nomem, nostack));
            transmute::<float32x4_t, [f32; 4]>(floats)
        })
    }

    pub fn narrow(to: &mut [f16], from: &[f32]) -> bool {
        // SAFETY: the instruction touches only its registers, and any bits are valid in those and in the arrays.
        in_vectors(to, from, |floats| unsafe {
            let floats = transmute::<[f32; 4], float32x4_t>(floats);
            let halves: uint16x4_t;
            asm!("fcvtn {:v}.4h, {:v}.4s", lateout(vreg) halves, in(vreg) floats, options(pure, nomem, nostack));
            transmute::<uint16x4_t, [f16; 4]>(halves)
        })
    }
}

#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little", not(miri)),
)))]
mod hardware {
    use super::f16;

    pub fn widen(_: &mut [f32], _: &[f16]) -> bool {
        false
    }

    pub fn narrow(_: &mut [f16], _: &[f32]) -> bool {
        false
    }
}
