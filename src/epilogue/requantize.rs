//! Brings `i32` sums into the range of a byte, by ONNX's or TOSA's rules.

use super::Epilogue;
use super::finish::{Run, buffer};
use crate::element::Kind;
use crate::options::{Convention, Per, Requantize, Rounding};

/// Any larger value saturates whatever the zero point, so it is cut down before it can overflow.
const REACH: i32 = 512;

#[inline(always)]
pub fn requantize(sums: &mut [i32], epilogue: &Epilogue<'_>, run: Run) {
    let Some(Requantize { convention, zero_point }) = &epilogue.requantize else { return };
    match convention {
        Convention::Onnx { scale } => {
            let [left, right] = epilogue.scales.unwrap_or([Per::Tensor(1.0); 2]);
            let (mut first, mut second, mut third) = (buffer(), buffer(), buffer());
            let inputs = run.values(&left, &mut first).iter().zip(run.values(&right, &mut second));
            for ((sum, (left, right)), output) in sums.iter_mut().zip(inputs).zip(run.values(scale, &mut third)) {
                *sum = onnx(*sum, left * right / output);
            }
        }
        Convention::Tosa { multiplier, shift, rounding } => {
            let (mut first, mut second) = (buffer(), buffer());
            let factors = run.values(multiplier, &mut first).iter().zip(run.values(shift, &mut second));
            let nudge = if *rounding == Rounding::Double { 1 << 30 } else { 0 };
            sums.iter_mut()
                .zip(factors)
                .for_each(|(sum, (&multiplier, &shift))| *sum = tosa(*sum, multiplier, shift, nudge));
        }
    }
    let least = if epilogue.output == Kind::I8 { -128 } else { 0 };
    for (sum, &zero_point) in sums.iter_mut().zip(run.values(zero_point, &mut buffer())) {
        *sum = sum.wrapping_add(zero_point).max(least).min(least + 255);
    }
}

#[inline(always)]
fn onnx(sum: i32, multiplier: f32) -> i32 {
    /// Adding it leaves the nearest integer, ties to even, in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    // A multiplier that has overflowed still takes 0 to 0.
    let scaled = if sum == 0 { 0.0 } else { f64::from(sum) * f64::from(multiplier) };
    let raised = if scaled > f64::from(-REACH) { scaled } else { f64::from(-REACH) };
    (if raised < f64::from(REACH) { raised } else { f64::from(REACH) } + ROUNDER).to_bits() as i32
}

#[inline(always)]
fn tosa(sum: i32, multiplier: i32, shift: i32, nudge: i64) -> i32 {
    let nudge = if shift <= 31 {
        0
    } else if sum < 0 {
        -nudge
    } else {
        nudge
    };
    let round = 1_i64.wrapping_shl(shift.wrapping_sub(1) as u32).wrapping_add(nudge);
    let scaled = i64::from(sum).wrapping_mul(multiplier.into()).wrapping_add(round).wrapping_shr(shift as u32);
    scaled.clamp((-REACH).into(), REACH.into()) as i32
}
