//! `neon-dot`: `neon` with `sdot` and `udot`, which multiply bytes of the same signedness.

use core::arch::aarch64::int32x4_t;
use core::arch::asm;

use super::neon::{Neon, Quad};
use crate::kernel::Isa;
use crate::kernel::multiply::{ByteMultiply, Multiply};
use crate::kernel::quantized::CodeDot;

target!(NeonDot, "neon-dot", ["dotprod"]);

impl Isa for NeonDot {
    type Base = Neon;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Dot<LEFT_SIGNED>;
    type Codes = Self;
}

/// The intrinsics are not stable. This carries the feature itself, so that it assembles when not inlined.
#[inline]
#[target_feature(enable = "dotprod")]
unsafe fn dot<const SIGNED: bool>(mut sums: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
    macro_rules! run {
        ($instruction:literal) => {
            asm!(
                concat!($instruction, " {:v}.4s, {:v}.16b, {:v}.16b"),
                inout(vreg) sums, in(vreg) a, in(vreg) b,
                options(pure, nomem, nostack, preserves_flags),
            )
        };
    }
    if SIGNED {
        run!("sdot")
    } else {
        run!("udot")
    }
    sums
}

pub struct Dot<const SIGNED: bool>;

impl<const SIGNED: bool> Multiply for Dot<SIGNED> {
    type Vector = Quad<i32>;

    #[inline(always)]
    unsafe fn accumulate(sums: Quad<i32>, left: Quad<i32>, right: Quad<i32>) -> Quad<i32> {
        Quad::of(dot::<SIGNED>(sums.0, left.0, right.0))
    }
}

impl<const SIGNED: bool> ByteMultiply for Dot<SIGNED> {
    const RIGHT_SIGNED: Option<bool> = Some(SIGNED);
}

impl CodeDot for NeonDot {
    const TAKES_SIGNED: bool = true;

    #[inline(always)]
    unsafe fn add_products(sums: Quad<i32>, codes: Quad<i32>, activations: Quad<i32>) -> Quad<i32> {
        Dot::<true>::accumulate(sums, codes, activations)
    }
}
