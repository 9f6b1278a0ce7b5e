//! Shapes drawn at random, as callers bring them, and the summary of their ratios.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::Element::{F16, F32, F64, I8, U8};
use crate::Layout::{Kn, Nk};
use crate::element::{Types, blocks_named};
use crate::suite::{Entry, Work};
use crate::target::Target;
use crate::{Case, Form};

/// Those that the drawn shapes are timed against, unless others are named.
pub const PEERS: [&str; 4] = ["OpenBLAS", "faer", "gemm", "matrixmultiply"];

const FLOAT_CASES: usize = 240;
const CASES_OF_EACH_NEIGHBOUR: usize = 60;
/// The sizes of an axis, with the percentage of draws that fall in each class.
const CLASSES: [(u8, RangeInclusive<u32>); 5] =
    [(12, 1..=1), (24, 2..=16), (26, 17..=128), (26, 129..=2048), (12, 2049..=300_000)];

/// Log-uniform within its class.
fn size(rng: &mut Rng) -> usize {
    let classes = CLASSES.iter().flat_map(|(share, sizes)| (0..*share).map(move |_| sizes));
    let sizes = classes.into_iter().nth(rng.usize(..100)).expect("the shares add up to 100");
    let (least, end) = (f64::from(*sizes.start()), f64::from(sizes.end() + 1));
    (least * (end / least).powf(rng.f64())) as usize
}

/// Each input is row-major or column-major at random, where its type and form allow.
fn case(rng: &mut Rng, types: Types, entries: usize) -> Case {
    loop {
        let [m, n, k] = [size(rng), size(rng), size(rng).next_multiple_of(types.1.block_len())];
        if entries * m * n * k <= 1 << 28 && entries * (m * k).max(n * k).max(m * n) <= 1 << 22 {
            let layout = if rng.bool() || types.1.is_block() { Nk } else { Kn };
            let single = if rng.bool() { Form::OneShot } else { Form::TransposedX };
            let form = if entries > 1 { Form::Batch(entries) } else { single };
            return Case { layout, form, ..Case::new(types, [m, n, k]) };
        }
    }
}

/// The same product with one axis up to a quarter longer, or by one step.
fn larger(rng: &mut Rng, case: Case) -> Case {
    let (axis, mut shape) = (rng.usize(..3), case.shape);
    let step = if axis == 2 { case.types.1.block_len() } else { 1 };
    shape[axis] += step * rng.usize(1..=(shape[axis] / step / 4).max(1));
    Case { shape, ..case }
}

/// `f32` and `f64` against the peers, and then other types and small batches against a product that contains them.
pub fn entries(seed: u64) -> Vec<Entry> {
    let rng = &mut Rng::with_seed(seed);
    let mut entries = Vec::new();
    for _ in 0..FLOAT_CASES {
        let float = if rng.bool() { F32 } else { F64 };
        entries.push(Entry::product("drawn", case(rng, (float, float), 1), Target::ratio(0.9)));
    }
    let blocks = blocks_named(&["q4_0"]).map(|weights| ("near-blocks", (F32, weights), 1));
    let others = [("near-f16", (F32, F16), 1), ("near-int8", (U8, I8), 1), ("near-batch", (F32, F32), 8)];
    for (group, types, batch) in others.into_iter().chain(blocks) {
        for _ in 0..CASES_OF_EACH_NEIGHBOUR {
            let case = case(rng, types, batch);
            let work = Work::Beside { case, name: "larger", other: larger(rng, case) };
            entries.push(Entry { group, work, target: Target::ratio(1.0 / 1.3) });
        }
    }
    entries
}

/// A line for each group.
pub fn summary(ratios: BTreeMap<&str, Vec<f64>>) -> impl Iterator<Item = String> {
    ratios.into_iter().map(|(group, ratios)| {
        let count = ratios.len();
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count as f64).exp();
        let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let [behind, far] = [0.9, 0.7].map(|bound| ratios.iter().filter(|&&ratio| ratio < bound).count());
        format!("{group}: {count} cases, mean {mean:.2}, worst {worst:.2}, {behind} under 0.9, {far} under 0.7")
    })
}
