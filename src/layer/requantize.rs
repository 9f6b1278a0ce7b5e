//! Brings integer sums into the range of a byte, by ONNX's or TOSA's rules.

use core::ops::AddAssign;

use super::activation::clamp;
use super::epilogue::Epilogue;
use super::options::{Activation, Convention, Per, Requantize, Rounding};
use super::segment::{Segment, buffer};
use crate::operand::Kind;

/// Any larger value saturates whatever the zero point, so it is cut down before it can overflow.
const REACH: i32 = 512;

/// `i32`, or `i64` for sums that may outgrow it.
pub trait Integer: Copy + Ord + From<i32> + AddAssign {
    fn saturating_from(value: f64) -> Self;
    fn to_f64(self) -> f64;
    /// `(self * multiplier + round) >> shift`, within [`REACH`].
    fn rescaled(self, multiplier: i32, round: i64, shift: u32) -> Self;
}

macro_rules! integers {
    ($($integer:ty: $double:ty),*) => {$(
        impl Integer for $integer {
            inline_fns! {
                fn saturating_from(value: f64) -> Self { value as Self }
                fn to_f64(self) -> f64 { self as f64 }
                fn rescaled(self, multiplier: i32, round: i64, shift: u32) -> Self {
                    let product = <$double>::from(self).wrapping_mul(multiplier.into());
                    product.wrapping_add(round.into()).wrapping_shr(shift).clamp((-REACH).into(), REACH.into()) as Self
                }
            }
        }
    )*};
}

integers!(i32: i64, i64: i128);

#[inline(always)]
pub fn requantize<T: Integer>(sums: &mut [T], epilogue: &Epilogue<'_>, segment: Segment) {
    let Some(Requantize { convention, zero_point }) = &epilogue.requantize else { return };
    match convention {
        Convention::Onnx { scale } => onnx(sums, epilogue, scale, segment),
        Convention::Tosa { multiplier, shift, rounding } => {
            let (mut first, mut second) = (buffer(), buffer());
            let factors = segment.values(multiplier, &mut first).iter().zip(segment.values(shift, &mut second));
            let nudge = if *rounding == Rounding::Double { 1 << 30 } else { 0 };
            for (sum, (&multiplier, &shift)) in sums.iter_mut().zip(factors) {
                *sum = tosa(*sum, multiplier, shift, nudge);
            }
        }
    }
    let least = if epilogue.output == Kind::I8 { -128 } else { 0 };
    for (sum, &zero_point) in sums.iter_mut().zip(segment.values(zero_point, &mut buffer())) {
        *sum += zero_point.into();
        *sum = clamp(*sum, least.into(), (least + 255).into());
    }
}

/// Rounds to `f32`'s precision, ties to even, but keeps `f64`'s range.
#[inline(always)]
fn single(value: f64) -> f64 {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let bits = value.to_bits();
    f64::from_bits(bits.wrapping_add((1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1)) >> DROPPED << DROPPED)
}

/// It also applies the activation, whose bounds are real values.
#[inline(always)]
fn onnx<T: Integer>(sums: &mut [T], epilogue: &Epilogue<'_>, scale: &Per<'_, f32>, segment: Segment) {
    /// Adding it leaves the nearest integer, ties to even, in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let [left, right] = epilogue.scales.as_ref().unwrap_or(&[Per::Tensor(1.0); 2]);
    let left = f64::from(left.of(segment.row, 0));
    let (mut first, mut second) = (buffer(), buffer());
    let (rights, outputs) = (segment.values(right, &mut first), segment.values(scale, &mut second));
    let scaled =
        |sum: T, right: f32, output: f32| sum.to_f64() * single(single(left * f64::from(right)) / f64::from(output));
    let rounded = |value: f64| T::from((clamp(value, f64::from(-REACH), f64::from(REACH)) + ROUNDER).to_bits() as i32);
    let each = sums.iter_mut().zip(rights.iter().zip(outputs));
    let Some(bounds) = epilogue.activation.and_then(Activation::bounds) else {
        return each.for_each(|(sum, (&right, &output))| *sum = rounded(scaled(*sum, right, output)));
    };
    let [least, greatest] = bounds.map(single);
    for (sum, (&right, &output)) in each {
        let (from, to) = (single(least / f64::from(output)), single(greatest / f64::from(output)));
        let (from, to) = if output < 0.0 { (to, from) } else { (from, to) };
        *sum = rounded(clamp(scaled(*sum, right, output), from, to));
    }
}

#[inline(always)]
fn tosa<T: Integer>(sum: T, multiplier: i32, shift: i32, nudge: i64) -> T {
    let nudge = if shift <= 31 {
        0
    } else if sum < T::from(0) {
        -nudge
    } else {
        nudge
    };
    sum.rescaled(multiplier, 1_i64.wrapping_shl(shift.wrapping_sub(1) as u32).wrapping_add(nudge), shift as u32)
}
