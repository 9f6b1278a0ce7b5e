//! Test data for each element type and block format.

use std::iter::repeat_n;
use std::ops::RangeInclusive;

use anyhow::Result;
use bytemuck::Pod;
use fastrand::Rng;
use tiermul::{Blocks, Element, Format, bf16, f16};

use crate::memory;

/// Finding a good block takes many draws, so a large matrix picks from this many.
const DISTINCT_BLOCKS: usize = 64;
/// For a block's largest weight: nothing overflows, and no subnormals slow the timing.
const MODERATE: RangeInclusive<f32> = 0.25..=8.0;

pub trait Value: Element + Pod {
    /// Put in an output before a run, to show if it is read or left unwritten.
    const POISON: Self;

    fn random(rng: &mut Rng) -> Self;
    fn real(self) -> f64;
}

impl Value for f32 {
    const POISON: Self = Self::NAN;

    fn random(rng: &mut Rng) -> Self {
        2.0 * rng.f32() - 1.0
    }

    fn real(self) -> f64 {
        self.into()
    }
}

impl Value for f64 {
    const POISON: Self = Self::NAN;

    fn random(rng: &mut Rng) -> Self {
        2.0 * rng.f64() - 1.0
    }

    fn real(self) -> f64 {
        self
    }
}

macro_rules! half_values {
    ($($half:ident),*) => {$(
        impl Value for $half {
            const POISON: Self = Self::NAN;

            fn random(rng: &mut Rng) -> Self {
                Self::from_f32_const(f32::random(rng))
            }

            fn real(self) -> f64 {
                self.to_f64_const()
            }
        }
    )*};
}

half_values!(f16, bf16);

macro_rules! integer_values {
    ($($integer:ident),*) => {$(
        impl Value for $integer {
            const POISON: Self = Self::MAX;

            /// A quarter are the extremes, where a saturating instruction goes wrong.
            fn random(rng: &mut Rng) -> Self {
                let any = rng.$integer(..);
                [Self::MIN, Self::MAX, any, any, any, any, any, any][rng.usize(..8)]
            }

            fn real(self) -> f64 {
                self.into()
            }
        }
    )*};
}

integer_values!(u8, i8);

macro_rules! sum_values {
    ($($sum:ident),*) => {$(
        impl Value for $sum {
            const POISON: Self = Self::MAX;

            /// It is only ever an output, and leaves room for the sum that is added to it.
            fn random(rng: &mut Rng) -> Self {
                (rng.i32(..) / 2).into()
            }

            fn real(self) -> f64 {
                self as f64
            }
        }
    )*};
}

sum_values!(i32, i64);

/// `len` bytes of whole blocks, whose codes and sub-scales cover their full range.
pub fn random_blocks(format: Format, len: usize, rng: &mut Rng) -> Result<Vec<u8>> {
    let distinct = DISTINCT_BLOCKS.min(len / format.block_bytes());
    let choices: Vec<_> = (0..distinct).map(|_| moderate_block(format, rng)).collect::<Result<_>>()?;
    let mut bytes = memory::try_collect(repeat_n(0, len))?;
    for block in bytes.chunks_exact_mut(format.block_bytes()) {
        block.copy_from_slice(&choices[rng.usize(..distinct)]);
    }
    Ok(bytes)
}

/// Any bytes are a block, but most have a huge, tiny or non-finite scale.
fn moderate_block(format: Format, rng: &mut Rng) -> Result<Vec<u8>> {
    let (mut block, mut weights) = (vec![0; format.block_bytes()], vec![0.0_f32; format.block_len()]);
    loop {
        rng.fill(&mut block);
        Blocks::new(format, &block, &[1, weights.len()])?.dequantize(&mut weights)?;
        let largest = weights.iter().map(|weight| weight.abs()).max_by(f32::total_cmp);
        if largest.is_some_and(|largest| MODERATE.contains(&largest)) {
            return Ok(block);
        }
    }
}
