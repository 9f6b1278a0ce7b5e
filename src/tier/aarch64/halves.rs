//! Converts the bits of `f16`s to and from `f32`. The intrinsics are newer than the oldest supported Rust.

use core::arch::aarch64::{float32x4_t, uint16x4_t};
use core::arch::asm;
use core::mem::transmute;

use crate::tier::portable::halves::in_vectors;

#[inline(always)]
pub fn widen_four(halves: uint16x4_t) -> float32x4_t {
    let floats;
    // SAFETY: the instruction touches only its registers.
    unsafe { asm!("fcvtl {:v}.4s, {:v}.4h", lateout(vreg) floats, in(vreg) halves, options(pure, nomem, nostack)) };
    floats
}

pub fn widen(to: &mut [f32], from: &[u16]) {
    // SAFETY: any bits are valid in these arrays and registers.
    in_vectors(to, from, |halves| unsafe {
        transmute::<float32x4_t, [f32; 4]>(widen_four(transmute::<[u16; 4], uint16x4_t>(halves)))
    })
}

pub fn narrow(to: &mut [u16], from: &[f32]) {
    // SAFETY: the instruction touches only its registers, and any bits are valid in those and in the arrays.
    in_vectors(to, from, |floats| unsafe {
        let floats = transmute::<[f32; 4], float32x4_t>(floats);
        let halves: uint16x4_t;
        asm!("fcvtn {:v}.4h, {:v}.4s", lateout(vreg) halves, in(vreg) floats, options(pure, nomem, nostack));
        transmute::<uint16x4_t, [u16; 4]>(halves)
    })
}
