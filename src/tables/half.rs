//! `f16` and `bf16`.

use half::{bf16, f16};

use super::family::{Base, F32, Family, Multiplies, Pairing};
use super::floats::{FloatOperand, floats};
use super::kernels::{Packers, RightKernels};
use crate::kernel::{Source, Widened};
use crate::operand::Kind;
use crate::simd::Lanewise;
use crate::tier::arch::TIER_COUNT;

float_operands! { |T|
    f16 => F32, Widened<F32<T>, f16>, floats;
    bf16 => F32, Widened<F32<T>, bf16>, floats;
}

multiplies!(floats: [f16, bf16] * [f32, f16, bf16] => [f32, f16, bf16]);
multiplies!(floats: [f32] * [f16, bf16] => [f32, f16, bf16]);
multiplies!(floats: [f32] * [f32] => [f16, bf16]);
