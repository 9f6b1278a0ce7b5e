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

/// At m = 1, 7 and 512.
const INTEGER_RATIOS: [f64; 3] = [1.3, 1.0, 1.0];
/// The formats that most model files hold.
const MAIN_FORMATS: [&str; 5] = ["q4_0", "q5_0", "q8_0", "q4_k", "q6_k"];

pub fn entries() -> Result<Vec<Entry>> {
    let cubes = [64, 128, 256, 512, 1024, 2048].map(|size| [size; 3]);
    let tables = [1024, 2048, 4096].map(|size| [1, size, size]);
    let groups = [
        group("cube", (F32, F32), &cubes, &[Kn, Nk], Some(1.0)),
        group("matvec", (F32, F32), &layers(&[1]), &[Nk, Kn], Some(1.0)),
        group("batch", (F32, F32), &layers(&[2, 4, 7, 16]), &[Nk], Some(1.25)),
        group("prefill", (F32, F32), &layers(&[512]), &[Nk], Some(1.0)),
        packed(group("batch", (F32, F32), &layers(&[2, 4, 7, 16]), &[Nk], Some(1.25))),
        by_batch_size((U8, I8), INTEGER_RATIOS),
        by_batch_size((U8, U8), INTEGER_RATIOS),
        packed(by_batch_size((U8, U8), INTEGER_RATIOS)),
        group("table", (F32, U8), &tables, &[Kn], None),
        group("cube", (F64, F64), &cubes, &[Kn, Nk], Some(1.0)),
        group("prefill", (F64, F64), &layers(&[512]), &[Nk], Some(1.0)),
        tiny(),
        edges(),
        caches(),
        experts(),
        fused(),
        two_threads(),
    ];
    let halves = [F16, Bf16].map(|half| encoded(half, [1.05, 1.15, 1.05, 1.05]));
    let blocks = FORMATS.map(|format| encoded(Block(format), block_ratios(format)));
    let packed_blocks =
        blocks_named(&MAIN_FORMATS).map(|weights| packed(by_batch_size((F32, weights), [1.6, 2.0, 1.9])));
    Ok(groups.into_iter().chain(halves).chain(blocks).chain(packed_blocks).flatten().chain(catalogs()?).collect())
}

fn catalogs() -> Result<Vec<Entry>> {
    macro_rules! catalog {
        ($name:literal, $must_reach:expr) => {{
            let file = include_bytes!(concat!("../../../../catalogs/", $name, ".tsv"));
            let work = Work::Catalog { name: $name, steps: replay::steps(file).context($name)? };
            Entry { group: "catalog", work, must_reach: $must_reach }
        }};
    }
    Ok(vec![catalog!("grouped-heads", Some(1.2)), catalog!("gemma3-1b", Some(1.6)), catalog!("tinyllama-5m", None)])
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
    let entry = |weights, m| {
        let form = Form::Experts { used: 4, count: 32 };
        let case = Case { types: (F32, weights), shape: [m, 768, 2048], layout: Nk, form };
        Entry { group: "indexed", work: Work::Product(case), must_reach: Some(1.2) }
    };
    let types = [F32, F16].into_iter().chain(blocks_named(&["q4_k", "q8_0"]));
    types.flat_map(|weights| [entry(weights, 1), entry(weights, 64)]).collect()
}

/// A bias and ReLU may cost 3% of a product.
fn fused() -> Vec<Entry> {
    let other = f32_case([512, 1152, 1152], Nk);
    let work = Work::Beside { case: Case { form: Form::BiasRelu, ..other }, name: "plain", other };
    vec![Entry { group: "fused", work, must_reach: Some(0.97) }]
}

/// A second thread must nearly halve a large product's time, and never slow a small one.
fn two_threads() -> Vec<Entry> {
    let entry = |types, shape, ratio| {
        let other = Case { types, ..f32_case(shape, Nk) };
        let work = Work::Beside { case: Case { form: Form::Threads(2), ..other }, name: "one thread", other };
        Entry { group: "threads", work, must_reach: Some(ratio) }
    };
    let mut entries = vec![entry((F32, F32), [1024; 3], 1.85)];
    entries.extend([16, 64, 128].map(|size| entry((F32, F32), [size; 3], 1.0)));
    let blocks = blocks_named(&["q4_k"]).map(|weights| (F32, weights));
    for types in [(F32, F32), (U8, I8)].into_iter().chain(blocks) {
        entries.push(entry(types, [512, 1152, 6912], 1.85));
        entries.extend([[1, 256, 1024], [1, 1152, 6912], [7, 1152, 6912]].map(|shape| entry(types, shape, 1.0)));
    }
    entries
}

/// The same products, on weights packed beforehand.
fn packed(mut entries: Vec<Entry>) -> Vec<Entry> {
    for entry in &mut entries {
        if let Work::Product(case) = &mut entry.work {
            case.form = Form::Packed;
        }
    }
    entries
}

fn blocks_named(names: &[&str]) -> impl Iterator<Item = Element> {
    FORMATS.into_iter().filter(|format| names.contains(&format.name)).map(Block)
}

fn f32_case(shape: [usize; 3], layout: Layout) -> Case {
    Case { types: (F32, F32), shape, layout, form: Form::OneShot }
}

/// The main formats must beat ggml, and the rest be level with it.
fn block_ratios(format: Format) -> [f64; 4] {
    if MAIN_FORMATS.contains(&format.name) { [1.2, 1.7, 1.8, 1.25] } else { [1.0; 4] }
}

/// f32 activations against `weights`.
fn encoded(weights: Element, [matvec, batch, prefill, dram]: [f64; 4]) -> Vec<Entry> {
    // The same model's output layer, or else as many weights in longer rows.
    let far_beyond_l3 = whole_blocks(weights, vec![[1, 262_144, 1152], [1, 73_728, 4096]]);
    let mut entries = by_batch_size((F32, weights), [matvec, batch, prefill]);
    entries.extend(group("dram", (F32, weights), &far_beyond_l3[..1], &[Nk], Some(dram)));
    entries
}

fn by_batch_size(types: Types, [matvec, batch, prefill]: [f64; 3]) -> Vec<Entry> {
    let groups = [("matvec", 1, matvec), ("batch", 7, batch), ("prefill", 512, prefill)];
    let entries = groups
        .into_iter()
        .flat_map(|(name, m, ratio)| group(name, types, &whole_blocks(types.1, layers(&[m])), &[Nk], Some(ratio)));
    entries.collect()
}

fn whole_blocks(weights: Element, mut shapes: Vec<[usize; 3]>) -> Vec<[usize; 3]> {
    shapes.retain(|[_, _, k]| k.is_multiple_of(weights.block_len()));
    shapes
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
    let cases = shapes
        .iter()
        .flat_map(|&shape| layouts.iter().map(move |&layout| Case { types, shape, layout, form: Form::OneShot }));
    cases.map(|case| Entry { group, work: Work::Product(case), must_reach }).collect()
}
