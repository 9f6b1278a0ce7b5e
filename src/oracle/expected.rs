//! An exact result, and how far from it a right answer may lie.

use core::marker::PhantomData;

use crate::element::Kind;
use crate::{Element, bf16, f16};

/// A float type's unit roundoff, and its least and largest positive values.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    roundoff: f64,
    least: f64,
    largest: f64,
}

pub(super) const F64: Precision =
    Precision { roundoff: f64::EPSILON / 2.0, least: f64::from_bits(1), largest: f64::MAX };
pub(super) const F32: Precision = Precision {
    roundoff: f32::EPSILON as f64 / 2.0,
    least: f32::from_bits(1) as f64,
    largest: f32::MAX as f64,
};
const F16: Precision = Precision {
    roundoff: f16::EPSILON.to_f64_const() / 2.0,
    least: f16::from_bits(1).to_f64_const(),
    largest: f16::MAX.to_f64_const(),
};
const BF16: Precision = Precision {
    roundoff: bf16::EPSILON.to_f64_const() / 2.0,
    least: bf16::from_bits(1).to_f64_const(),
    largest: bf16::MAX.to_f64_const(),
};

/// The right value of one output element of type `C`.
#[derive(Clone, Copy, Debug)]
pub struct Expected<C> {
    value: f64,
    bound: f64,
    /// Whether some order of adding the terms could overflow the sum type.
    may_overflow: bool,
    output: PhantomData<C>,
}

impl<C: Element> Expected<C> {
    pub(super) fn exactly(value: f64) -> Self {
        Self { value, bound: 0.0, may_overflow: false, output: PhantomData }
    }

    /// `alpha·Σab + beta·previous`, summed in `precision` in any order.
    pub(super) fn float_sum(
        precision: Precision,
        factors: impl Iterator<Item = ([f64; 2], f64)>,
        alpha: f64,
        beta: f64,
        previous: f64,
    ) -> Self {
        let (mut sum, mut lost, mut magnitude, mut terms) = (0.0_f64, 0.0_f64, 0.0, 0.0);
        for ([a, min], b) in factors.take_while(|_| alpha != 0.0) {
            let term = (a + min) * b;
            let next = sum + term;
            // What the addition drops is kept, so that the oracle's own error doesn't grow with the depth.
            lost += if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
            if a.is_finite() && min.is_finite() && b.is_finite() {
                magnitude += (a.abs() + min.abs()) * b.abs();
            }
            (sum, terms) = (next, terms + 1.0);
        }
        let sum = if lost.is_finite() { sum + lost } else { sum };
        let scaled =
            |factor: f64, value: f64| if factor == 0.0 || terms == 0.0 { 0.0 } else { factor * value };
        let old = if beta == 0.0 { 0.0 } else { beta * previous };
        let total = scaled(alpha.abs(), magnitude) + if previous.is_finite() { old.abs() } else { 0.0 };

        let roundings = (terms + 2.0) * precision.roundoff;
        let gamma = if roundings < 1.0 { roundings / (1.0 - roundings) } else { f64::INFINITY };
        // The value itself has been rounded four times.
        let error = if total == 0.0 { 0.0 } else { (gamma + 4.0 * F64.roundoff) * total };
        // Each product, and each scaling of a partial sum, may lose up to the smallest subnormal.
        let error = error + (terms + 2.0) * (1.0 + scaled(alpha.abs(), 1.0)) * precision.least;
        let value = scaled(alpha, sum) + old;
        let reach = if value.is_finite() { value.abs() + error } else { 0.0 };
        let (narrowing, output) = match C::KIND {
            Kind::F16 => ((F16.roundoff * reach).max(F16.least / 2.0), F16),
            Kind::Bf16 => ((BF16.roundoff * reach).max(BF16.least / 2.0), BF16),
            _ => (0.0, precision),
        };
        let may_overflow =
            reach > output.largest || total.max(magnitude) * (1.0 + gamma.min(1.0)) >= precision.largest;
        Self { value, bound: error + narrowing, may_overflow, output: PhantomData }
    }

    /// The result without rounding.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// How far a right answer may be from [`value`](Self::value): 0 for integers, and for floats
    /// γ(k+2)·(|alpha|·Σ|ab| + |beta·c|) plus underflow and the output's rounding.
    pub fn bound(&self) -> f64 {
        self.bound
    }

    /// Whether `found` is a right answer. It must be NaN or infinite where the value is, and may be only
    /// there and where a partial sum could overflow.
    pub fn admits(&self, found: C) -> bool {
        let found = found.to_f64();
        if found.is_finite() {
            self.value.is_finite() && (found - self.value).abs() <= self.bound
        } else if self.value.is_nan() {
            found.is_nan()
        } else {
            found == self.value || self.may_overflow
        }
    }
}
