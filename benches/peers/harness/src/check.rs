//! Compares a sample of an output with plain dot products.

use anyhow::{Result, ensure};

use crate::{Buffer, Call, Case, Element, Peer, Problem};

pub const SAMPLES: usize = 1024;
/// How many standard deviations of the noise from rounded activations are allowed.
const DEVIATIONS: f64 = 7.0;

struct Sample {
    row: usize,
    column: usize,
    value: f64,
    tolerance: f64,
    /// Added to the tolerance of a library that rounds activations.
    noise: f64,
}

pub struct Reference {
    case: Case,
    samples: Vec<Sample>,
}

impl Reference {
    /// Takes every output of a small product; else the four corners, where remainders lie, and random ones.
    pub fn new(problem: &Problem) -> Self {
        let [m, n, _] = problem.case.shape;
        let mut rng = fastrand::Rng::with_seed(2);
        let indices: Vec<_> = if m * n <= SAMPLES {
            (0..m * n).collect()
        } else {
            let corners = [0, n - 1, (m - 1) * n, m * n - 1];
            corners.into_iter().chain((0..SAMPLES).map(|_| rng.usize(..m * n))).collect()
        };
        let samples = indices.into_iter().map(|index| sample(problem, index / n, index % n)).collect();
        Self { case: problem.case, samples }
    }

    /// Runs `peer`'s call once, and returns its relative RMS error.
    pub fn check(&self, peer: &dyn Peer, call: &mut Call, y: &mut Buffer) -> Result<f64> {
        // NaN as a float, so that the previous library's answer can't pass for this one's.
        y.as_mut_slice::<u8>().fill(0xff);
        call(y)?;
        let rounds = peer.rounds_activations(self.case);
        let mut pairs = Vec::new();
        for &Sample { row, column, value, tolerance, noise } in &self.samples {
            let found = y.get(row * self.case.shape[1] + column);
            let tolerance = if rounds { tolerance + noise } else { tolerance };
            ensure!((found - value).abs() <= tolerance, "Y[{row}, {column}] is {found}, not {value}");
            pairs.push((found, value));
        }
        Ok(relative_rms_error(pairs))
    }
}

/// Takes pairs of a found value and the right one.
pub fn relative_rms_error(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let (error, signal) = pairs.into_iter().fold((0.0, 0.0), |(error, signal), (found, right)| {
        (error + (found - right).powi(2), signal + right * right)
    });
    if error == 0.0 { 0.0 } else { f64::sqrt(error / signal) }
}

fn sample(problem: &Problem, row: usize, column: usize) -> Sample {
    let [_, _, k] = problem.case.shape;
    let [along_k, along_n] = problem.case.weight_strides();
    let activations = (0..k).map(|i| problem.x.get(row * k + i));
    let weights = (0..k).map(|i| problem.weight(i * along_k + column * along_n));
    // Rounding to 8 bits moves each activation uniformly within one step. The worst case of that would let
    // almost any output pass, so the bound is statistical.
    let step = activations.clone().map(f64::abs).fold(0.0, f64::max) / 127.0;
    let noise = DEVIATIONS * step * (weights.clone().map(|w| w * w).sum::<f64>() / 12.0).sqrt();
    let terms = activations.zip(weights).map(|(x, w)| x * w);
    // An f64 holds any sum of 2^31 byte products exactly.
    let (sum, magnitude) =
        terms.fold((0.0, 0.0), |(sum, magnitude), term| (sum + term, magnitude + term.abs()));
    let (value, tolerance) = if problem.case.output() == Element::I32 {
        (f64::from(sum as i64 as i32), 0.0)
    } else {
        let rounding = f64::from(f32::EPSILON) / 2.0;
        (sum, ((k + 2) as f64 * rounding).exp_m1() * magnitude)
    };
    Sample { row, column, value, tolerance, noise }
}
