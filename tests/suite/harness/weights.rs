//! Owned weights in a block format.

use std::ops::Range;

use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use tiermul::{Blocks, Format, f16};

/// Bytes that give some format its least or greatest code or sub-scale.
pub const EXTREME_BYTES: [u8; 5] = [0x00, 0xff, 0x80, 0x7f, 0x77];

/// What the blocks hold. A part with no byte to repeat is random.
#[derive(Clone, Copy, Debug)]
pub struct Filling {
    pub codes: Option<u8>,
    pub sub_scales: Option<u8>,
    /// Whether scales take any finite magnitude, not just those near 1.
    pub wide_scales: bool,
}

impl Filling {
    pub const RANDOM: Self = Self { codes: None, sub_scales: None, wide_scales: false };

    pub fn all() -> impl Strategy<Value = Self> {
        let byte = || prop::option::weighted(0.2, select(&EXTREME_BYTES));
        let parts = (byte(), byte(), prop::bool::weighted(0.3));
        parts.prop_map(|(codes, sub_scales, wide_scales)| Self { codes, sub_scales, wide_scales })
    }

    fn fill(self, format: Format, block: &mut [u8], rng: &mut Rng) {
        let (scales, sub_scales) = scales_and_sub_scales(format);
        for (at, byte) in block.iter_mut().enumerate() {
            let repeated = if sub_scales.contains(&at) { self.sub_scales } else { self.codes };
            *byte = repeated.unwrap_or_else(|| rng.u8(..));
        }
        match format {
            // Every byte is a finite scale.
            Format::NVFP4 if !self.wide_scales => block[scales].fill_with(|| rng.u8(0x30..=0x40)),
            Format::NVFP4 => block[scales].fill_with(|| rng.u8(..)),
            Format::IQ1_M => {
                let mut scale = [0; 2];
                self.fill_scales(&mut scale, rng);
                for (nibble, byte) in block[scales].iter_mut().skip(1).step_by(2).enumerate() {
                    *byte = *byte & 15 | scale[nibble / 2] >> (nibble % 2 * 4) << 4;
                }
            }
            _ => self.fill_scales(&mut block[scales], rng),
        }
    }

    fn fill_scales(self, scales: &mut [u8], rng: &mut Rng) {
        for scale in scales.chunks_mut(2) {
            if let [exponent] = scale {
                // Larger ones would overflow most results.
                *exponent = rng.u8(if self.wide_scales { 0..=228 } else { 126..=129 });
            } else {
                let (least, most) =
                    if self.wide_scales { (f16::ZERO, f16::MAX) } else { (f16::from_f32_const(0.25), f16::ONE) };
                let bits = rng.u16(least.to_bits()..=most.to_bits()) | u16::from(rng.bool()) << 15;
                scale.copy_from_slice(&bits.to_le_bytes());
            }
        }
    }
}

/// Where a block has its f16 scale and minimum or its exponent byte, and where its integer sub-scales.
fn scales_and_sub_scales(format: Format) -> (Range<usize>, Range<usize>) {
    use Format::*;
    match format {
        MXFP4 => (0..1, 0..0),
        Q4_0 | Q5_0 | Q8_0 | IQ4_NL | Q1_0 | Q2_0 | IQ1_S | IQ2_XXS | IQ3_XXS => (0..2, 0..0),
        Q4_1 | Q5_1 | NVFP4 => (0..4, 0..0),
        Q2_K => (80..84, 0..16),
        Q3_K => (108..110, 96..108),
        Q4_K | Q5_K => (0..4, 4..16),
        Q6_K => (208..210, 192..208),
        IQ4_XS => (0..2, 2..8),
        IQ1_M => (48..56, 48..56),
        IQ2_XS => (0..2, 66..74),
        IQ2_S => (0..2, 74..82),
        IQ3_S => (0..2, 106..110),
        TQ1_0 => (52..54, 0..0),
        TQ2_0 => (64..66, 0..0),
        _ => panic!("the tests don't know where {format} has its scales"),
    }
}

pub fn byte_len(format: Format, shape: &[usize]) -> usize {
    shape.iter().product::<usize>() / format.block_len() * format.block_bytes()
}

pub struct Weights {
    format: Format,
    shape: Vec<usize>,
    /// The blocks between two margins of 0xff, which as a scale is NaN.
    buffer: Vec<u8>,
    margin: usize,
}

impl Weights {
    pub fn new(format: Format, shape: &[usize], bytes: &[u8], margin: usize) -> Self {
        let poison = vec![0xff; margin];
        Self { format, shape: shape.to_vec(), buffer: [&poison, bytes, &poison].concat(), margin }
    }

    pub fn random(format: Format, shape: &[usize], filling: Filling, margin: usize, rng: &mut Rng) -> Self {
        let mut bytes = vec![0; byte_len(format, shape)];
        bytes.chunks_mut(format.block_bytes()).for_each(|block| filling.fill(format, block, rng));
        Self::new(format, shape, &bytes, margin)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.margin..self.buffer.len() - self.margin]
    }

    /// The codes, and the scales.
    pub fn planes(&self) -> [Vec<u8>; 2] {
        let (place, mut planes) = (scales_and_sub_scales(self.format).0, [Vec::new(), Vec::new()]);
        for (at, &byte) in self.bytes().iter().enumerate() {
            planes[usize::from(place.contains(&(at % self.format.block_bytes())))].push(byte);
        }
        planes
    }

    pub fn blocks(&self) -> Blocks<'_> {
        Blocks::new(self.format, self.bytes(), &self.shape).unwrap()
    }
}

pub fn dequantized(blocks: Blocks) -> Vec<f32> {
    let mut floats = vec![f32::NAN; blocks.shape().iter().product()];
    blocks.dequantize(&mut floats).unwrap();
    floats
}
