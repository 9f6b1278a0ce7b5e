//! Packed weights of any type, and their product with rows of activations.

use anyhow::Result;
use tiermul::{Activations, Blocks, Element, Format, Matmul, Packed, View, ViewMut, bf16, f16};

use crate::matrix::{Encoding, Matrix};

enum Weights {
    F32(Packed<f32>),
    F16(Packed<f16>),
    Bf16(Packed<bf16>),
    Blocks(Packed<Format>),
}

/// Matrices that take the same input, and whose outputs lie side by side.
pub struct Linear {
    /// Each with the number of its outputs.
    parts: Vec<(Weights, usize)>,
    inputs: usize,
    outputs: usize,
}

/// Rows of activations, ready for the products that take them.
pub enum Input<'a> {
    Floats(View<'a, f32>),
    Quantized(Activations<'a>),
}

impl<'a> Input<'a> {
    /// Quantizes `x` now if several products would each do so.
    pub fn new(matmul: Matmul, x: &'a [f32], takers: &[&Linear]) -> Result<Self> {
        let x = View::new(x, &[x.len() / takers[0].inputs, takers[0].inputs])?;
        let formats = takers.iter().flat_map(|linear| &linear.parts).filter_map(|(weights, _)| match weights {
            Weights::Blocks(w) => Some(w.format()),
            _ => None,
        });
        Ok(if formats.clone().count() > 1 { Self::Quantized(matmul.quantize(x, formats)?) } else { Self::Floats(x) })
    }
}

impl Linear {
    /// Neighbours of one encoding become one product, which reads and quantizes the input once.
    pub fn new(matrices: &[Matrix], matmul: Matmul) -> Result<Self> {
        let (inputs, mut parts) = (matrices[0].columns, Vec::new());
        for alike in matrices.chunk_by(|a, b| a.encoding == b.encoding) {
            let mut fused = alike[0].clone();
            for matrix in &alike[1..] {
                fused.bytes.to_mut().extend_from_slice(&matrix.bytes);
                fused.rows += matrix.rows;
            }
            parts.push((pack(&fused, matmul)?, fused.rows));
        }
        Ok(Self { parts, inputs, outputs: matrices.iter().map(|matrix| matrix.rows).sum() })
    }

    /// `y = x·Wᵀ`, with `matmul`'s options.
    pub fn apply(&self, matmul: Matmul, x: &[f32], y: &mut [f32]) -> Result<()> {
        self.apply_shared(matmul, &Input::new(matmul, x, &[self])?, y)
    }

    /// The same, for an input that others take too.
    pub fn apply_shared(&self, matmul: Matmul, input: &Input, y: &mut [f32]) -> Result<()> {
        let x = match input {
            Input::Floats(x) => *x,
            Input::Quantized(x) => x.view(),
        };
        let mut first = 0;
        for (weights, outputs) in &self.parts {
            let y = ViewMut::new(y, &[x.shape()[0], self.outputs])?.slice(1, first..first + outputs)?;
            match (weights, input) {
                (Weights::F32(w), _) => matmul.run(x, w.t(), y),
                (Weights::F16(w), _) => matmul.run(x, w.t(), y),
                (Weights::Bf16(w), _) => matmul.run(x, w.t(), y),
                (Weights::Blocks(w), Input::Floats(_)) => matmul.run(x, w.t(), y),
                (Weights::Blocks(w), Input::Quantized(x)) => matmul.run(x, w.t(), y),
            }?;
            first += outputs;
        }
        Ok(())
    }

    /// Reads a row of the first matrix back.
    pub fn row(&self, row: usize, floats: &mut [f32]) -> Result<()> {
        match &self.parts[0].0 {
            Weights::F32(w) => w.copy_row(row, floats)?,
            Weights::F16(w) => widen_row(w, row, floats)?,
            Weights::Bf16(w) => widen_row(w, row, floats)?,
            Weights::Blocks(w) => w.dequantize_row(row, floats)?,
        }
        Ok(())
    }
}

fn widen_row<T: Element + Default + Into<f32>>(weights: &Packed<T>, row: usize, floats: &mut [f32]) -> Result<()> {
    let mut halves = vec![T::default(); floats.len()];
    weights.copy_row(row, &mut halves)?;
    floats.iter_mut().zip(halves).for_each(|(float, half)| *float = half.into());
    Ok(())
}

fn pack(matrix: &Matrix, matmul: Matmul) -> Result<Weights> {
    let shape = &[matrix.rows, matrix.columns];
    Ok(match matrix.encoding {
        Encoding::F32 => Weights::F32(matmul.pack(View::new(&matrix.floats()?, shape)?)?),
        Encoding::F16 => Weights::F16(matmul.pack(View::new(&matrix.numbers(f16::from_le_bytes), shape)?)?),
        Encoding::Bf16 => Weights::Bf16(matmul.pack(View::new(&matrix.numbers(bf16::from_le_bytes), shape)?)?),
        Encoding::Blocks(format) => Weights::Blocks(matmul.pack(Blocks::new(format, &matrix.bytes, shape)?)?),
    })
}
