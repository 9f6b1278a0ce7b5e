//! Weights as a file stores them: rows of bytes.

use std::borrow::Cow;

use anyhow::{Context, Result};
use tiermul::{Blocks, Format, bf16, f16};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    F32,
    F16,
    Bf16,
    Blocks(Format),
}

impl Encoding {
    pub fn named(name: &str) -> Result<Self> {
        let floats = [("F32", Self::F32), ("F16", Self::F16), ("BF16", Self::Bf16)];
        let mut all = floats.into_iter().chain(Format::all().map(|format| (format.name(), Self::Blocks(format))));
        Ok(all.find(|&(known, _)| known == name).with_context(|| format!("its type, {name}, is not supported"))?.1)
    }
}

/// Never empty.
#[derive(Clone)]
pub struct Matrix<'a> {
    pub encoding: Encoding,
    pub rows: usize,
    pub columns: usize,
    pub bytes: Cow<'a, [u8]>,
}

impl Matrix<'_> {
    pub fn numbers<T, const N: usize>(&self, from_bytes: impl Fn([u8; N]) -> T) -> Vec<T> {
        self.bytes.as_chunks().0.iter().map(|&bytes| from_bytes(bytes)).collect()
    }

    pub fn floats(&self) -> Result<Vec<f32>> {
        Ok(match self.encoding {
            Encoding::F32 => self.numbers(f32::from_le_bytes),
            Encoding::F16 => self.numbers(|bytes| f16::from_le_bytes(bytes).to_f32_const()),
            Encoding::Bf16 => self.numbers(|bytes| bf16::from_le_bytes(bytes).to_f32_const()),
            Encoding::Blocks(format) => {
                let mut floats = vec![0.0; self.rows * self.columns];
                Blocks::new(format, &self.bytes, &[self.rows, self.columns])?.dequantize(&mut floats)?;
                floats
            }
        })
    }

    /// A copy of these rows, in this order.
    pub fn pick(&self, rows: impl Iterator<Item = usize>) -> Matrix<'static> {
        let len = self.bytes.len() / self.rows;
        let rows: Vec<_> = rows.map(|row| &self.bytes[row * len..][..len]).collect();
        Matrix { rows: rows.len(), bytes: rows.concat().into(), ..*self }
    }

    pub fn quantize(&self, format: Format) -> Result<Matrix<'static>> {
        let mut bytes = vec![0; self.rows * self.columns / format.block_len() * format.block_bytes()];
        format.quantize(&self.floats()?, &mut bytes)?;
        Ok(Matrix { encoding: Encoding::Blocks(format), bytes: bytes.into(), ..*self })
    }
}
