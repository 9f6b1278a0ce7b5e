//! `neon-i8mm`: `neon-dot` with instructions that multiply two rows by two columns, eight bytes deep.
//!
//! The intrinsics are not stable. Each function here carries its feature itself, so that it assembles when not inlined.

use core::arch::aarch64::*;
use core::arch::asm;

use super::neon::Quad;
use super::neon_dot::NeonDot;
use crate::simd::{Lane, Listed, SquareMultiply, ToBf16, Zip};

target!(NeonI8mm, "neon-i8mm", ["i8mm", "dotprod"]);

impl Listed for NeonI8mm {
    type Isa = NeonDot;
}

impl<T: Lane> Zip for Quad<T> {
    inline_fns! {
        unsafe fn zip(self, other: Self) -> (Self, Self) {
            (Self::of(vzip1q_s32(self.0, other.0)), Self::of(vzip2q_s32(self.0, other.0)))
        }
        unsafe fn zip_halves(self, other: Self) -> (Self, Self) {
            (Self::of(vzip1q_s64(self.bits(), other.bits())), Self::of(vzip2q_s64(self.bits(), other.bits())))
        }
    }
}

// Not `pure`, so that LLVM keeps them in order.
macro_rules! square {
    ($instruction:literal, $lanes:literal: $square:expr, $first:expr, $second:expr) => {
        asm!(
            concat!($instruction, " {:v}.4s, {:v}.", $lanes, ", {:v}.", $lanes),
            inout(vreg) $square.0, in(vreg) $first.0, in(vreg) $second.0,
            options(nomem, nostack, preserves_flags),
        )
    };
}

pub struct Mmla<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>;

impl<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> SquareMultiply for Mmla<LEFT_SIGNED, RIGHT_SIGNED> {
    type Vector = Quad<i32>;
    // `usmmla` takes the unsigned operand first.
    const BY_COLUMNS: bool = LEFT_SIGNED && !RIGHT_SIGNED;

    #[inline]
    #[target_feature(enable = "i8mm")]
    unsafe fn accumulate(mut square: Quad<i32>, rows: Quad<i32>, columns: Quad<i32>) -> Quad<i32> {
        match (LEFT_SIGNED, RIGHT_SIGNED) {
            (true, true) => square!("smmla", "16b": square, rows, columns),
            (false, false) => square!("ummla", "16b": square, rows, columns),
            (false, true) => square!("usmmla", "16b": square, rows, columns),
            (true, false) => square!("usmmla", "16b": square, columns, rows),
        }
        square
    }
}

/// `bfmmla`, which the tier uses for `bf16_activations` where the CPU has it.
pub struct NeonBf16;

target!(impl NeonBf16, Self, ["bf16"]);

impl NeonBf16 {
    pub fn is_usable() -> bool {
        usable!("bf16")
    }
}

impl SquareMultiply for NeonBf16 {
    type Vector = Quad<f32>;

    #[inline]
    #[target_feature(enable = "bf16")]
    unsafe fn accumulate(mut square: Quad<f32>, rows: Quad<f32>, columns: Quad<f32>) -> Quad<f32> {
        square!("bfmmla", "8h": square, rows, columns);
        square
    }
}

impl ToBf16 for NeonBf16 {
    type Floats = Quad<f32>;

    #[inline]
    #[target_feature(enable = "bf16")]
    unsafe fn narrow(mut first: Quad<f32>, second: Quad<f32>) -> Quad<f32> {
        asm!(
            "bfcvtn {0:v}.4h, {0:v}.4s",
            "bfcvtn2 {0:v}.8h, {1:v}.4s",
            inout(vreg) first.0, in(vreg) second.0,
            options(pure, nomem, nostack),
        );
        first
    }
}
