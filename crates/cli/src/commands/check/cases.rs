//! The products that `check` runs: the same ones on every machine.

use fastrand::Rng;
use tiermul::Tier;

use crate::workload::{Case, Layout, Layouts, Settings, Shape, Types};

const SEED: u64 = 2;
const SMALL_CASES: usize = 200;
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
const OUTPUT_LAYOUTS: [Layout; 6] = {
    use Layout::*;
    [RowMajor, RowMajor, ColumnMajor, ColumnMajor, Reversed, Spread]
};
const ALPHAS_AND_BETAS: [(f64, f64); 5] = [(1.0, 0.0), (1.0, 1.0), (-0.75, 0.0), (2.5, -0.5), (0.0, 3.0)];

pub struct Trial {
    pub case: Case<'static>,
    /// How many outputs to compare.
    pub samples: usize,
    alpha_and_beta: (f64, f64),
    cache_sizes: Option<(usize, usize)>,
    f32_activations: bool,
}

impl Trial {
    pub fn settings(&self, tier: Tier, types: &Types) -> Settings {
        let (alpha, beta) = self.alpha_and_beta;
        // Integer sums can overwrite the output or add to it, and no more.
        let (alpha, beta) = if types.float_sums() { (alpha, beta) } else { (1.0, f64::from(beta != 0.0)) };
        let f32_activations = self.f32_activations && types.format().is_some();
        Settings { tier, alpha, beta, cache_sizes: self.cache_sizes, f32_activations }
    }
}

pub fn trials(types: &Types) -> Vec<Trial> {
    let mut rng = Rng::with_seed(SEED);
    let large = LARGE_SHAPES.into_iter().flat_map(|shape| {
        // Plain weights have two main layouts, and blocks have two kinds of activations.
        [(Layout::RowMajor, false), (Layout::ColumnMajor, true)].map(|(w, f32_activations)| Trial {
            case: Case {
                shape: types.fit(shape),
                layouts: Layouts { w, ..Layouts::default() },
                weights: None,
            },
            samples: types.format().map_or(LARGE_SAMPLES, |_| BLOCK_SAMPLES),
            alpha_and_beta: ALPHAS_AND_BETAS[0],
            cache_sizes: None,
            f32_activations,
        })
    });
    (0..SMALL_CASES).map(|_| small_trial(types, &mut rng)).chain(large).collect()
}

fn small_trial(types: &Types, rng: &mut Rng) -> Trial {
    let (m, n, depth) = (size(rng, 50), size(rng, 80), size(rng, 150));
    // Up to five blocks, however long they are.
    let shape =
        Shape::new(m, n, types.format().map_or(depth, |format| depth.div_ceil(32) * format.block_len()));
    let layouts = Layouts { x: input_layout(rng), w: input_layout(rng), y: pick(rng, &OUTPUT_LAYOUTS) };
    Trial {
        case: Case { shape, layouts, weights: None },
        samples: types.format().map_or(m * n, |_| BLOCK_SAMPLES),
        alpha_and_beta: pick(rng, &ALPHAS_AND_BETAS),
        cache_sizes: rng.bool().then_some(TINY_CACHES),
        f32_activations: rng.bool(),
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
