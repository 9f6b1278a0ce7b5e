//! `f32` and `f64`, and how any types that widen to those multiply.

use super::direct_kernels::DirectKernels;
use super::family::{Base, F32, Family, Finishes, Multiplies, Pairing, finishes};
use super::kernels::{Packers, RightKernels};
use crate::kernel::{Native, Source};
use crate::layer::Convert;
use crate::operand::{Element, Kind, Kinds};
use crate::simd::{Lanewise, Vectors};
use crate::tier::arch::TIER_COUNT;

/// A type that joins in float products. Its kernels don't depend on the other operand's type.
pub trait FloatOperand: Element {
    const SUM: Kind;
    const KERNELS: Pairing;
}

float_operands! { |T|
    f32 => F32, Native<F32<T>>, floats;
    f64 => F64, Native<<Base<T> as Vectors>::F64>, floats;
}

type Narrow<T> = <Base<T> as Vectors>::Narrow;

static FINISH_F32: Finishes = finishes::<f32>();
static FINISH_F64: Finishes = finishes::<f64>();
static DIRECT_F32: [&DirectKernels; TIER_COUNT] =
    for_each_tier!(|T| DirectKernels::shared::<Base<T>, F32<T>, <Narrow<T> as Vectors>::F32>());
static DIRECT_F64: [&DirectKernels; TIER_COUNT] =
    for_each_tier!(|T| DirectKernels::shared::<Base<T>, <Base<T> as Vectors>::F64, <Narrow<T> as Vectors>::F64>());

pub const fn floats<A: FloatOperand, B: FloatOperand, C: Element>() -> Family {
    let unswapped = Pairing { left: A::KERNELS.left, right: B::KERNELS.right };
    let swapped = Pairing { left: B::KERNELS.left, right: A::KERNELS.right };
    let sum = A::SUM as u8;
    let all_native = A::KIND as u8 == sum && B::KIND as u8 == sum && C::KIND as u8 == sum;
    Family {
        kinds: Kinds { a: A::KIND, b: B::KIND, sum: A::SUM, output: C::KIND },
        direct: if all_native {
            Some(if matches!(A::SUM, Kind::F64) { &DIRECT_F64 } else { &DIRECT_F32 })
        } else {
            None
        },
        finish: if matches!(A::SUM, Kind::F64) { &FINISH_F64 } else { &FINISH_F32 },
        complex: None,
        convert: Convert::for_output(C::KIND),
        integers: None,
        unswapped,
        swapped,
        flipped: [unswapped, swapped],
        matrices: None,
        round: None,
        encoded: None,
    }
}

multiplies!(floats: [f32] * [f32] => [f32]);
multiplies!(floats: [f64] * [f64] => [f64]);
