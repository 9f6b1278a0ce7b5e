//! Products on random data.

use anyhow::Result;

use super::{Entry, Matrix, Suite};
use crate::workload::{Layout, Layouts, Shape, Types};

/// One pairing from each family of kernels.
const DEFAULT_TYPES: [&str; 3] = ["f32xf32", "u8xi8", "f32xu8"];
const CUBES: [usize; 3] = [64, 256, 1024];
/// A feed-forward layer of a language model with a billion weights, as (n, k).
const LAYER: (usize, usize) = (6912, 1152);
/// x ← Wᵀ·x reads a square table along its other axis.
const TRANSPOSED_MATVEC: Shape = Shape::new(1, 2048, 2048);

/// The built-in set: cubes, a layer at each batch size, and a transposed matvec.
pub fn standard(types: &[Types], batch_sizes: &[usize]) -> Result<Suite<'static>> {
    let cubes = CUBES.map(|size| Shape::new(size, size, size));
    let shapes = cubes.into_iter().chain(layer(batch_sizes)).map(|shape| (shape, Layout::RowMajor));
    suite(types, &shapes.chain([(TRANSPOSED_MATVEC, Layout::ColumnMajor)]).collect::<Vec<_>>())
}

pub fn layer(batch_sizes: &[usize]) -> Vec<Shape> {
    batch_sizes.iter().map(|&m| Shape::new(m, LAYER.0, LAYER.1)).collect()
}

pub fn with_shapes(types: &[Types], shapes: &[Shape]) -> Result<Suite<'static>> {
    suite(types, &shapes.iter().map(|&shape| (shape, Layout::RowMajor)).collect::<Vec<_>>())
}

fn suite(types: &[Types], shapes: &[(Shape, Layout)]) -> Result<Suite<'static>> {
    let types = match types {
        [] => DEFAULT_TYPES.into_iter().map(str::parse).collect::<Result<_>>()?,
        named => named.to_vec(),
    };
    let entries = types.into_iter().flat_map(|types| {
        shapes.iter().map(move |&(shape, w)| {
            let name = if w == Layout::RowMajor { "random" } else { "random, transposed" };
            let matrices = vec![Matrix { name: name.into(), bytes: None }];
            Entry { types, shape, layouts: Layouts { w, ..Layouts::default() }, matrices }
        })
    });
    Ok(Suite { entries: entries.collect(), ..Suite::default() })
}
