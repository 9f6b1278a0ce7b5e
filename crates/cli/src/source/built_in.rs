//! Products on random data.

use anyhow::Result;

use super::{Entry, Matrix, Suite};
use crate::workload::{Layout, Layouts, Shape, Types};

/// One pairing from each family of kernels.
const DEFAULT_TYPES: [&str; 4] = ["f32xf32", "f64xf64", "u8xi8", "f32xu8"];
/// The commonest weights of language models, which run only the layer.
const MODEL_TYPES: [&str; 5] = ["f32xbf16", "f32xQ8_0", "f32xQ4_0", "f32xQ4_K", "f32xQ6_K"];
/// Their longest prompt, which keeps the whole set under a minute although the slow tiers run it too.
const MODEL_BATCH_LIMIT: usize = 64;
const CUBES: [usize; 3] = [64, 256, 1024];
/// A feed-forward layer of a language model with a billion weights, as (n, k).
const LAYER: (usize, usize) = (6912, 1152);
/// x ← Wᵀ·x reads a square table along its other axis.
const TRANSPOSED_MATVEC: Shape = Shape::new(1, 2048, 2048);

/// The built-in set: cubes, a layer at each batch size, and a transposed matvec.
pub fn standard(named: &[Types], batch_sizes: &[usize]) -> Result<Suite<'static>> {
    suite(named, |types| {
        if named.is_empty() && MODEL_TYPES.contains(&types.name) {
            let capped: Vec<_> = batch_sizes.iter().map(|&m| m.min(MODEL_BATCH_LIMIT)).collect();
            return layer_entries(types, &capped);
        }
        let cubes = CUBES.map(|size| entry(types, types.fit(Shape::new(size, size, size)), Layout::RowMajor));
        // Blocks always run along k.
        let transposed = types.format().is_none().then(|| entry(types, TRANSPOSED_MATVEC, Layout::ColumnMajor));
        cubes.into_iter().chain(layer_entries(types, batch_sizes)).chain(transposed).collect()
    })
}

pub fn layer(named: &[Types], batch_sizes: &[usize]) -> Result<Suite<'static>> {
    suite(named, |types| layer_entries(types, batch_sizes))
}

/// Of the default types, only those whose blocks divide a shape's k run it.
pub fn with_shapes(named: &[Types], shapes: &[Shape]) -> Result<Suite<'static>> {
    suite(named, |types| {
        let fits = |shape: &&Shape| types.format().is_none_or(|format| shape.k.is_multiple_of(format.block_len()));
        let shapes = shapes.iter().filter(|shape| !named.is_empty() || fits(shape));
        shapes.map(|&shape| entry(types, shape, Layout::RowMajor)).collect()
    })
}

fn suite(named: &[Types], entries: impl Fn(Types) -> Vec<Entry<'static>>) -> Result<Suite<'static>> {
    let types = match named {
        [] => DEFAULT_TYPES.into_iter().chain(MODEL_TYPES).map(str::parse).collect::<Result<_>>()?,
        named => named.to_vec(),
    };
    Ok(Suite { entries: types.into_iter().flat_map(entries).collect(), ..Suite::default() })
}

fn layer_entries(types: Types, batch_sizes: &[usize]) -> Vec<Entry<'static>> {
    let shapes = batch_sizes.iter().map(|&m| types.fit(Shape::new(m, LAYER.0, LAYER.1)));
    shapes.map(|shape| entry(types, shape, Layout::RowMajor)).collect()
}

fn entry(types: Types, shape: Shape, w: Layout) -> Entry<'static> {
    let name = if w == Layout::RowMajor { "random" } else { "random, transposed" };
    let matrices = vec![Matrix { name: name.into(), bytes: None }];
    Entry { types, shape, layouts: Layouts { w, ..Layouts::default() }, matrices }
}
