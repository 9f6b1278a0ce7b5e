//! An exact result, and how far from it a right answer may lie.

use core::marker::PhantomData;

use crate::operand::{Element, Kind};

/// A float type's unit roundoff, and its least and largest positive values.
#[derive(Clone, Copy, PartialEq)]
pub struct Precision {
    roundoff: f64,
    pub least: f64,
    largest: f64,
}

const fn precision(epsilon: f64, least: f64, largest: f64) -> Precision {
    Precision { roundoff: epsilon / 2.0, least, largest }
}

pub const F64: Precision = precision(f64::EPSILON, f64::from_bits(1), f64::MAX);
pub const F32: Precision = precision(f32::EPSILON as f64, f32::from_bits(1) as f64, f32::MAX as f64);
/// Of the instructions for bf16: they may round to odd, and flush each product and each sum.
pub const FLUSHING: Precision = precision(2.0 * f32::EPSILON as f64, 2.0 * f32::MIN_POSITIVE as f64, f32::MAX as f64);
const F16: Precision = precision(1.0 / 1024.0, 1.0 / (1 << 24) as f64, 65_504.0);
const BF16: Precision = precision(1.0 / 128.0, f32::from_bits(1 << 16) as f64, f32::from_bits(0x7f7f << 16) as f64);

/// A value on its way through a float computation.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// How far a computed value may be from it.
    pub error: f64,
    /// Whether some order of the steps could have overflowed.
    may_overflow: bool,
    /// Whether a later step could have made that finite again.
    may_be_anything: bool,
}

impl Estimate {
    pub fn exactly(value: f64) -> Self {
        Self { value, error: 0.0, may_overflow: false, may_be_anything: false }
    }

    /// `alpha·scale·Σab + beta·previous`, summed in `precision` in any order. A factor `a` has two parts.
    pub fn sum(
        precision: Precision,
        factors: impl Iterator<Item = ([f64; 2], f64)>,
        [alpha, beta]: [f64; 2],
        scale: Option<f64>,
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
        let (alpha, factor) = if terms == 0.0 { (0.0, 0.0) } else { (alpha, scale.unwrap_or(1.0)) };
        let old = if beta == 0.0 { 0.0 } else { beta * previous };
        let total = (alpha * factor).abs() * magnitude + if previous.is_finite() { old.abs() } else { 0.0 };

        let roundings = (terms + if scale.is_some() { 4.0 } else { 2.0 }) * precision.roundoff;
        let gamma = if roundings < 1.0 { roundings / (1.0 - roundings) } else { f64::INFINITY };
        // The value itself has been rounded four times.
        let rounding = if total == 0.0 { 0.0 } else { (gamma + 4.0 * F64.roundoff) * total };
        // Each product, and each scaling of a partial sum, may lose up to the smallest subnormal.
        let losses = (terms + 2.0) * (1.0 + alpha.abs() * factor.abs().max(1.0));
        let largest = total.max(magnitude);
        let may_overflow = largest * (1.0 + gamma.min(1.0)) >= precision.largest;
        Self {
            value: alpha * (factor * sum) + old,
            error: rounding + losses * precision.least,
            may_overflow,
            may_be_anything: false,
        }
    }

    /// For a sum that may lack terms of that magnitude in all. An infinite one then gives NaN.
    pub fn maybe_lacking(self, magnitude: f64) -> Self {
        Self { error: self.error + magnitude, may_overflow: self.may_overflow || !magnitude.is_finite(), ..self }
    }

    pub fn plus(self, other: f64, precision: Precision) -> Self {
        Self { value: self.value + other, ..self }.rounded(precision, 2.0)
    }

    /// The result of a function with at most this slope, computed to within `accuracy`.
    pub fn mapped(self, value: f64, slope: f64, accuracy: f64) -> Self {
        Self { value, error: self.error * slope + accuracy, may_be_anything: self.may_overflow, ..self }
    }

    /// The sum of two values that were computed apart.
    pub fn joined(self, other: Self, precision: Precision) -> Self {
        let (value, error) = (self.value + other.value, self.error + other.error);
        let cancelled = [self, other].map(|part| if part.value.is_finite() { part.value.abs() } else { 0.0 });
        let error = error + 2.0 * precision.roundoff * (cancelled[0] + cancelled[1]);
        Self { value, error, may_overflow: self.may_overflow || other.may_overflow, ..self }.rounded(precision, 1.0)
    }

    fn admits(self, found: f64) -> bool {
        let Self { value, error, may_overflow, may_be_anything } = self;
        if found.is_finite() {
            may_be_anything || (value.is_finite() && (found - value).abs() <= error)
        } else if value.is_nan() {
            found.is_nan()
        } else {
            found == value || may_overflow
        }
    }

    fn rounded(self, precision: Precision, times: f64) -> Self {
        let reach = if self.value.is_finite() { self.value.abs() + self.error } else { 0.0 };
        let error = self.error + times * (precision.roundoff * reach).max(precision.least / 2.0);
        Self { error, may_overflow: self.may_overflow || reach > precision.largest, ..self }
    }
}

/// The right value of one output element of type `C`.
#[derive(Clone, Copy, Debug)]
pub struct Expected<C> {
    estimate: Estimate,
    imaginary: Estimate,
    /// For an integer output, which an `f64` might not hold.
    integer: Option<i128>,
    output: PhantomData<C>,
}

impl<C: Element> Expected<C> {
    pub(super) fn new(estimate: Estimate) -> Self {
        let estimate = match C::KIND {
            Kind::F16 => estimate.rounded(F16, 1.0),
            Kind::Bf16 => estimate.rounded(BF16, 1.0),
            _ => estimate,
        };
        Self { estimate, imaginary: Estimate::exactly(0.0), integer: None, output: PhantomData }
    }

    pub(super) fn complex([estimate, imaginary]: [Estimate; 2]) -> Self {
        Self { estimate, imaginary, integer: None, output: PhantomData }
    }

    pub(super) fn unchanged(value: C) -> Self {
        if C::KIND.is_integer() {
            Self::integer(C::as_i64(value).into())
        } else {
            Self::complex(C::as_pair(value).map(Estimate::exactly))
        }
    }

    pub(super) fn integer(value: i128) -> Self {
        Self {
            estimate: Estimate::exactly(value as f64),
            imaginary: Estimate::exactly(0.0),
            integer: Some(value),
            output: PhantomData,
        }
    }

    /// The imaginary part of the result, without rounding.
    pub fn imaginary(&self) -> f64 {
        self.imaginary.value
    }

    /// The result without rounding, or its real part.
    pub fn value(&self) -> f64 {
        self.estimate.value
    }

    /// How far a right answer may be from [`value`](Self::value): 0 for integers, and for floats
    /// γ(k+2)·(|alpha|·Σ|ab| + |beta·c|) plus underflow and the rounding of each later step. For a complex
    /// number it is the greater of its parts' bounds. Under [`bf16_activations`](crate::Matmul::bf16_activations) the
    /// value is that of the rounded activations, γ counts each rounding twice, underflow starts at the least normal
    /// number, and a term with a subnormal factor may be missing.
    pub fn bound(&self) -> f64 {
        self.estimate.error.max(self.imaginary.error)
    }

    /// Whether `found` is a right answer. It must be NaN or infinite where the value is, and may be only
    /// there and where a partial sum could overflow. An integer that doesn't fit `C` admits nothing.
    pub fn admits(&self, found: C) -> bool {
        if let Some(integer) = self.integer {
            return integer == C::as_i64(found).into();
        }
        let [real, imaginary] = C::as_pair(found);
        self.estimate.admits(real) && self.imaginary.admits(imaginary)
    }
}
