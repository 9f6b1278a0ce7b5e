//! `f16` and `bf16`.

use half::{bf16, f16};

use super::family::{Base, F32, Family, Multiplies, Pairing};
use super::floats::{FloatOperand, floats};
use super::kernels::{Packers, RightKernels};
use super::matrices::for_bf16;
use super::matrix_kernels::{ByTier, MatrixKernels};
use crate::kernel::{Source, Widened};
use crate::layer::round_to_bf16;
use crate::operand::{Element, Kind};
use crate::simd::Lanewise;
use crate::tier::arch::TIER_COUNT;

float_operands! { |T|
    f16 => F32, Widened<F32<T>, f16>, floats;
    bf16 => F32, Widened<F32<T>, bf16>, floats;
}

static MATRICES: ByTier<MatrixKernels> = for_bf16();

const fn halves<A: FloatOperand, B: FloatOperand, C: Element>() -> Family {
    match (A::KIND, B::KIND) {
        (Kind::F16, _) | (_, Kind::F16) => floats::<A, B, C>(),
        _ => Family { matrices: Some([&MATRICES; 2]), round: Some(round_to_bf16), ..floats::<A, B, C>() },
    }
}

multiplies!(halves: [f16, bf16] * [f32, f16, bf16] => [f32, f16, bf16]);
multiplies!(halves: [f32] * [f16, bf16] => [f32, f16, bf16]);
multiplies!(floats: [f32] * [f32] => [f16, bf16]);
