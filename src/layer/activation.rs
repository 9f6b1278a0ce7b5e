//! The activation functions. Those for `f32` have no branches or calls, so that they vectorise.

use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::options::Activation;
use crate::simd::{Lane, ROUNDER};

/// `2·√(2/π)` and that times 0.044715: `0.5·(1 + tanh(u))` is the logistic function of `2·u`.
const TANH_TERMS: [f64; 2] = [1.595_769_121_605_730_8, 0.071_354_816_272_600_25];

pub trait Activate: Lane + PartialOrd {
    /// For the functions that have no bounds.
    fn smooth(sums: &mut [Self], activation: Activation);

    #[inline(always)]
    fn activate(sums: &mut [Self], activation: Activation) {
        let Some([least, greatest]) = activation.bounds() else { return Self::smooth(sums, activation) };
        let (least, greatest) = (Self::from_f64(least), Self::from_f64(greatest));
        sums.iter_mut().for_each(|sum| *sum = clamp(*sum, least, greatest));
    }
}

/// By comparisons, since `min` and `max` drop NaN and may take either zero.
#[inline(always)]
pub fn clamp<T: PartialOrd>(value: T, least: T, greatest: T) -> T {
    let raised = if value < least { least } else { value };
    if raised > greatest { greatest } else { raised }
}

impl Activate for f64 {
    #[inline(never)]
    fn smooth(sums: &mut [f64], activation: Activation) {
        for x in sums {
            let share = match activation {
                Activation::Gelu => libm::erfc(-*x * core::f64::consts::FRAC_1_SQRT_2) / 2.0,
                Activation::GeluTanh => 1.0 / (1.0 + libm::exp(-*x * (TANH_TERMS[0] + TANH_TERMS[1] * *x * *x))),
                _ => 1.0 / (1.0 + libm::exp(-*x)),
            };
            *x = if share == 0.0 { -0.0 } else { *x * share };
        }
    }
}

impl Activate for f32 {
    #[inline(always)]
    fn smooth(sums: &mut [f32], activation: Activation) {
        if activation == Activation::Gelu {
            return sums.iter_mut().for_each(|x| *x = gelu(*x));
        }
        let [linear, cubic] =
            if activation == Activation::Silu { [1.0, 0.0] } else { TANH_TERMS.map(|term| term as f32) };
        for x in sums {
            let near = limit(*x, 100.0);
            let exponent = near * (linear + cubic * near * near);
            *x = if exponent < -MAX_EXPONENT { -0.0 } else { *x / (1.0 + exp(-exponent)) };
        }
    }
}

/// `exp` of anything nearer to 0 is a normal number.
const MAX_EXPONENT: f32 = 87.0;

/// Keeps `x` within `±most`, and NaN as it is.
#[inline(always)]
fn limit(x: f32, most: f32) -> f32 {
    clamp(x, -most, most)
}

/// Stops growing and shrinking at `±MAX_EXPONENT`.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// ln 2 in two parts, the first short enough that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, (core::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    let x = limit(x, MAX_EXPONENT);
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2[0] - (rounded - ROUNDER) * LN_2[1];
    let mut series = 1.0 / 5040.0;
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series * rest + 1.0 / factorial;
    }
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// By formula 7.1.26 of Abramowitz and Stegun, which gives `erfc` within 1.5e-7.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    const FAR: f32 = 13.0;
    let z = limit(x, FAR).abs() * FRAC_1_SQRT_2;
    let t = 1.0 / (1.0 + 0.327_591_1 * z);
    let mut series = 0.0;
    for coefficient in [1.061_405_4, -1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6] {
        series = (series + coefficient) * t;
    }
    let tail = 0.5 * series * exp(-z * z);
    if x < -FAR { -0.0 } else { x * if x < 0.0 { tail } else { 1.0 - tail } }
}
