//! A case with its inputs.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use crate::ggml::Ggml;
use crate::{Buffer, Case, Element};

/// Quantizing is slow, so later rows repeat these. A prime, so that no tile size divides it.
const DISTINCT_ROWS: usize = 509;

/// Seeded inputs, which every library reads from the same addresses.
pub struct Problem {
    pub case: Case,
    pub x: Buffer,
    pub w: Buffer,
    /// For an encoded W, the values of its distinct rows.
    pub(crate) decoded: Option<Vec<f32>>,
}

impl Problem {
    /// `prefix` is where ggml is, for the types that need it.
    pub(crate) fn new(case: Case, prefix: Option<&Path>) -> Result<Self> {
        if !case.types.1.is_encoded() {
            return Self::uniform(case);
        }
        let rng = &mut Rng::with_seed(1);
        let [rows, columns] = case.weight_shape();
        let weights: Vec<_> = (0..rows.min(DISTINCT_ROWS) * columns).map(|_| normal(rng)).collect();
        Self::encoded(case, &weights, Ggml::open(prefix)?, rng)
    }

    /// Normal activations, and a W that repeats the rows of `weights` as ggml encodes them.
    pub(crate) fn encoded(case: Case, weights: &[f32], ggml: Ggml, rng: &mut Rng) -> Result<Self> {
        let [m, n, k] = case.shape;
        let mut x = Buffer::zeroed(Element::F32, m * k)?;
        x.as_mut_slice().fill_with(|| normal(rng));
        let distinct = ggml.encode(case.types.1, weights, case.weight_shape()[1])?;
        let bytes = distinct.as_slice::<u8>();
        let mut w = Buffer::zeroed(case.types.1, n * k)?;
        for part in w.as_mut_slice().chunks_mut(bytes.len()) {
            part.copy_from_slice(&bytes[..part.len()]);
        }
        Ok(Self { case, x, w, decoded: Some(ggml.decode(&distinct)?) })
    }

    fn uniform(case: Case) -> Result<Self> {
        let [m, n, k] = case.shape;
        let mut rng = Rng::with_seed(1);
        let x = Buffer::random(case.types.0, m * k, &mut rng)?;
        let w = Buffer::random(case.types.1, n * k, &mut rng)?;
        Ok(Self { case, x, w, decoded: None })
    }

    /// For byte weights: cut to six bits, so that no sum of two products overflows an i16.
    pub(crate) fn with_small_weights(case: Case) -> Result<Self> {
        let mut problem = Self::uniform(case)?;
        problem.w.as_mut_slice::<u8>().iter_mut().for_each(|weight| *weight >>= 2);
        Ok(problem)
    }

    /// The value of an element of W, counted in storage order.
    pub(crate) fn weight(&self, index: usize) -> f64 {
        match &self.decoded {
            Some(values) => values[index % values.len()].into(),
            None => self.w.get(index),
        }
    }

    pub(crate) fn output(&self) -> Result<Buffer> {
        let [m, n, _] = self.case.shape;
        Buffer::zeroed(self.case.output(), m * n)
    }
}

/// A standard normal value, by the Box-Muller transform.
fn normal(rng: &mut Rng) -> f32 {
    ((-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()) as f32
}
