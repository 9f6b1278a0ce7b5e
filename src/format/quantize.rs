//! Turns `f32` weights into Q8_0 and Q4_0 blocks.

use super::Format;
use crate::error::{Cause, Error};
use crate::support::Axes;
use crate::tier::portable::halves::f32_to_half;

const LEN: usize = 32;
const LARGEST_HALF: f32 = 65_504.0;

impl Format {
    /// Quantizes whole blocks of weights into `bytes`. Only [`Q8_0`](Self::Q8_0) and [`Q4_0`](Self::Q4_0) can.
    ///
    /// The bytes are those that ggml's reference quantizers give.
    ///
    /// ```
    /// # use tiermul::{Blocks, Format};
    /// let weights = [63.5_f32; 64];
    /// let mut bytes = vec![0; weights.len() / 32 * Format::Q8_0.block_bytes()];
    /// Format::Q8_0.quantize(&weights, &mut bytes)?;
    /// let mut decoded = [0.0; 64];
    /// Blocks::new(Format::Q8_0, &bytes, &[2, 32])?.dequantize(&mut decoded)?;
    /// assert_eq!(decoded, weights);
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    ///
    /// # Errors
    /// For another format, unless the slices are the same whole number of blocks, or if a weight is NaN or too
    /// large for an f16 scale. `bytes` is then untouched.
    pub fn quantize(self, weights: &[f32], bytes: &mut [u8]) -> Result<(), Error> {
        type Quantizer = fn(&[f32], &mut [u8]);
        let (quantize, largest_code): (Quantizer, f32) = match self {
            Self::Q8_0 => (q8_0, 127.0),
            Self::Q4_0 => (q4_0, 8.0),
            _ => return Err(Cause::NoQuantizer { format: self.name() }.into()),
        };
        self.check_size(Axes::new(&[weights.len()], 1), self.block_bytes(), bytes.len())?;
        let fits = |weight: &f32| weight.abs() <= largest_code * LARGEST_HALF;
        if let Some((index, &weight)) = weights.iter().enumerate().find(|(_, weight)| !fits(weight)) {
            return Err(Cause::Unquantizable { format: self.name(), index, weight: weight.into() }.into());
        }
        weights
            .chunks_exact(LEN)
            .zip(bytes.chunks_exact_mut(self.block_bytes()))
            .for_each(|(from, to)| quantize(from, to));
        Ok(())
    }
}

/// Writes a block's scale as f16, and returns its inverse. The codes follow the scale before that rounding.
fn write_scale(scale: f32, block: &mut [u8]) -> f32 {
    block[..2].copy_from_slice(&f32_to_half(scale).to_le_bytes());
    // A scale too small to invert is 0 as f16, whatever the codes.
    Some(1.0 / scale).filter(|inverse| inverse.is_finite()).unwrap_or(0.0)
}

/// The first weight of the greatest magnitude.
fn extreme(weights: &[f32]) -> f32 {
    weights.iter().fold(0.0, |most, &weight| if weight.abs() > most.abs() { weight } else { most })
}

/// Ties round away from zero.
fn q8_0(weights: &[f32], block: &mut [u8]) {
    let inverse = write_scale(extreme(weights).abs() / 127.0, block);
    for (byte, &weight) in block[2..].iter_mut().zip(weights) {
        *byte = libm::roundf(weight * inverse) as i8 as u8;
    }
}

/// Ties round up.
fn q4_0(weights: &[f32], block: &mut [u8]) {
    // The codes reach further below zero than above, so the extreme takes that end whatever its sign.
    let inverse = write_scale(extreme(weights) / -8.0, block);
    let code = |weight: f32| ((weight * inverse + 8.5) as u8).min(15);
    for (index, byte) in block[2..].iter_mut().enumerate() {
        *byte = code(weights[index]) | code(weights[index + LEN / 2]) << 4;
    }
}
