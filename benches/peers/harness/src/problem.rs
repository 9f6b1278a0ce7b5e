//! A case with its inputs.

use std::any::Any;
use std::cell::OnceCell;
use std::f64::consts::TAU;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use fastrand::Rng;

use crate::ggml::Ggml;
use crate::scaled::{self, Scaled};
use crate::{Buffer, Case, Element, Form, Layout};

/// Quantizing is slow, so later rows repeat these. A prime, so that no tile size divides it.
const DISTINCT_ROWS: usize = 251;
/// Searching a grid is slower still.
const DISTINCT_GRID_ROWS: usize = 61;

/// Seeded inputs, which every library reads from the same addresses.
#[derive(Clone)]
pub struct Problem {
    pub case: Case,
    pub x: Buffer,
    pub w: Buffer,
    /// The experts of each row of X, as i32; empty in the other forms.
    pub indices: Buffer,
    /// An f32 for each column of Y; empty but for `BiasRelu`.
    pub bias: Buffer,
    /// The f32 scales of grouped or FP8 weights; empty for the other types.
    pub scales: Buffer,
    /// The zero points of grouped weights, as narrow as their codes; empty for the other types.
    pub zero_points: Buffer,
    /// For an encoded or scaled W, the values of its distinct rows.
    pub(crate) decoded: Option<Rc<Vec<f32>>>,
    /// Where tiermul keeps W once packed, so that all the problems of a sweep read one copy.
    pub packed: Rc<OnceCell<Box<dyn Any>>>,
}

impl Problem {
    /// `prefix` is where ggml is, for the types that need it.
    pub(crate) fn new(case: Case, prefix: Option<&Path>) -> Result<Self> {
        let rng = &mut Rng::with_seed(1);
        match case.types.1 {
            Element::Grouped(grouping) => Self::scaled(case, scaled::grouped(grouping, case.weight_shape(), rng)?, rng),
            Element::Float8(kind) => Self::scaled(case, scaled::fp8(kind, case.weight_shape(), rng)?, rng),
            weights if weights.is_encoded() => Self::encoded(case, &distinct_rows(case, rng), Ggml::open(prefix)?, rng),
            _ => Self::uniform(case),
        }
    }

    /// Normal activations, and a W that repeats the rows of `weights` as ggml encodes them.
    pub(crate) fn encoded(case: Case, weights: &[f32], ggml: Ggml, rng: &mut Rng) -> Result<Self> {
        let x = activations(case, rng)?;
        let distinct = ggml.encode(case.types.1, weights, case.weight_shape()[1])?;
        let bytes = distinct.as_slice::<u8>();
        let mut w = Buffer::zeroed(case.types.1, case.lengths()[1])?;
        for part in w.as_mut_slice().chunks_mut(bytes.len()) {
            part.copy_from_slice(&bytes[..part.len()]);
        }
        Self::assemble(case, x, w, Some(ggml.decode(&distinct)?))
    }

    fn scaled(case: Case, Scaled { codes, scales, zero_points, decoded }: Scaled, rng: &mut Rng) -> Result<Self> {
        Ok(Self { scales, zero_points, ..Self::assemble(case, activations(case, rng)?, codes, Some(decoded))? })
    }

    fn uniform(case: Case) -> Result<Self> {
        let [x_len, w_len, _] = case.lengths();
        let mut rng = Rng::with_seed(1);
        let x = Buffer::random(case.types.0, x_len, &mut rng)?;
        let w = if case.form == Form::Syrk { x.clone() } else { Buffer::random(case.types.1, w_len, &mut rng)? };
        Self::assemble(case, x, w, None)
    }

    fn assemble(case: Case, x: Buffer, w: Buffer, decoded: Option<Vec<f32>>) -> Result<Self> {
        let experts = case.form.indices(case.shape[0]);
        let mut indices = Buffer::zeroed(Element::I32, experts.len())?;
        indices.as_mut_slice().copy_from_slice(&experts);
        let biases = if case.form == Form::BiasRelu { case.shape[1] } else { 0 };
        let bias = Buffer::random(Element::F32, biases, &mut Rng::with_seed(6))?;
        let (scales, zero_points) = (Buffer::zeroed(Element::F32, 0)?, Buffer::zeroed(Element::U8, 0)?);
        Ok(Self {
            case,
            x,
            w,
            indices,
            bias,
            scales,
            zero_points,
            decoded: decoded.map(Rc::new),
            packed: Rc::default(),
        })
    }

    /// A product of no more rows, on the same memory.
    pub(crate) fn with_rows(&self, m: usize) -> Self {
        let mut problem = Self { case: self.case.with_rows(m), ..self.clone() };
        problem.x.set_count(problem.case.lengths()[0]);
        problem
    }

    /// Where the row of X and the column of Wᵀ that make an element of Y start.
    pub(crate) fn sources(&self, output: usize) -> [usize; 2] {
        let Case { shape: [m, n, k], layout, form, .. } = self.case;
        let (matrix, at) = (output / (m * n), output % (m * n));
        let (row, column) = if layout == Layout::Columns { (at % m, at / m) } else { (at / n, at % n) };
        let (x_start, row, w_start) = match form {
            Form::Experts { used, .. } => (0, output / n / used, self.indices.get(output / n) as usize * n * k),
            Form::Cache { .. } => (matrix * m * k, row, form.weights_for(matrix) * self.case.weight_shape()[1]),
            _ => (matrix * m * k, row, form.weights_for(matrix) * n * k),
        };
        let [[x_stride, _], [_, w_stride], _] = self.case.strides();
        [x_start + row * x_stride, w_start + column * w_stride]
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
        Buffer::zeroed(self.case.output(), self.case.lengths()[2])
    }
}

fn distinct_rows(case: Case, rng: &mut Rng) -> Vec<f32> {
    let [_, columns] = case.weight_shape();
    let most = if case.types.1.is_grid() { DISTINCT_GRID_ROWS } else { DISTINCT_ROWS };
    (0..case.lengths()[1].min(most * columns)).map(|_| normal(rng)).collect()
}

fn activations(case: Case, rng: &mut Rng) -> Result<Buffer> {
    let mut x = Buffer::zeroed(Element::F32, case.lengths()[0])?;
    x.as_mut_slice().fill_with(|| normal(rng));
    Ok(x)
}

/// A standard normal value, by the Box-Muller transform.
pub fn normal(rng: &mut Rng) -> f32 {
    ((-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()) as f32
}
