//! An exact result, and how far from it a right answer may lie.

use core::marker::PhantomData;

use crate::element::Kind;
use crate::{Element, bf16, f16};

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

    /// `alpha·Σab + beta·previous`, summed in `f32` in any order.
    pub(super) fn float_sum(
        factors: impl Iterator<Item = ([f64; 2], f64)>,
        alpha: f64,
        beta: f64,
        previous: f64,
    ) -> Self {
        let (mut sum, mut magnitude, mut terms) = (0.0, 0.0, 0.0);
        if alpha != 0.0 {
            for ([a, min], b) in factors {
                sum += (a + min) * b;
                let size = (a.abs() + min.abs()) * b.abs();
                magnitude += if size.is_finite() { size } else { 0.0 };
                terms += 1.0;
            }
        }
        let scaled =
            |factor: f64, value: f64| if factor == 0.0 || terms == 0.0 { 0.0 } else { factor * value };
        let old = if beta == 0.0 { 0.0 } else { beta * previous };
        let total = scaled(alpha.abs(), magnitude) + if old.is_finite() { old.abs() } else { 0.0 };

        let roundings = (terms + 2.0) * f64::from(f32::EPSILON) / 2.0;
        let gamma = if roundings < 1.0 { roundings / (1.0 - roundings) } else { f64::INFINITY };
        // Each product, and each scaling of a partial sum, may lose up to the smallest subnormal.
        let underflow = (terms + 2.0) * (1.0 + scaled(alpha.abs(), 1.0)) * f64::from(f32::from_bits(1));
        let error = if total == 0.0 { 0.0 } else { gamma * total };
        let value = scaled(alpha, sum) + old;
        // Half the spacing of a narrow output's values, relative and at the least, and the largest of them.
        let (roundoff, least, largest) = match C::KIND {
            Kind::F16 => {
                (f16::EPSILON.to_f64() / 2.0, f16::MIN_POSITIVE_SUBNORMAL.to_f64() / 2.0, f16::MAX.to_f64())
            }
            Kind::Bf16 => (
                bf16::EPSILON.to_f64() / 2.0,
                bf16::MIN_POSITIVE_SUBNORMAL.to_f64() / 2.0,
                bf16::MAX.to_f64(),
            ),
            _ => (0.0, 0.0, f64::from(f32::MAX)),
        };
        let reach = if value.is_finite() { value.abs() + error + underflow } else { 0.0 };
        Self {
            value,
            bound: error + underflow + if roundoff == 0.0 { 0.0 } else { (roundoff * reach).max(least) },
            may_overflow: reach > largest
                || total.max(magnitude) * (1.0 + gamma.min(1.0)) > f64::from(f32::MAX),
            output: PhantomData,
        }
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
