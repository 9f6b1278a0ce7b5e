//! What a layer does to one exact sum.

use super::expected::{Estimate, F32, Precision};
use crate::layer::{Activation, Bias, Convention, Layer, Per, Requantize, Rounding};
use crate::operand::Kind;

/// A layer at one row and column. A value that is missing there makes the methods give `None`.
pub struct Place<'a> {
    pub layer: &'a Layer<'a>,
    /// For each operand: which of its batch entries it is, and how many it has.
    pub entries: [[usize; 2]; 2],
    pub row: usize,
    pub column: usize,
}

impl Place<'_> {
    pub fn zero_points(&self) -> Option<[f64; 2]> {
        let Some([a, b]) = self.layer.zero_points else { return Some([0.0; 2]) };
        Some([self.of_operand(a, 0, 0)?.into(), self.of_operand(b, 0, 1)?.into()])
    }

    pub fn scales(&self) -> Option<[f32; 2]> {
        let Some([a, b]) = self.layer.scales else { return Some([1.0; 2]) };
        Some([self.of_operand(a, 1, 0)?, self.of_operand(b, 1, 1)?])
    }

    fn of_operand<T: Copy>(&self, per: Per<'_, T>, option: usize, side: usize) -> Option<T> {
        let ([entry, entries], values) = (self.entries[side], per.values());
        if !self.layer.by_entry[option][side] || values.len() == 1 {
            return per.at(self.row, self.column);
        }
        let (each, line) = (values.len() / entries, [self.row, self.column][side]);
        let own = values.chunks_exact(each.max(1)).nth(entry).filter(|_| each * entries == values.len())?;
        own.get(if each == 1 { 0 } else { line }).copied()
    }

    fn biases(&self) -> impl Iterator<Item = Option<f64>> {
        self.layer.biases.iter().flatten().map(|bias| match bias {
            Bias::F32(bias) => bias.at(self.row, self.column).map(f64::from),
            Bias::F64(bias) => bias.at(self.row, self.column),
            Bias::I32(bias) => bias.at(self.row, self.column).map(f64::from),
        })
    }

    /// The biases, activation and requantization of an integer sum.
    pub fn integer(&self, sum: i128, output: Kind) -> Option<i128> {
        let sum = sum + self.biases().sum::<Option<f64>>()? as i128;
        let (least, greatest) = match self.layer.activation {
            Some(Activation::Relu) => (0.0, f64::INFINITY),
            Some(Activation::Clamp(least, greatest)) => (least, greatest),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        let clamped = sum.max(libm::ceil(least) as i128).min(libm::floor(greatest) as i128);
        let Some(Requantize { convention, zero_point }) = self.layer.requantize else { return Some(clamped) };
        let scaled = match convention {
            Convention::Onnx { scale } => {
                let ([a, b], scale) = (self.scales()?.map(f64::from), f64::from(scale.at(self.row, self.column)?));
                let ends = [least, greatest].map(|bound| to_24_bits(to_24_bits(bound) / scale));
                let real = sum as f64 * to_24_bits(to_24_bits(a * b) / scale);
                libm::rint(real.max(ends[0].min(ends[1])).min(ends[0].max(ends[1]))) as i128
            }
            Convention::Tosa { multiplier, shift, rounding } => {
                let divisor = 2_i128.checked_pow(shift.at(self.row, self.column)?.try_into().ok()?)?;
                let twice = rounding == Rounding::Double && divisor > 1 << 31;
                let round = divisor / 2 + if twice { (1 << 30) * if clamped < 0 { -1 } else { 1 } } else { 0 };
                let product = clamped.saturating_mul(multiplier.at(self.row, self.column)?.into());
                product.saturating_add(round).div_euclid(divisor)
            }
        };
        let (least, greatest) = if output == Kind::U8 { (0, 255) } else { (-128, 127) };
        Some(scaled.saturating_add(zero_point.at(self.row, self.column)?.into()).clamp(least, greatest))
    }

    /// The biases and activation of a float sum.
    pub fn float(&self, mut sum: Estimate, precision: Precision) -> Option<Estimate> {
        for bias in self.biases() {
            sum = sum.plus(bias?, precision);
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

/// What an `f32` would hold if its exponent had no limits.
fn to_24_bits(value: f64) -> f64 {
    let (fraction, exponent) = libm::frexp(value);
    libm::scalbn(f64::from(fraction as f32), exponent)
}
