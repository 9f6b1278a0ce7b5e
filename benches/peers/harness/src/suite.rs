//! The standard cases, and the ratio that each must reach.

use std::fmt;

use crate::Element::{Bf16, Block, F16, F32, I8, U8};
use crate::Layout::{Kn, Nk};
use crate::element::{FORMATS, Format, Types};
use crate::{Case, Element, Layout};

pub struct Entry {
    pub group: &'static str,
    pub case: Case,
    pub must_reach: Option<f64>,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.group, self.case)
    }
}

pub fn entries() -> Vec<Entry> {
    let cubes = [64, 128, 256, 512, 1024, 2048].map(|size| [size; 3]);
    let tables = [1024, 2048, 4096].map(|size| [1, size, size]);
    let groups = [
        group("cube", (F32, F32), &cubes, &[Kn, Nk], Some(1.0)),
        group("matvec", (F32, F32), &layers(&[1]), &[Nk, Kn], Some(1.0)),
        group("batch", (F32, F32), &layers(&[2, 4, 7, 16]), &[Nk], Some(1.25)),
        group("prefill", (F32, F32), &layers(&[512]), &[Nk], Some(1.0)),
        group("matvec", (U8, I8), &layers(&[1]), &[Nk], Some(1.3)),
        group("batch", (U8, I8), &layers(&[7]), &[Nk], Some(1.0)),
        group("prefill", (U8, I8), &layers(&[512]), &[Nk], Some(1.0)),
        group("table", (F32, U8), &tables, &[Kn], None),
    ];
    let halves = [F16, Bf16].map(|half| encoded(half, [1.05, 1.15, 1.05, 1.05]));
    let blocks = FORMATS.map(|format| encoded(Block(format), block_ratios(format)));
    groups.into_iter().chain(halves).chain(blocks).flatten().collect()
}

/// The formats that most model files hold must beat ggml, and the rest be level with it.
fn block_ratios(format: Format) -> [f64; 4] {
    match format.name {
        "q4_0" | "q5_0" | "q8_0" | "q4_k" | "q6_k" => [1.2, 1.7, 1.8, 1.25],
        _ => [1.0; 4],
    }
}

/// f32 activations against `weights`, on the shapes where k is whole blocks.
fn encoded(weights: Element, [matvec, batch, prefill, dram]: [f64; 4]) -> Vec<Entry> {
    let whole_blocks = |&[_, _, k]: &[usize; 3]| k.is_multiple_of(weights.block_len());
    // The same model's output layer, or else as many weights in longer rows.
    let far_beyond_l3 = [[1, 262_144, 1152], [1, 73_728, 4096]].into_iter().find(whole_blocks);
    let groups = [
        ("matvec", layers(&[1]), matvec),
        ("batch", layers(&[7]), batch),
        ("prefill", layers(&[512]), prefill),
        ("dram", Vec::from_iter(far_beyond_l3), dram),
    ];
    let entries = groups.into_iter().flat_map(|(name, mut shapes, ratio)| {
        shapes.retain(whole_blocks);
        group(name, (F32, weights), &shapes, &[Nk], Some(ratio))
    });
    entries.collect()
}

/// The up and down projections of a small language model, at each batch size.
fn layers(batch_sizes: &[usize]) -> Vec<[usize; 3]> {
    batch_sizes.iter().flat_map(|&m| [[m, 6912, 1152], [m, 1152, 6912]]).collect()
}

fn group(
    group: &'static str,
    types: Types,
    shapes: &[[usize; 3]],
    layouts: &[Layout],
    must_reach: Option<f64>,
) -> Vec<Entry> {
    let cases =
        shapes.iter().flat_map(|&shape| layouts.iter().map(move |&layout| Case { types, shape, layout }));
    cases.map(|case| Entry { group, case, must_reach }).collect()
}
