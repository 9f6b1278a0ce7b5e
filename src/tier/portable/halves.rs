//! Converts the bits of `f16`s to and from `f32`. `half`'s own conversions take F16C even where the OS has AVX off.

/// Exact. The slices are equally long.
pub fn widen(to: &mut [f32], from: &[u16]) {
    to.iter_mut().zip(from).for_each(|(to, &half)| *to = half_to_f32(half.into()));
}

/// To nearest, with ties to even. The slices are equally long.
pub fn narrow(to: &mut [u16], from: &[f32]) {
    to.iter_mut().zip(from).for_each(|(to, &float)| *to = f32_to_half(float));
}

/// Branch-free, so that it vectorises, and with no arithmetic on subnormals, which is slow on some CPUs.
#[inline(always)]
pub fn half_to_f32(half: u32) -> f32 {
    let (sign, magnitude) = ((half & 0x8000) << 16, half & 0x7fff);
    let rebias = if magnitude >= 0x7c00 { 255 - 31 } else { 127 - 15 };
    let subnormal = magnitude as i32 as f32 / (1 << 24) as f32;
    f32::from_bits(sign | if magnitude < 0x400 { subnormal.to_bits() } else { (magnitude << 13) + (rebias << 23) })
}

/// Branch-free, so that it vectorises. Its float steps are exact, so no rounding mode changes them.
#[inline(always)]
pub fn f32_to_half(float: f32) -> u16 {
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

/// Applies `convert` to `N` elements at a time, with zeros after the last.
#[inline(always)]
pub fn in_vectors<From: Copy + Default, To: Copy, const N: usize>(
    to: &mut [To],
    from: &[From],
    convert: impl Fn([From; N]) -> [To; N],
) {
    let ((whole_to, last_to), (whole_from, last_from)) = (to.as_chunks_mut(), from.as_chunks());
    whole_to.iter_mut().zip(whole_from).for_each(|(to, &from)| *to = convert(from));
    if !last_from.is_empty() {
        let padded = core::array::from_fn(|lane| last_from.get(lane).copied().unwrap_or_default());
        last_to.iter_mut().zip(convert(padded)).for_each(|(to, value)| *to = value);
    }
}
