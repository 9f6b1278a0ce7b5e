//! `neon-dot`: `neon` with `sdot` and `udot`, which multiply bytes of the same signedness.

use core::arch::aarch64::vgetq_lane_f32;
use core::arch::asm;

use super::neon::{Neon, Quad};
use crate::simd::{ByteMultiply, CodeDot, Isa, LaneGroup, Multiply};

target!(NeonDot, "neon-dot", ["dotprod"]);

impl Isa for NeonDot {
    type Base = Neon;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = ByteDot<LEFT_SIGNED>;
    type Codes = Self;
}

/// The intrinsics are not stable. This carries the feature itself, so that it assembles when not inlined.
///
/// With `SPREAD` all lanes of `left` are the same, and only the first is read, which saves filling the rest.
#[inline]
#[target_feature(enable = "dotprod")]
unsafe fn dot<const SIGNED: bool, const SPREAD: bool>(
    mut sums: Quad<i32>,
    left: Quad<i32>,
    right: Quad<i32>,
) -> Quad<i32> {
    // Not `pure`, so that LLVM keeps them in order.
    macro_rules! run {
        ($instruction:literal, $lanes:literal, $left:expr) => {
            asm!(
                concat!($instruction, " {:v}.4s, {:v}.16b, {:v}.", $lanes),
                inout(vreg) sums.0, in(vreg) right.0, in(vreg) $left,
                options(nomem, nostack, preserves_flags),
            )
        };
    }
    match (SIGNED, SPREAD) {
        (true, true) => run!("sdot", "4b[0]", vgetq_lane_f32::<0>(left.bits())),
        (true, false) => run!("sdot", "16b", left.0),
        (false, true) => run!("udot", "4b[0]", vgetq_lane_f32::<0>(left.bits())),
        (false, false) => run!("udot", "16b", left.0),
    }
    sums
}

pub struct ByteDot<const SIGNED: bool>;

impl<const SIGNED: bool> Multiply for ByteDot<SIGNED> {
    type Vector = Quad<i32>;
    const GROUP: LaneGroup = LaneGroup::FourBytes;

    #[inline(always)]
    unsafe fn accumulate(sums: Quad<i32>, left: Quad<i32>, right: Quad<i32>) -> Quad<i32> {
        dot::<SIGNED, false>(sums, left, right)
    }

    #[inline(always)]
    unsafe fn accumulate_spread(sums: Quad<i32>, left: Quad<i32>, right: Quad<i32>) -> Quad<i32> {
        dot::<SIGNED, true>(sums, left, right)
    }
}

impl<const SIGNED: bool> ByteMultiply for ByteDot<SIGNED> {
    const RIGHT_SIGNED: bool = SIGNED;
}

impl CodeDot for NeonDot {
    const TAKES_SIGNED: bool = true;

    #[inline(always)]
    unsafe fn add_products(sums: Quad<i32>, codes: Quad<i32>, activations: Quad<i32>) -> Quad<i32> {
        dot::<true, true>(sums, activations, codes)
    }
}
