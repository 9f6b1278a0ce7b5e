//! Draws weights whose scales lie apart from their codes: grouped integers, and FP8.

use anyhow::Result;
use fastrand::Rng;

use crate::problem::normal;
use crate::{Buffer, Element, Fp8, Grouping};

/// The side of the square of FP8 weights that shares a scale.
const TILE: usize = 128;
/// About the largest of a tile's standard normal values. It gets the largest code.
const TILE_PEAK: f32 = 4.0;
/// Rounding is slow, so later FP8 codes repeat these. A prime, so that rows differ.
const DISTINCT_CODES: usize = 65_521;

pub struct Scaled {
    pub codes: Buffer,
    pub scales: Buffer,
    pub zero_points: Buffer,
    /// The value of every weight.
    pub decoded: Vec<f32>,
}

/// In `MatMulNBits`' layout: low bits first, and each row's zero points padded to whole bytes.
pub fn grouped(grouping @ Grouping { bits, group_len }: Grouping, [n, k]: [usize; 2], rng: &mut Rng) -> Result<Scaled> {
    let (groups, per_byte) = (k / group_len, 8 / bits);
    let zero_pitch = groups.next_multiple_of(per_byte);
    let codes = Buffer::random(Element::Grouped(grouping), n * k, rng)?;
    let zero_points = Buffer::random(Element::U8, n * zero_pitch / per_byte, rng)?;
    let scales = scales(n * groups, 0.5_f32.powi(bits as i32 - 1), rng)?;
    let field = |bytes: &[u8], index: usize| {
        f32::from(bytes[index / per_byte] >> (index % per_byte * bits) & u8::MAX >> (8 - bits))
    };
    let mut decoded = Vec::with_capacity(n * k);
    for (group, scale) in scales.as_slice::<f32>().iter().enumerate() {
        let zero = field(zero_points.as_slice(), group / groups * zero_pitch + group % groups);
        let bytes = &codes.as_slice()[group * group_len / per_byte..];
        decoded.extend((0..group_len).map(|index| (field(bytes, index) - zero) * scale));
    }
    Ok(Scaled { codes, scales, zero_points, decoded })
}

/// Normal values, so that subnormal codes are as rare as in a model. The tiles' scales are row-major.
pub fn fp8(kind: Fp8, [n, k]: [usize; 2], rng: &mut Rng) -> Result<Scaled> {
    let magnitudes = magnitudes(kind);
    let largest = magnitudes.len() - 1;
    let unit = TILE_PEAK / magnitudes[largest];
    let round = |value: f32| {
        let code = magnitudes.partition_point(|&magnitude| magnitude * unit < value.abs()).min(largest);
        (code as u8 | u8::from(value < 0.0) << 7, magnitudes[code].copysign(value))
    };
    let distinct: Vec<_> = (0..DISTINCT_CODES).map(|_| round(normal(rng))).collect();
    let scales = scales(n.div_ceil(TILE) * k.div_ceil(TILE), unit, rng)?;
    let mut codes = Buffer::zeroed(Element::Float8(kind), n * k)?;
    let mut decoded = Vec::with_capacity(n * k);
    let mut drawn = distinct.iter().cycle();
    for (row, bytes) in codes.as_mut_slice::<u8>().chunks_mut(k).enumerate() {
        let scales = &scales.as_slice::<f32>()[row / TILE * k.div_ceil(TILE)..];
        for ((column, byte), &(code, value)) in bytes.iter_mut().enumerate().zip(&mut drawn) {
            *byte = code;
            decoded.push(value * scales[column / TILE]);
        }
    }
    Ok(Scaled { codes, scales, zero_points: Buffer::zeroed(Element::U8, 0)?, decoded })
}

/// The value of each finite code without a sign, in order.
fn magnitudes(kind: Fp8) -> Vec<f32> {
    let (fraction_bits, bias, largest) = match kind {
        Fp8::E4M3 => (3, 7, 0x7e),
        Fp8::E5M2 => (2, 15, 0x7b),
    };
    let value = |code: i32| {
        let (exponent, fraction) = (code >> fraction_bits, code % (1 << fraction_bits));
        let significand = fraction + (i32::from(exponent > 0) << fraction_bits);
        significand as f32 * 2_f32.powi(exponent.max(1) - bias - fraction_bits)
    };
    (0..=largest).map(value).collect()
}

/// Far enough apart that a product which takes the wrong one fails its check.
fn scales(count: usize, mean: f32, rng: &mut Rng) -> Result<Buffer> {
    let mut scales = Buffer::zeroed(Element::F32, count)?;
    scales.as_mut_slice().fill_with(|| mean * (0.5 + rng.f32()));
    Ok(scales)
}
