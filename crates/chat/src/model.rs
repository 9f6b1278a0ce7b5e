//! A model's weights, found among a file's tensors and packed.

use anyhow::{Context, Result, ensure};
use tiermul::{Format, Tier};
use tiermul_models::Tensor;

use crate::Config;
use crate::linear::Linear;
use crate::matrix::{Encoding, Matrix};

/// How weights are prepared as they load.
#[derive(Clone, Copy)]
pub struct Packing {
    /// The tier that runs every product.
    pub tier: Tier,
    /// The format to convert the matrices to, if any.
    pub quantize: Option<Format>,
}

/// A model's packed weights, which any number of sessions can share.
pub struct Model {
    /// Its sizes and constants.
    pub config: Config,
    pub(crate) tier: Tier,
    pub(crate) embeddings: Matrix<'static>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) output_norm: Vec<f32>,
    pub(crate) output: Linear,
}

pub struct Layer {
    pub attention_norm: Vec<f32>,
    pub query_key_value: Linear,
    pub attention_output: Linear,
    pub feed_forward_norm: Vec<f32>,
    pub gate: Linear,
    pub up: Linear,
    pub down: Linear,
}

/// How a kind of file names and orders its weights.
pub struct Dialect {
    pub embeddings: &'static str,
    pub output_norm: &'static str,
    pub output: &'static str,
    pub layer_prefix: &'static str,
    /// The norm, then queries, keys, values and output.
    pub attention: [&'static str; 5],
    /// The norm, then gate, up and down.
    pub feed_forward: [&'static str; 4],
    /// Whether the two rows of a head that rotate together are neighbours, and not half a head apart.
    pub rotates_neighbours: bool,
}

impl Model {
    pub(crate) fn new(config: Config, tensors: Vec<Tensor>, dialect: &Dialect, packing: Packing) -> Result<Self> {
        config.check()?;
        let (mut source, tier) = (Source { tensors, config, dialect, packing }, packing.tier);
        let embeddings = source.matrix(dialect.embeddings, config.vocabulary, config.width)?;
        let output = match source.position(dialect.output) {
            Some(_) => source.matrix(dialect.output, config.vocabulary, config.width)?,
            None => embeddings.clone(),
        };
        let model = Self {
            config,
            tier,
            embeddings: Matrix { bytes: embeddings.bytes.into_owned().into(), ..embeddings },
            layers: (0..config.layers).map(|index| source.layer(index)).collect::<Result<_>>()?,
            output_norm: source.norm(dialect.output_norm)?,
            output: Linear::new(&[output], tier)?,
        };
        // Such as a bias, without which the model would talk nonsense.
        let unused = source.tensors.iter().map(|tensor| &tensor.name).min();
        unused.map_or(Ok(model), |name| Err(anyhow::anyhow!("has a tensor that a plain Llama model lacks: {name}")))
    }
}

struct Source<'a> {
    /// Those not yet taken.
    tensors: Vec<Tensor<'a>>,
    config: Config,
    dialect: &'a Dialect,
    packing: Packing,
}

impl<'a> Source<'a> {
    fn layer(&mut self, index: usize) -> Result<Layer> {
        let (Config { width, inner_width, .. }, key_width) = (self.config, self.config.key_width());
        let (dialect, tier) = (self.dialect, self.packing.tier);
        let name = |part| format!("{}.{index}.{part}", dialect.layer_prefix);
        let [attention_norm, query, key, value, output] = dialect.attention.map(name);
        let [feed_forward_norm, gate, up, down] = dialect.feed_forward.map(name);
        let query_key_value =
            [self.rotated(&query, width)?, self.rotated(&key, key_width)?, self.matrix(&value, key_width, width)?];
        Ok(Layer {
            attention_norm: self.norm(&attention_norm)?,
            query_key_value: Linear::new(&query_key_value, tier)?,
            attention_output: Linear::new(&[self.matrix(&output, width, width)?], tier)?,
            feed_forward_norm: self.norm(&feed_forward_norm)?,
            gate: Linear::new(&[self.matrix(&gate, inner_width, width)?], tier)?,
            up: Linear::new(&[self.matrix(&up, inner_width, width)?], tier)?,
            down: Linear::new(&[self.matrix(&down, width, inner_width)?], tier)?,
        })
    }

    /// A matrix of queries or keys, with the rows that rotate together half a head apart.
    fn rotated(&mut self, name: &str, rows: usize) -> Result<Matrix<'a>> {
        let (matrix, head) = (self.matrix(name, rows, self.config.width)?, self.config.head_width());
        let evens_then_odds = |first| (first..first + head).step_by(2).chain((first + 1..first + head).step_by(2));
        let order = (0..rows).step_by(head).flat_map(evens_then_odds);
        Ok(if self.dialect.rotates_neighbours { matrix.pick(order) } else { matrix })
    }

    fn matrix(&mut self, name: &str, rows: usize, columns: usize) -> Result<Matrix<'a>> {
        let matrix = self.take(name, &[rows, columns])?;
        let Some(format) = self.packing.quantize else { return Ok(matrix) };
        matrix.quantize(format).with_context(|| format!("tensor {name}.weight"))
    }

    fn norm(&mut self, name: &str) -> Result<Vec<f32>> {
        self.take(name, &[self.config.width])?.floats()
    }

    fn take(&mut self, name: &str, expected: &[usize]) -> Result<Matrix<'a>> {
        let position = self.position(name).with_context(|| format!("has no tensor {name}.weight"))?;
        let Tensor { name, type_name, shape, bytes } = self.tensors.swap_remove(position);
        ensure!(shape == expected, "tensor {name}: its shape is {shape:?}, and should be {expected:?}");
        let encoding = Encoding::named(&type_name).with_context(|| format!("tensor {name}"))?;
        let (others, last) = shape.split_at(shape.len() - 1);
        Ok(Matrix { encoding, rows: others.iter().product(), columns: last[0], bytes: bytes.into() })
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.tensors.iter().position(|tensor| tensor.name.strip_suffix(".weight") == Some(name))
    }
}
