//! The products that `check` runs: the same ones on every machine.

use std::iter::repeat_n;

use fastrand::Rng;
use tiermul::Tier;

use crate::workload::{Batches, Case, Layout, Layouts, Settings, Shape, Types};

const SEED: u64 = 2;
const SMALL_CASES: usize = 150;
const TINY_CASES: usize = 50;
const BATCHED_CASES: usize = 50;
/// With the matrix's two, the most axes that a view has.
const MOST_BATCH_AXES: usize = 6;
const MOST_MATRICES: usize = 24;
/// Block sizes derive from the caches', so under these L1 and L2 sizes small shapes cross every loop's edge.
const TINY_CACHES: (usize, usize) = (256, 2048);
/// Each is long along another axis, to cross the edges of real blocks.
const LARGE_SHAPES: [Shape; 5] = [
    Shape::new(1, 515, 2063),
    Shape::new(7, 131, 2063),
    Shape::new(37, 53, 2063),
    Shape::new(1031, 37, 67),
    Shape::new(19, 4133, 35),
];
const LARGE_SAMPLES: usize = 512;
/// The oracle decodes blocks a weight at a time, which is too slow for every output.
const BLOCK_SAMPLES: usize = 24;
/// The plain layouts are listed twice, since they have the most paths.
const OUTPUT_LAYOUTS: [Layout; 7] = {
    use Layout::*;
    [RowMajor, RowMajor, ColumnMajor, ColumnMajor, Reversed, Spread, Interleaved]
};
const ALPHAS_AND_BETAS: [(f64, f64); 5] = [(1.0, 0.0), (1.0, 1.0), (-0.75, 0.0), (2.5, -0.5), (0.0, 3.0)];

type Draw = fn(&mut Rng) -> Case<'static>;

pub struct Trial {
    pub case: Case<'static>,
    /// How many outputs to compare.
    pub samples: usize,
    alpha_and_beta: (f64, f64),
    cache_sizes: Option<(usize, usize)>,
    /// Whether to take the activations otherwise than by default, for types that have such an option.
    other_activations: bool,
}

impl Trial {
    pub fn settings(&self, tier: Tier, types: &Types) -> Settings {
        let (alpha, beta) = self.alpha_and_beta;
        // Integer sums can overwrite the output or add to it, and no more.
        let (alpha, beta) = if types.float_sums() { (alpha, beta) } else { (1.0, f64::from(beta != 0.0)) };
        let f32_activations = self.other_activations && types.format().is_some();
        let bf16_activations = self.other_activations && types.suits_bf16_activations();
        Settings {
            alpha,
            beta,
            cache_sizes: self.cache_sizes,
            f32_activations,
            bf16_activations,
            ..Settings::plain(tier)
        }
    }
}

pub fn trials(types: &Types) -> Vec<Trial> {
    let mut rng = Rng::with_seed(SEED);
    let large = LARGE_SHAPES.into_iter().flat_map(|shape| {
        // Plain weights have two main layouts, and blocks and bf16 have two kinds of activations.
        [(Layout::RowMajor, false), (Layout::ColumnMajor, true)].map(|(w, other_activations)| Trial {
            case: Case { layouts: Layouts { w, ..Layouts::default() }, ..Case::new(types.fit(shape)) },
            samples: types.format().map_or(LARGE_SAMPLES, |_| BLOCK_SAMPLES),
            alpha_and_beta: ALPHAS_AND_BETAS[0],
            cache_sizes: None,
            other_activations,
        })
    });
    let kinds: [(usize, Draw); 3] = [(SMALL_CASES, small_case), (TINY_CASES, tiny_case), (BATCHED_CASES, batched_case)];
    let draws = kinds.into_iter().flat_map(|(count, draw)| repeat_n(draw, count));
    draws.map(|draw| small_trial(types, draw(&mut rng), &mut rng)).chain(large).collect()
}

fn small_case(rng: &mut Rng) -> Case<'static> {
    let shape = Shape::new(size(rng, 50), size(rng, 80), size(rng, 150));
    let layouts = Layouts { x: input_layout(rng), w: input_layout(rng), y: pick(rng, &OUTPUT_LAYOUTS) };
    Case { layouts, ..Case::new(shape) }
}

/// Geometry's sizes, or anything up to 33, in either major.
fn tiny_case(rng: &mut Rng) -> Case<'static> {
    let largest = pick(rng, &[4, 8, 33]);
    let [m, n, k] = [(); 3].map(|()| rng.usize(1..=largest));
    let [x, w, y] = [(); 3].map(|()| pick(rng, &[Layout::RowMajor, Layout::ColumnMajor]));
    Case { layouts: Layouts { x, w, y }, ..Case::new(Shape::new(m, n, k)) }
}

fn batched_case(rng: &mut Rng) -> Case<'static> {
    let case = if rng.bool() { tiny_case(rng) } else { small_case(rng) };
    let shape = Shape { m: case.shape.m.min(9), n: case.shape.n.min(19), ..case.shape };
    Case { shape, batches: batches(rng), ..case }
}

fn batches(rng: &mut Rng) -> Batches {
    let grouped = rng.bool();
    // X's size and W's: equal, broadcast either way, and grouped.
    let pairs = [(1, 1), (2, 2), (3, 3), (3, 1), (2, 1), (1, 2), (4, 2), (6, 2), (6, 3)];
    let pairs = &pairs[..if grouped { pairs.len() } else { 6 }];
    let mut room = MOST_MATRICES;
    let axes = (0..rng.usize(1..=MOST_BATCH_AXES)).map(|_| {
        let (x, w) = Some(pick(rng, pairs)).filter(|&(x, w)| x.max(w) <= room).unwrap_or((1, 1));
        room /= x.max(w);
        (x, w)
    });
    let (mut x, mut w): (Vec<_>, Vec<_>) = axes.unzip();
    // Missing axes broadcast too.
    let shorter = if rng.bool() { &mut x } else { &mut w };
    shorter.drain(..shorter.iter().take_while(|&&size| size == 1).count());
    Batches { x, w, grouped }
}

fn small_trial(types: &Types, mut case: Case<'static>, rng: &mut Rng) -> Trial {
    if let Some(format) = types.format() {
        // Up to five blocks, however long they are.
        case.shape.k = case.shape.k.div_ceil(32) * format.block_len();
    }
    Trial {
        case,
        samples: types.format().map_or(usize::MAX, |_| BLOCK_SAMPLES),
        alpha_and_beta: pick(rng, &ALPHAS_AND_BETAS),
        cache_sizes: rng.bool().then_some(TINY_CACHES),
        other_activations: rng.bool(),
    }
}

/// Favours 0, 1 and small batches, which take paths of their own.
fn size(rng: &mut Rng, largest: usize) -> usize {
    match rng.u8(..32) {
        0 => 0,
        1..5 => 1,
        5..12 => rng.usize(2..=16),
        _ => rng.usize(17..=largest),
    }
}

fn input_layout(rng: &mut Rng) -> Layout {
    if rng.u8(..10) == 0 { Layout::Repeated } else { pick(rng, &OUTPUT_LAYOUTS) }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
