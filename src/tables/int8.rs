//! `u8` and `i8`: by each other, exactly, and by `f32`.

use super::family::{Base, F32, Family, Finishes, Multiplies, Pairing, finishes};
use super::floats::{FloatOperand, floats};
use super::kernels::{Packers, RightKernels};
use super::matrices::for_bytes;
use super::matrix_kernels::{ByTier, MatrixKernels};
use crate::kernel::{Source, Widened};
use crate::layer::{Convert, INTEGER_CHECKS};
use crate::operand::{Element, Kind, Kinds};
use crate::simd::{Isa, Lanewise};
use crate::tier::arch::TIER_COUNT;

float_operands! { |T|
    u8 => F32, Widened<F32<T>, u8>, widened_bytes<Widened<F32<T>, u8, true>>;
    i8 => F32, Widened<F32<T>, i8>, widened_bytes<Widened<F32<T>, i8, true>>;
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

/// By whether the left operand is signed, and whether the right one is.
static MATRICES: [[ByTier<MatrixKernels>; 2]; 2] = [
    [for_bytes::<false, false>(), for_bytes::<false, true>()],
    [for_bytes::<true, false>(), for_bytes::<true, true>()],
];
static FINISH: Finishes = finishes::<i32>();

pub const fn bytes<A: Byte, B: Byte, C: Element>() -> Family {
    let (a, b) = (matches!(A::KIND, Kind::I8) as usize, matches!(B::KIND, Kind::I8) as usize);
    Family {
        kinds: Kinds { a: A::KIND, b: B::KIND, sum: Kind::I32, output: C::KIND },
        direct: None,
        finish: &FINISH,
        complex: None,
        convert: Convert::for_output(C::KIND),
        integers: Some(&INTEGER_CHECKS),
        unswapped: B::ON_THE_RIGHT[a],
        swapped: A::ON_THE_RIGHT[b],
        flipped: [B::ON_THE_RIGHT[1 - a], A::ON_THE_RIGHT[1 - b]],
        matrices: Some([&MATRICES[a][b], &MATRICES[b][a]]),
        round: None,
        encoded: None,
    }
}

multiplies!(floats: [f32] * [u8, i8] => [f32]);
multiplies!(floats: [u8, i8] * [f32] => [f32]);
multiplies!(bytes: [u8, i8] * [u8, i8] => [i32, i64, f32, u8, i8]);
