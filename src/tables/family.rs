//! The tier list crossed with the operand types: one table of kernels for each type.

use super::block_kernels::BlockKernels;
use super::kernels::{Packers, RightKernels};
use super::tiny_kernels::TinyKernels;
use crate::format::FORMAT_COUNT;
use crate::kernel::{Native, Source, Widened};
use crate::layer::{Finish, FinishArgs};
use crate::operand::{Element, Kind, Kinds};
use crate::simd::{Isa, KernelFn, Lanewise, Target, Vectors};
use crate::tier::arch::TIER_COUNT;
use crate::tier::portable::scalar::Scalar;

use half::{bf16, f16};

/// The kernels, by tier, for one operand on the left and the other on the right.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub left: &'static [Packers; TIER_COUNT],
    pub right: &'static [RightKernels; TIER_COUNT],
}

/// The types of a product, and its kernels.
pub struct Family {
    pub kinds: Kinds,
    /// By tier, if both operands and the output are floats of the sum type.
    pub tiny: Option<&'static [TinyKernels; TIER_COUNT]>,
    /// For `a · b`.
    pub direct: Pairing,
    /// For `bᵀ · aᵀ`.
    pub swapped: Pairing,
    /// By format, tier and whether they are packed, if one operand is blocks. The rest then describes the floats
    /// that they stand for.
    pub blocks: &'static [[[BlockKernels; 2]; TIER_COUNT]],
    /// For bytes: `direct` and `swapped` with a left operand of the other signedness. Packed weights can't be flipped.
    pub flipped: [Pairing; 2],
}

/// A pairing whose tables are statics, so that their kernels are compiled in this crate, once.
macro_rules! pairing {
    (|$tier:ident| $left:expr, $right:expr) => {{
        static LEFT: [Packers; TIER_COUNT] = for_each_tier!(|$tier| $left);
        static RIGHT: [RightKernels; TIER_COUNT] = for_each_tier!(|$tier| $right);
        Pairing { left: &LEFT, right: &RIGHT }
    }};
}

type Base<T> = <T as Isa>::Base;
type F32<T> = <Base<T> as Vectors>::F32;

/// A type that joins in float products. Its kernels don't depend on the other operand's type.
pub trait FloatOperand: Element {
    const SUM: Kind;
    const KERNELS: Pairing;
}

macro_rules! float_operands {
    (|$tier:ident| $($element:ty => $sum:ident, $source:ty;)*) => {$(
        impl FloatOperand for $element {
            const SUM: Kind = Kind::$sum;
            const KERNELS: Pairing = pairing!(
                |$tier| Packers::new::<Base<$tier>, Lanewise<<$source as Source>::Vector>, $source, true>(),
                RightKernels::floats::<Base<$tier>, $source>()
            );
        }
    )*};
}

float_operands! { |T|
    f32 => F32, Native<F32<T>>;
    f64 => F64, Native<<Base<T> as Vectors>::F64>;
    f16 => F32, Widened<F32<T>, f16>;
    bf16 => F32, Widened<F32<T>, bf16>;
    u8 => F32, Widened<F32<T>, u8>;
    i8 => F32, Widened<F32<T>, i8>;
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

/// A type that is multiplied exactly by a right operand of type `Right`.
pub trait ByteOperand<Right>: Element {
    const KERNELS: Pairing;
}

type Bytes<T, const LEFT: bool, const RIGHT: bool> = <T as Isa>::Bytes<LEFT, RIGHT>;

macro_rules! byte_operands {
    ($(($left:ty: $left_signed:literal, $right:ty: $right_signed:literal))*) => {$(
        impl ByteOperand<$right> for $left {
            const KERNELS: Pairing = pairing!(
                |T| Packers::left_bytes::<T, Bytes<T, $left_signed, $right_signed>, $left_signed>(),
                RightKernels::bytes::<T, Bytes<T, $left_signed, $right_signed>, $right_signed>()
            );
        }
    )*};
}

byte_operands!((u8: false, u8: false) (u8: false, i8: true) (i8: true, u8: false) (i8: true, i8: true));

/// A byte type, with its kernels as the right operand of a `u8` and of an `i8`.
pub trait Byte: Element {
    const ON_THE_RIGHT: [Pairing; 2];
}

impl<T: Element> Byte for T
where
    u8: ByteOperand<T>,
    i8: ByteOperand<T>,
{
    const ON_THE_RIGHT: [Pairing; 2] = [<u8 as ByteOperand<T>>::KERNELS, <i8 as ByteOperand<T>>::KERNELS];
}

pub const fn bytes<A: Byte, B: Byte, C: Element>() -> Family {
    let (a, b) = (matches!(A::KIND, Kind::I8) as usize, matches!(B::KIND, Kind::I8) as usize);
    Family {
        kinds: Kinds { a: A::KIND, b: B::KIND, sum: Kind::I32, output: C::KIND },
        tiny: None,
        direct: B::ON_THE_RIGHT[a],
        swapped: A::ON_THE_RIGHT[b],
        flipped: [B::ON_THE_RIGHT[1 - a], A::ON_THE_RIGHT[1 - b]],
        blocks: &[],
    }
}

pub static BLOCKS: Family = {
    static KERNELS: [[[BlockKernels; 2]; TIER_COUNT]; FORMAT_COUNT] =
        for_each_format!(|F| for_each_tier!(|T| BlockKernels::both::<<T as Isa>::Codes, F>()));
    Family { blocks: &KERNELS, tiny: None, ..floats::<f32, f32, f32>() }
};

/// By tier: the kernels that serve every family.
pub static FINISH: [KernelFn<FinishArgs>; TIER_COUNT] = for_each_tier!(|T| {
    // The portable tiers would compile it alike.
    if Base::<T>::TILE.tuned { Base::<T>::enter::<Finish> } else { Scalar::enter::<Finish> }
});
