//! What a group of activations becomes before it meets a block of weights, and what one becomes in bf16.

use crate::format::Format;
use crate::kernel::quantized::MAX_BLOCK_LEN;

#[derive(Default)]
pub struct Group {
    /// Magnitudes from here up stay as they are.
    outlier: f32,
    /// The largest of the rest.
    largest: f32,
}

impl Group {
    pub fn new(format: Format, activations: impl Iterator<Item = f32>) -> Self {
        let mut sorted = [0.0; MAX_BLOCK_LEN];
        sorted.iter_mut().zip(activations).for_each(|(to, activation)| *to = activation.abs());
        Self::of_magnitudes(format, sorted)
    }

    /// Not generic, so that the sort is compiled once.
    fn of_magnitudes(format: Format, mut sorted: [f32; MAX_BLOCK_LEN]) -> Self {
        sorted.sort_unstable_by(|one, other| other.total_cmp(one));
        if !sorted[0].is_finite() {
            return Self { outlier: f32::NAN, largest: f32::NAN };
        }
        let nonzero = sorted.iter().filter(|&&magnitude| magnitude != 0.0).count();
        let typical = sorted[(format.block_len() / 8).min(nonzero.saturating_sub(1))];
        // Sixteen times the power of two below it, with subnormals counted as one binade.
        let binade = if typical.is_normal() { libm::ilogbf(typical) } else { -127 };
        let mut outlier = libm::scalbnf(16.0, binade);
        if format == Format::MXFP4 {
            outlier = outlier.min(f32::MAX / 1024.0);
        }
        Self { outlier, largest: sorted.into_iter().find(|&magnitude| magnitude < outlier).unwrap_or(0.0) }
    }

    pub fn rounded(&self, activation: f32) -> f64 {
        let (factor, mut scale) = (127.0 / self.largest, self.largest / 127.0);
        let code = match self.largest {
            _ if activation.abs() >= self.outlier => return activation.into(),
            0.0 => 0.0,
            _ if factor.is_finite() => activation * factor,
            _ => {
                if f64::from(scale) < f64::from(self.largest) / 127.0 {
                    scale = scale.next_up();
                }
                activation / scale
            }
        };
        f64::from(libm::rintf(code)) * f64::from(scale)
    }
}

/// The nearest bf16, ties to even.
pub fn nearest_bf16(value: f64) -> f64 {
    if !value.is_normal() {
        return value;
    }
    // It has eight significant bits, and the exponents of an `f32`.
    let unit = libm::scalbn(1.0, libm::ilogb(value).max(f32::MIN_EXP - 1) - 7);
    f64::from((libm::rint(value / unit) * unit) as f32)
}
