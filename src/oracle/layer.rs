//! What a layer does to one exact sum.

use super::expected::{Estimate, F32, Precision};
use crate::element::Kind;
use crate::options::{Activation, Bias, Convention, Layer, Requantize, Rounding};

/// A layer at one row and column. A value that is missing there makes the methods give `None`.
pub struct Place<'a> {
    pub layer: &'a Layer<'a>,
    pub row: usize,
    pub column: usize,
}

impl Place<'_> {
    pub fn zero_points(&self) -> Option<[f64; 2]> {
        let Some([a, b]) = self.layer.zero_points else { return Some([0.0; 2]) };
        Some([a.at(self.row, self.column)?.into(), b.at(self.row, self.column)?.into()])
    }

    pub fn scales(&self) -> Option<[f32; 2]> {
        let Some([a, b]) = self.layer.scales else { return Some([1.0; 2]) };
        Some([a.at(self.row, self.column)?, b.at(self.row, self.column)?])
    }

    fn bias(&self) -> Option<f64> {
        match self.layer.bias {
            Some(Bias::F32(bias)) => bias.at(self.row, self.column).map(f64::from),
            Some(Bias::F64(bias)) => bias.at(self.row, self.column),
            Some(Bias::I32(bias)) => bias.at(self.row, self.column).map(f64::from),
            None => Some(0.0),
        }
    }

    /// The bias, activation and requantization of an integer sum.
    pub fn integer(&self, sum: i32, output: Kind) -> Option<i32> {
        let sum = sum.wrapping_add(self.bias()? as i32);
        let sum = match self.layer.activation {
            Some(Activation::Relu) => sum.max(0),
            Some(Activation::Clamp(least, greatest)) => sum.max(least as i32).min(greatest as i32),
            _ => sum,
        };
        let Some(Requantize { convention, zero_point }) = self.layer.requantize else { return Some(sum) };
        let scaled = match convention {
            Convention::Onnx { scale } => {
                let [a, b] = self.scales()?;
                libm::rint(f64::from(sum) * f64::from(a * b / scale.at(self.row, self.column)?)) as i64
            }
            Convention::Tosa { multiplier, shift, rounding } => {
                let divisor = 2_i128.checked_pow(shift.at(self.row, self.column)?.try_into().ok()?)?;
                let twice = rounding == Rounding::Double && divisor > 1 << 31;
                let round = divisor / 2 + if twice { (1 << 30) * if sum < 0 { -1 } else { 1 } } else { 0 };
                (i128::from(sum) * i128::from(multiplier.at(self.row, self.column)?) + round).div_euclid(divisor) as i64
            }
        };
        let (least, greatest) = if output == Kind::U8 { (0, 255) } else { (-128, 127) };
        Some(scaled.saturating_add(zero_point.at(self.row, self.column)?.into()).clamp(least, greatest) as i32)
    }

    /// The bias and activation of a float sum.
    pub fn float(&self, mut sum: Estimate, precision: Precision) -> Option<Estimate> {
        if self.layer.bias.is_some() {
            sum = sum.plus(self.bias()?, precision);
        }
        let Some(activation) = self.layer.activation else { return Some(sum) };
        let (x, is_f32) = (sum.value, precision == F32);
        let rounded = |bound: f64| if is_f32 { f64::from(bound as f32) } else { bound };
        let clamped = |least: f64, greatest: f64| {
            if x.is_nan() { x } else { x.max(rounded(least)).min(rounded(greatest)) }
        };
        let share = match activation {
            Activation::Relu => return Some(sum.mapped(clamped(0.0, f64::INFINITY), 1.0, 0.0)),
            Activation::Clamp(least, greatest) => {
                return Some(sum.mapped(clamped(least, greatest), 1.0, 0.0));
            }
            Activation::Gelu => (1.0 + libm::erf(x / core::f64::consts::SQRT_2)) / 2.0,
            Activation::GeluTanh => {
                (1.0 + libm::tanh(libm::sqrt(core::f64::consts::FRAC_2_PI) * (x + 0.044715 * x * x * x))) / 2.0
            }
            Activation::Silu => (1.0 + libm::tanh(x / 2.0)) / 2.0,
        };
        let accuracy = if x.is_finite() { (x.abs() + sum.error) * if is_f32 { 5e-7 } else { 2e-15 } } else { 0.0 };
        // None of the three is steeper than 1.13.
        Some(sum.mapped(if share == 0.0 { 0.0 } else { x * share }, 1.13, accuracy + precision.least))
    }
}
