//! `f32` and `f64`, and how any types that widen to those multiply.

use super::family::{Base, F32, Family, Multiplies, Pairing};
use super::kernels::{Packers, RightKernels};
use super::tiny_kernels::TinyKernels;
use crate::kernel::{Native, Source};
use crate::operand::{Element, Kind, Kinds};
use crate::simd::{Lanewise, Vectors};
use crate::tier::arch::TIER_COUNT;

/// A type that joins in float products. Its kernels don't depend on the other operand's type.
pub trait FloatOperand: Element {
    const SUM: Kind;
    const KERNELS: Pairing;
}

float_operands! { |T|
    f32 => F32, Native<F32<T>>;
    f64 => F64, Native<<Base<T> as Vectors>::F64>;
}

static TINY_F32: [TinyKernels; TIER_COUNT] = for_each_tier!(|T| TinyKernels::new::<Base<T>, F32<T>>());
static TINY_F64: [TinyKernels; TIER_COUNT] =
    for_each_tier!(|T| TinyKernels::new::<Base<T>, <Base<T> as Vectors>::F64>());

pub const fn floats<A: FloatOperand, B: FloatOperand, C: Element>() -> Family {
    let direct = Pairing { left: A::KERNELS.left, right: B::KERNELS.right };
    let swapped = Pairing { left: B::KERNELS.left, right: A::KERNELS.right };
    let sum = A::SUM as u8;
    let all_native = A::KIND as u8 == sum && B::KIND as u8 == sum && C::KIND as u8 == sum;
    Family {
        kinds: Kinds { a: A::KIND, b: B::KIND, sum: A::SUM, output: C::KIND },
        tiny: if all_native { Some(if matches!(A::SUM, Kind::F64) { &TINY_F64 } else { &TINY_F32 }) } else { None },
        direct,
        swapped,
        flipped: [direct, swapped],
        blocks: &[],
    }
}

multiplies!(floats: [f32] * [f32] => [f32]);
multiplies!(floats: [f64] * [f64] => [f64]);
