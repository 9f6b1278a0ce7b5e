//! Compares a sample of an output with plain dot products.

use anyhow::{Result, ensure};

use crate::{Buffer, Call, Case, Element, Form, Peer, Problem};

pub const SAMPLES: usize = 1024;
/// How many standard deviations of the noise from rounded activations are allowed.
const DEVIATIONS: f64 = 7.0;
/// For a peer with wrong kernels, the same over all samples together: some are off too little for one to show it.
/// It leaves room for rounding the weights to 8 bits as well.
const POOLED_DEVIATIONS: f64 = 1.6;

struct Sample {
    index: usize,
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
    pub fn new(problem: &Problem) -> Self {
        Self::sampling(problem, SAMPLES)
    }

    /// Takes every output of a small product; else the four corners, where remainders lie, and `count` random ones.
    pub fn sampling(problem: &Problem, count: usize) -> Self {
        let (n, len) = (problem.case.shape[1], problem.case.outputs());
        let mut rng = fastrand::Rng::with_seed(2);
        let indices: Vec<_> = if len <= count {
            (0..len).collect()
        } else {
            let corners = [0, n - 1, len - n, len - 1];
            corners.into_iter().chain((0..count).map(|_| rng.usize(..len))).collect()
        };
        let computed = indices.into_iter().filter(|index| problem.case.form != Form::Syrk || index % n <= index / n);
        let samples = match problem.case.output().is_complex() {
            true => computed.flat_map(|index| [0, 1].map(|part| complex_sample(problem, index, part))).collect(),
            false => computed.map(|index| sample(problem, index)).collect(),
        };
        Self { case: problem.case, samples }
    }

    /// Runs `peer`'s call once, and returns its relative RMS error.
    pub fn check(&self, peer: &dyn Peer, call: &mut Call, y: &mut Buffer) -> Result<f64> {
        // NaN as a float, so that the previous library's answer can't pass for this one's.
        y.as_mut_slice::<u8>().fill(0xff);
        call(y, 1)?;
        let rounds = peer.rounds_activations(self.case);
        let mut pairs = Vec::new();
        for &Sample { index, value, tolerance, noise } in &self.samples {
            let found = y.get(index);
            let tolerance = if rounds { tolerance + noise } else { tolerance };
            ensure!((found - value).abs() <= tolerance, "element {index} of Y is {found}, not {value}");
            pairs.push((found, value));
        }
        let error = relative_rms_error(pairs);
        if rounds && peer.has_wrong_kernels() {
            let noisy = self.samples.iter().map(|sample| (sample.value + sample.noise / DEVIATIONS, sample.value));
            let bound = POOLED_DEVIATIONS * relative_rms_error(noisy);
            ensure!(error <= bound, "the relative RMS error is {error:.2e}, over {bound:.2e}");
        }
        Ok(error)
    }
}

/// Takes pairs of a found value and the right one.
pub fn relative_rms_error(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let (error, signal) = pairs
        .into_iter()
        .fold((0.0, 0.0), |(error, signal), (found, right)| (error + (found - right).powi(2), signal + right * right));
    if error == 0.0 { 0.0 } else { f64::sqrt(error / signal) }
}

fn sample(problem: &Problem, index: usize) -> Sample {
    let [_, n, k] = problem.case.shape;
    let [[_, x_step], [w_step, _], _] = problem.case.strides();
    let [x_start, w_start] = problem.sources(index);
    let activations = (0..k).map(|i| problem.x.get(x_start + i * x_step));
    let weights = (0..k).map(|i| problem.weight(w_start + i * w_step));
    // Rounding to 8 bits moves each activation uniformly within one step. The worst case of that would let
    // almost any output pass, so the bound is statistical.
    let step = activations.clone().map(f64::abs).fold(0.0, f64::max) / 127.0;
    let noise = DEVIATIONS * step * (weights.clone().map(|w| w * w).sum::<f64>() / 12.0).sqrt();
    let bias = (problem.case.form == Form::BiasRelu).then(|| problem.bias.get(index % n));
    let terms = activations.zip(weights).map(|(x, w)| x * w).chain(bias);
    // An f64 holds any sum of 2^31 byte products exactly.
    let (sum, magnitude) = terms.fold((0.0, 0.0), |(sum, magnitude), term| (sum + term, magnitude + term.abs()));
    let (value, tolerance) = if problem.case.output() == Element::I32 {
        (f64::from(sum as i64 as i32), 0.0)
    } else {
        (sum, relative_bound(problem.case, k) * magnitude)
    };
    let value = if bias.is_some() { value.max(0.0) } else { value };
    Sample { index: index / n * problem.case.pitches()[2] + index % n, value, tolerance, noise }
}

/// The real (0) or imaginary (1) part of an output.
fn complex_sample(problem: &Problem, index: usize, part: usize) -> Sample {
    let [_, n, k] = problem.case.shape;
    let [[_, x_step], [w_step, _], _] = problem.case.strides();
    let [x_start, w_start] = problem.sources(index);
    let terms = (0..2 * k).map(|term| {
        let (step, x_part) = (term / 2, term % 2);
        let sign = if (part, x_part) == (0, 1) { -1.0 } else { 1.0 };
        let x = problem.x.get(2 * (x_start + step * x_step) + x_part);
        sign * x * problem.w.get(2 * (w_start + step * w_step) + (x_part ^ part))
    });
    let (value, magnitude) = terms.fold((0.0, 0.0), |(sum, magnitude), term| (sum + term, magnitude + term.abs()));
    let (index, tolerance) = (index / n * problem.case.pitches()[2] + index % n, relative_bound(problem.case, 2 * k));
    Sample { index: 2 * index + part, value, tolerance: tolerance * magnitude, noise: 0.0 }
}

/// An f64 reference rounds as much as an f64 library does, which doubles the bound.
fn relative_bound(case: Case, terms: usize) -> f64 {
    let rounding = if case.output().real() == Element::F64 { f64::EPSILON } else { f64::from(f32::EPSILON) / 2.0 };
    ((terms + 2) as f64 * rounding).exp_m1()
}
