//! Real weights: some rows of each matrix of a model.

use std::path::Path;

use anyhow::{Result, ensure};
use tiermul_models::{Files, Tensor};

use crate::ggml::Ggml;
use crate::{Buffer, Element};

/// A multiple of every height that ggml repacks.
pub const ROWS: usize = 64;

/// `ROWS` evenly spaced rows of a matrix.
pub struct Matrix {
    pub name: String,
    pub columns: usize,
    pub values: Vec<f32>,
}

/// In order of name. Leaves out the matrices that have no relative error: all zero, or not finite.
pub fn matrices(path: &Path, ggml: Ggml) -> Result<Vec<Matrix>> {
    let files = Files::open(path)?;
    let mut matrices = Vec::new();
    for Tensor { name, type_name, shape, bytes } in files.tensors()? {
        let element = match type_name.as_str() {
            "F32" => Element::F32,
            "F16" => Element::F16,
            "BF16" => Element::Bf16,
            _ => continue,
        };
        let &[rows @ (ROWS..), columns @ (1..)] = shape.as_slice() else { continue };
        let row_bytes = element.bytes(columns);
        let mut chosen = Buffer::zeroed(element, ROWS * columns)?;
        for (index, row) in chosen.as_mut_slice().chunks_mut(row_bytes).enumerate() {
            row.copy_from_slice(&bytes[index * rows / ROWS * row_bytes..][..row_bytes]);
        }
        let values = ggml.decode(&chosen)?;
        if values.iter().all(|value| value.is_finite()) && values.iter().any(|&value| value != 0.0) {
            matrices.push(Matrix { name, columns, values });
        }
    }
    ensure!(!matrices.is_empty(), "no f32, f16 or bf16 matrix has {ROWS} rows or more");
    matrices.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(matrices)
}
