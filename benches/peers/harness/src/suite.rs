//! The standard cases, and the ratio that each must reach.

use std::fmt;

use anyhow::{Context, Result};

use crate::Element::{Bf16, Block, F16, F32, F64, I8, U8};
use crate::Layout::{Columns, Kn, Nk};
use crate::element::{FORMATS, Format, Types};
use crate::replay::{self, Step};
use crate::{Case, Element, Form, Layout};

pub struct Entry {
    pub group: &'static str,
    pub work: Work,
    pub must_reach: Option<f64>,
}

pub enum Work {
    /// Against the peers.
    Product(Case),
    /// Against tiermul itself on another case, which the table calls `name`.
    Beside { case: Case, name: &'static str, other: Case },
    /// Against ggml, in total.
    Catalog { name: &'static str, steps: Vec<Step> },
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.work {
            Work::Product(case) | Work::Beside { case, .. } => write!(f, "{}/{case}", self.group),
            Work::Catalog { name, .. } => write!(f, "{}/{name}", self.group),
        }
    }
}

pub fn entries() -> Result<Vec<Entry>> {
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
        group("cube", (F64, F64), &cubes, &[Kn, Nk], Some(1.0)),
        group("prefill", (F64, F64), &layers(&[512]), &[Nk], Some(1.0)),
        tiny(),
        edges(),
        caches(),
        experts(),
    ];
    let halves = [F16, Bf16].map(|half| encoded(half, [1.05, 1.15, 1.05, 1.05]));
    let blocks = FORMATS.map(|format| encoded(Block(format), block_ratios(format)));
    Ok(groups.into_iter().chain(halves).chain(blocks).flatten().chain(catalogs()?).collect())
}

fn catalogs() -> Result<Vec<Entry>> {
    macro_rules! catalog {
        ($name:literal, $must_reach:expr) => {{
            let file = include_bytes!(concat!("../../../../catalogs/", $name, ".tsv"));
            let work = Work::Catalog { name: $name, steps: replay::steps(file).context($name)? };
            Entry { group: "catalog", work, must_reach: $must_reach }
        }};
    }
    Ok(vec![
        catalog!("grouped-heads", Some(1.2)),
        catalog!("gemma3-1b", Some(1.6)),
        catalog!("tinyllama-5m", None),
    ])
}

fn tiny() -> Vec<Entry> {
    let cubes = [4, 8, 16, 17, 32, 33].map(|size| [size; 3]);
    let mut cases = Vec::new();
    for form in [Form::OneShot, Form::Planned] {
        for shape in [[3, 1, 3], [1, 3, 3]].into_iter().chain(cubes) {
            cases.extend([Kn, Columns, Nk].map(|layout| ("tiny", Case { form, ..f32_case(shape, layout) })));
        }
    }
    for shape in [[3, 1, 3], [4; 3]] {
        let form = Form::Batch(1_000_000);
        cases.extend([Kn, Columns].map(|layout| ("million", Case { form, ..f32_case(shape, layout) })));
    }
    let entry = |(group, case)| Entry { group, work: Work::Product(case), must_reach: Some(1.0) };
    cases.into_iter().map(entry).collect()
}

/// A remainder may cost no more than the next multiple of 16, the width of an f32 tile on AVX2.
fn edges() -> Vec<Entry> {
    let pair = |size: usize, layout| {
        let [case, other] = [size, size.next_multiple_of(16)].map(|size| f32_case([size; 3], layout));
        Entry { group: "edge", work: Work::Beside { case, name: "rounded up", other }, must_reach: Some(1.0) }
    };
    [17, 33, 127, 1025].into_iter().flat_map(|size| [pair(size, Kn), pair(size, Nk)]).collect()
}

/// Attention's two products, queries by keys and scores by values, on 1000 of a cache's 4096 positions.
fn caches() -> Vec<Entry> {
    let pair = |shape, layout| {
        let form = Form::Cache { x: 32, w: 4, capacity: 4096 };
        let case = Case { types: (F32, F16), shape, layout, form };
        let other = Case { form: Form::Heads { x: [1, 32], w: [1, 4] }, ..case };
        Entry { group: "cache", work: Work::Beside { case, name: "dense", other }, must_reach: Some(1.0) }
    };
    [1, 7, 512].into_iter().flat_map(|m| [pair([m, 1000, 64], Nk), pair([m, 64, 1000], Kn)]).collect()
}

/// A layer of many small experts.
fn experts() -> Vec<Entry> {
    let formats = FORMATS.into_iter().filter(|format| matches!(format.name, "q4_k" | "q8_0"));
    let entry = |weights, m| {
        let form = Form::Experts { used: 4, count: 32 };
        let case = Case { types: (F32, weights), shape: [m, 768, 2048], layout: Nk, form };
        Entry { group: "indexed", work: Work::Product(case), must_reach: Some(1.2) }
    };
    let types = [F32, F16].into_iter().chain(formats.map(Block));
    types.flat_map(|weights| [entry(weights, 1), entry(weights, 64)]).collect()
}

fn f32_case(shape: [usize; 3], layout: Layout) -> Case {
    Case { types: (F32, F32), shape, layout, form: Form::OneShot }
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
    let cases = shapes.iter().flat_map(|&shape| {
        layouts.iter().map(move |&layout| Case { types, shape, layout, form: Form::OneShot })
    });
    cases.map(|case| Entry { group, work: Work::Product(case), must_reach }).collect()
}
