//! The ratio table: the cases by which tiermul's speed is judged, with the ratio to reach and the goal of each row.

use crate::Element::{Bf16, Block, C32, C64, F16, F32, F64, I8, U8};
use crate::Layout::{Columns, Kn, Nk};
use crate::element::{FORMATS, Types, blocks_named};
use crate::suite::Entry;
use crate::target::Goal::{self, Ratio, Share, SpeedUp};
use crate::target::Target;
use crate::{Case, Form, Layout};

/// n and k of the up and down projections of a small language model.
const UP: [usize; 2] = [6912, 1152];
pub const DOWN: [usize; 2] = [1152, 6912];
/// The same model's output layer, and as many weights in rows of whole super-blocks.
pub const FAR_BEYOND_L3: [[usize; 3]; 2] = [[1, 262_144, 1152], [1, 73_728, 4096]];

const NEAR_PEAK: Goal = Share(0.96);
const NEAR_BANDWIDTH: Goal = Share(0.95);
const NEAR_LIMIT: Goal = Share(0.9);
/// The formats that most model files hold. They stand for the rest on two threads.
const MAIN_FORMATS: [&str; 5] = ["q4_0", "q5_0", "q8_0", "q4_k", "q6_k"];
const IQ: &[&str] = &["iq"];
const TERNARY: &[&str] = &["tq"];

/// A row of the table, or one batch size of a row.
struct Row {
    name: &'static str,
    group: &'static str,
    must_reach: f64,
    /// The starts of the names of block formats that have another ratio to reach, and that ratio.
    exceptions: Vec<(&'static [&'static str], f64)>,
    goal: Goal,
    cases: Vec<Case>,
}

impl Row {
    fn except(mut self, family: &'static [&'static str], must_reach: f64) -> Self {
        self.exceptions.push((family, must_reach));
        self
    }
}

fn row(name: &'static str, group: &'static str, must_reach: f64, goal: Goal, cases: Vec<Case>) -> Row {
    Row { name, group, must_reach, exceptions: Vec::new(), goal, cases }
}

fn rows() -> Vec<Row> {
    let (single, floats) = (&[(F32, F32)], &[(F32, F32), (F64, F64)]);
    let (halves, bytes) = (&[(F32, F16), (F32, Bf16)], &[(U8, I8), (U8, U8)]);
    let blocks = &FORMATS.map(|format| (F32, Block(format)));
    let cubes = cases(floats, &[64, 128, 256, 512, 1024, 2048].map(|size| [size; 3]));
    let (complex, large) = (&[(C32, C32), (C64, C64)], &[64, 256, 1024].map(|size| [size; 3]));
    let few_rows = || layers(single, &[2, 4, 7, 16]);
    let tiny_shapes = [[3, 1, 3], [1, 3, 3], [4; 3], [8; 3], [16; 3], [17; 3], [32; 3], [33; 3]];
    let tiny = || in_layouts(cases(single, &tiny_shapes), &[Kn, Columns, Nk]);
    let packed = |cases| in_form(cases, Form::Packed);
    // onnxruntime always packs, and is the one exact peer that does.
    let integers = |m| [layers(bytes, &[m]), packed(layers(&[(U8, U8)], &[m]))].concat();
    let from_dram = blocks.iter().map(|&types| cases(&[types], &FAR_BEYOND_L3)[0]).collect();
    vec![
        row("f32 and f64, 64³ to 2048³", "cube", 1.0, NEAR_PEAK, in_layouts(cubes, &[Kn, Nk])),
        row("f32 and f64, m = 512", "prefill", 1.0, NEAR_PEAK, layers(floats, &[512])),
        row("c32 and c64, 64³ to 1024³", "cube", 1.0, NEAR_PEAK, in_layouts(cases(complex, large), &[Kn, Nk])),
        row(
            "syrk, 64³ to 1024³",
            "cube",
            1.0,
            NEAR_PEAK,
            in_form(cases(&[*floats, *complex].concat(), large), Form::Syrk),
        ),
        row("f32, m = 2 to 16", "batch", 1.25, Ratio(1.5), few_rows()),
        row("f32 packed, m = 2 to 16", "batch", 1.25, Ratio(1.5), packed(few_rows())),
        row("f32, m = 1", "matvec", 1.0, NEAR_BANDWIDTH, in_layouts(layers(single, &[1]), &[Nk, Kn])),
        row("f32 tiny, one-shot", "tiny", 1.0, Ratio(1.3), tiny()),
        row("f32 tiny, planned", "tiny", 1.0, Ratio(1.3), in_form(tiny(), Form::Planned)),
        row("f16 and bf16, m = 1", "matvec", 1.5, NEAR_BANDWIDTH, layers(halves, &[1])),
        row("f16 and bf16, m = 7", "batch", 1.15, Ratio(1.5), layers(halves, &[7])),
        row("f16 and bf16, m = 512", "prefill", 1.05, NEAR_PEAK, layers(halves, &[512])),
        row("exact int8, m = 1", "matvec", 1.3, NEAR_LIMIT, integers(1)),
        row("exact int8, m = 7", "batch", 1.0, NEAR_LIMIT, integers(7)),
        row("exact int8, m = 512", "prefill", 1.0, NEAR_LIMIT, integers(512)),
        row("blocks borrowed, m = 1", "matvec", 1.2, Ratio(1.4), layers(blocks, &[1])).except(TERNARY, 1.0),
        row("blocks borrowed, m = 7", "batch", 1.7, Ratio(2.2), layers(blocks, &[7])).except(TERNARY, 1.3),
        row("blocks borrowed, m = 512", "prefill", 1.8, Ratio(2.5), layers(blocks, &[512]))
            .except(IQ, 1.55)
            .except(TERNARY, 1.6),
        row("blocks packed, m = 1", "matvec", 1.6, Ratio(2.2), packed(layers(blocks, &[1]))),
        row("blocks packed, m = 7", "batch", 2.0, Ratio(3.0), packed(layers(blocks, &[7]))),
        row("blocks packed, m = 512", "prefill", 1.9, Ratio(2.6), packed(layers(blocks, &[512]))),
        row("blocks from DRAM, m = 1", "dram", 1.25, NEAR_LIMIT, from_dram),
    ]
}

/// Every case on one thread, and then the large ones on two.
pub fn entries() -> Vec<Entry> {
    let (mut alone, mut paired) = (Vec::new(), Vec::new());
    for Row { name, group, must_reach, exceptions, goal, cases } in rows() {
        let entry = |case: Case, goal| {
            let exception = exceptions.iter().find(|(family, _)| case.types.1.is_in_family(family));
            let must_reach = exception.map_or(must_reach, |&(_, ratio)| ratio);
            Entry::product(group, case, Target { goal: Some((name, goal)), ..Target::ratio(must_reach) })
        };
        for case in cases {
            alone.push(entry(case, goal));
            paired.extend(is_large(case).then(|| entry(Case { threads: 2, ..case }, SpeedUp(1.95))));
        }
    }
    alone.into_iter().chain(paired).collect()
}

/// Large cubes, the down projection, and products from DRAM.
fn is_large(Case { types: (_, weights), shape: shape @ [m, n, k], layout, form, .. }: Case) -> bool {
    let is_main = !weights.is_block() || blocks_named(&MAIN_FORMATS).any(|main| main == weights);
    let is_cube = m == n && m >= 1024 && (layout == Kn || form == Form::Syrk);
    is_main && (is_cube || [n, k] == DOWN || FAR_BEYOND_L3.contains(&shape))
}

/// Those of the combinations whose rows are whole blocks.
fn cases(types: &[Types], shapes: &[[usize; 3]]) -> Vec<Case> {
    let all = types.iter().flat_map(|&types| shapes.iter().map(move |&shape| Case::new(types, shape)));
    all.filter(|case| case.shape[2].is_multiple_of(case.types.1.block_len())).collect()
}

pub fn layers(types: &[Types], batch_sizes: &[usize]) -> Vec<Case> {
    cases(types, &Vec::from_iter(batch_sizes.iter().flat_map(|&m| [UP, DOWN].map(|[n, k]| [m, n, k]))))
}

fn in_layouts(cases: Vec<Case>, layouts: &[Layout]) -> Vec<Case> {
    cases.into_iter().flat_map(|case| layouts.iter().map(move |&layout| Case { layout, ..case })).collect()
}

pub fn in_form(cases: Vec<Case>, form: Form) -> Vec<Case> {
    cases.into_iter().map(|case| Case { form, ..case }).collect()
}
