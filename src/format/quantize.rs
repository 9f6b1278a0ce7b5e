//! Turns `f32` weights into Q8_0 and Q4_0 blocks.

use half::f16;

use super::Format;
use crate::error::{Cause, Error};

const LEN: usize = 32;

impl Format {
    /// Quantizes whole blocks of weights into `bytes`. Only [`Q8_0`](Self::Q8_0) and [`Q4_0`](Self::Q4_0) can.
    ///
    /// Each weight gets the nearest code under its block's scale, once that has been rounded to f16.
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
            _ => return Err(Cause::NoQuantizer { format: self }.into()),
        };
        self.check_size(&[weights.len()], bytes.len())?;
        let fits = |weight: &f32| weight.abs() <= largest_code * f16::MAX.to_f32_const();
        if let Some((index, &weight)) = weights.iter().enumerate().find(|(_, weight)| !fits(weight)) {
            return Err(Cause::Unquantizable { format: self, index, weight }.into());
        }
        weights
            .chunks_exact(LEN)
            .zip(bytes.chunks_exact_mut(self.block_bytes()))
            .for_each(|(from, to)| quantize(from, to));
        Ok(())
    }
}

/// Writes the scale that maps the weight of greatest magnitude to `extreme_code`, and returns it as stored.
fn write_scale(weights: &[f32], block: &mut [u8], extreme_code: impl Fn(f32) -> f32) -> f32 {
    let extreme = weights.iter().fold(0.0_f32, |most, &weight| if weight.abs() > most.abs() { weight } else { most });
    let scale = f16::from_f32(extreme / extreme_code(extreme));
    block[..2].copy_from_slice(&scale.to_le_bytes());
    scale.to_f32()
}

/// A scale of 0 gives NaN or an infinity, either of which still becomes some code.
fn nearest(weight: f32, scale: f32, least: i32, most: i32) -> i32 {
    (libm::rintf(weight / scale) as i32).clamp(least, most)
}

fn q8_0(weights: &[f32], block: &mut [u8]) {
    let scale = write_scale(weights, block, |extreme| 127.0_f32.copysign(extreme));
    for (byte, &weight) in block[2..].iter_mut().zip(weights) {
        *byte = nearest(weight, scale, -127, 127) as u8;
    }
}

fn q4_0(weights: &[f32], block: &mut [u8]) {
    // The codes reach further below zero than above, so the extreme takes that end whatever its sign.
    let scale = write_scale(weights, block, |_| -8.0);
    let code = |weight: f32| (nearest(weight, scale, -8, 7) + 8) as u8;
    for (index, byte) in block[2..].iter_mut().enumerate() {
        *byte = code(weights[index]) | code(weights[index + LEN / 2]) << 4;
    }
}
