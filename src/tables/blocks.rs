//! Encoded weights: the block formats, grouped integers and 8-bit floats.

use super::block_kernels::FormatKernels;
use super::family::{Base, Encodings, Family};
use super::floats::{FloatOperand, floats};
use super::fp8_kernels::Fp8Kernels;
use crate::format::{FORMAT_COUNT, grouped};
use crate::operand::Element;
use crate::tier::arch::TIER_COUNT;

/// Each format borrowed, and then packed.
pub static FORMAT_KERNELS: [[FormatKernels; 2]; FORMAT_COUNT] =
    for_each_format!(|F| [FormatKernels::new::<F, false>(), FormatKernels::new::<F, true>()]);
pub static GROUPED_KERNELS: [FormatKernels; grouped::KINDS.len()] =
    for_each_grouped!(|F| FormatKernels::new::<F, true>());
/// E4M3, and then E5M2.
pub static FP8_KERNELS: [[Fp8Kernels; TIER_COUNT]; 2] =
    [for_each_tier!(|T| Fp8Kernels::new::<Base<T>, true>()), for_each_tier!(|T| Fp8Kernels::new::<Base<T>, false>())];

pub const FORMATS: Encodings = Encodings::Blocks(FORMAT_KERNELS.as_flattened());
pub const GROUPED: Encodings = Encodings::Blocks(&GROUPED_KERNELS);
pub const FP8: Encodings = Encodings::Fp8(&FP8_KERNELS);

/// The encoded operand counts as `f32`.
pub const fn encoded<A: FloatOperand, B: FloatOperand, C: Element>(encodings: &'static Encodings) -> Family {
    Family { encoded: Some(encodings), direct: None, ..floats::<A, B, C>() }
}
