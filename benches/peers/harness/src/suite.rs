//! The standard cases: the ratio table, and those beside it.

use std::fmt;

use anyhow::{Context, Result};

use crate::Element::{Bf16, F16, F32, I8, U8};
use crate::Layout::{Columns, Kn, Nk};
use crate::element::{FP8, GROUPED, blocks_named};
use crate::ratios::{self, DOWN, FAR_BEYOND_L3, in_form, layers};
use crate::replay::{self, Step};
use crate::target::Target;
use crate::{Case, Form, Layout};

pub struct Entry {
    pub group: &'static str,
    pub work: Work,
    pub target: Target,
}

impl Entry {
    pub fn product(group: &'static str, case: Case, target: Target) -> Self {
        Self { group, work: Work::Product(case), target }
    }

    pub fn threads(&self) -> usize {
        match self.work {
            Work::Product(case) | Work::Beside { case, .. } | Work::Pack(case) => case.threads,
            Work::Catalog { .. } => 1,
        }
    }
}

pub enum Work {
    /// Against the peers.
    Product(Case),
    /// Against tiermul itself on another case, which the table calls `name`.
    Beside { case: Case, name: &'static str, other: Case },
    /// The packing of the case's W, by tiermul alone.
    Pack(Case),
    /// Against ggml, in total.
    Catalog { name: &'static str, steps: Vec<Step> },
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.work {
            Work::Product(case) | Work::Beside { case, .. } | Work::Pack(case) => write!(f, "{}/{case}", self.group),
            Work::Catalog { name, .. } => write!(f, "{}/{name}", self.group),
        }
    }
}

pub fn entries() -> Result<Vec<Entry>> {
    let tables = [1024, 2048, 4096].map(|size| {
        Entry::product("table", Case { layout: Kn, ..Case::new((F32, U8), [1, size, size]) }, Target::NONE)
    });
    let halves =
        [F16, Bf16].map(|half| Entry::product("dram", Case::new((F32, half), FAR_BEYOND_L3[0]), Target::ratio(1.05)));
    let groups = [
        millions(),
        edges(),
        caches(),
        experts(),
        fused(),
        grouped(),
        fp8(),
        packing(),
        small_on_threads(),
        curves(),
        catalogs()?,
    ];
    Ok(ratios::entries().into_iter().chain(tables).chain(halves).chain(groups.into_iter().flatten()).collect())
}

fn catalogs() -> Result<Vec<Entry>> {
    macro_rules! catalog {
        ($name:literal, $must_reach:expr) => {{
            let file = include_bytes!(concat!("../../../../catalogs/", $name, ".tsv"));
            let work = Work::Catalog { name: $name, steps: replay::steps(file).context($name)? };
            Entry { group: "catalog", work, target: Target { must_reach: $must_reach, goal: None } }
        }};
    }
    Ok(vec![catalog!("grouped-heads", Some(1.2)), catalog!("gemma3-1b", Some(1.6)), catalog!("tinyllama-5m", None)])
}

fn millions() -> Vec<Entry> {
    let entry = |shape, layout| {
        Entry::product("million", Case { form: Form::Batch(1_000_000), ..f32_case(shape, layout) }, Target::ratio(1.0))
    };
    [[3, 1, 3], [4; 3]].into_iter().flat_map(|shape| [entry(shape, Kn), entry(shape, Columns)]).collect()
}

/// A remainder may cost no more than the next multiple of 16, the width of an f32 tile on AVX2.
fn edges() -> Vec<Entry> {
    let pair = |size: usize, layout| {
        let [case, other] = [size, size.next_multiple_of(16)].map(|size| f32_case([size; 3], layout));
        Entry { group: "edge", work: Work::Beside { case, name: "rounded up", other }, target: Target::ratio(1.0) }
    };
    [17, 33, 127, 1025].into_iter().flat_map(|size| [pair(size, Kn), pair(size, Nk)]).collect()
}

/// Attention's two products, queries by keys and scores by values, on 1000 of a cache's 4096 positions.
fn caches() -> Vec<Entry> {
    let pair = |shape, layout| {
        let form = Form::Cache { x: 32, w: 4, capacity: 4096 };
        let case = Case { layout, form, ..Case::new((F32, F16), shape) };
        let other = Case { form: Form::Heads { x: [1, 32], w: [1, 4] }, ..case };
        Entry { group: "cache", work: Work::Beside { case, name: "dense", other }, target: Target::ratio(1.0) }
    };
    [1, 7, 512].into_iter().flat_map(|m| [pair([m, 1000, 64], Nk), pair([m, 64, 1000], Kn)]).collect()
}

/// A layer of many small experts.
fn experts() -> Vec<Entry> {
    let entry = |weights, m| {
        let form = Form::Experts { used: 4, count: 32 };
        let case = Case { form, ..Case::new((F32, weights), [m, 768, 2048]) };
        Entry { group: "indexed", work: Work::Product(case), target: Target::ratio(1.2) }
    };
    let types = [F32, F16].into_iter().chain(blocks_named(&["q4_k", "q8_0"]));
    types.flat_map(|weights| [entry(weights, 1), entry(weights, 64)]).collect()
}

/// A bias and ReLU may cost 3% of a product.
fn fused() -> Vec<Entry> {
    let other = f32_case([512, 1152, 1152], Nk);
    let work = Work::Beside { case: Case { form: Form::BiasRelu, ..other }, name: "plain", other };
    vec![Entry { group: "fused", work, target: Target::ratio(0.97) }]
}

/// Against onnxruntime, the one peer that has them.
fn grouped() -> Vec<Entry> {
    let cases = in_form(layers(&GROUPED.map(|(_, weights)| (F32, weights)), &[1, 7, 512]), Form::Packed);
    cases.into_iter().map(|case| Entry::product("grouped", case, Target::ratio(1.3))).collect()
}

/// No peer has FP8. It exists only packed, so the f16 weights beside it are packed too.
fn fp8() -> Vec<Entry> {
    let entry = |case| {
        let work = Work::Beside { case, name: "f16", other: Case { types: (F32, F16), ..case } };
        Entry { group: "fp8", work, target: Target::ratio(1.0) }
    };
    in_form(layers(&FP8.map(|(_, weights)| (F32, weights)), &[1, 7, 512]), Form::Packed)
        .into_iter()
        .map(entry)
        .collect()
}

fn packing() -> Vec<Entry> {
    let [n, k] = DOWN;
    let entry = |weights, threads| {
        let case = Case { form: Form::Packed, threads, ..Case::new((F32, weights), [1, n, k]) };
        Entry { group: "pack", work: Work::Pack(case), target: Target::NONE }
    };
    let types = blocks_named(&["q4_0", "q4_k", "q6_k", "iq3_s"]).chain([F16, F32]);
    types.flat_map(|weights| [entry(weights, 1), entry(weights, 2)]).collect()
}

/// A second thread must never slow a small or decode-sized product.
fn small_on_threads() -> Vec<Entry> {
    let entry = |types, shape| {
        let other = Case::new(types, shape);
        let work = Work::Beside { case: Case { threads: 2, ..other }, name: "one thread", other };
        Entry { group: "threads", work, target: Target::ratio(1.0) }
    };
    let mut entries = Vec::from([16, 64, 128].map(|size| entry((F32, F32), [size; 3])));
    let blocks = blocks_named(&["q4_k"]).map(|weights| (F32, weights));
    for types in [(F32, F32), (U8, I8)].into_iter().chain(blocks) {
        entries.extend([[1, 256, 1024], [1, 1152, 6912], [7, 1152, 6912]].map(|shape| entry(types, shape)));
    }
    entries
}

/// Rate against m on one layer, for the plots.
fn curves() -> Vec<Entry> {
    let [n, k] = DOWN;
    let rows = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024];
    let types = [(F32, F32), (U8, U8)].into_iter().chain(blocks_named(&["q4_k"]).map(|weights| (F32, weights)));
    types.flat_map(|types| rows.map(|m| Entry::product("curve", Case::new(types, [m, n, k]), Target::NONE))).collect()
}

fn f32_case(shape: [usize; 3], layout: Layout) -> Case {
    Case { layout, ..Case::new((F32, F32), shape) }
}
