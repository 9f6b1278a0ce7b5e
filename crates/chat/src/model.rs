//! A model's weights, found among a file's tensors and packed.

use anyhow::{Context, Result, ensure};
use tiermul::{Format, Matmul, Tier};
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
    /// The most threads that pack a matrix.
    pub threads: usize,
}

/// A model's packed weights, which any number of sessions can share.
pub struct Model {
    /// Its sizes and constants.
    pub config: Config,
    /// The tokens with which it ends its text.
    pub end_tokens: Vec<u32>,
    pub(crate) tier: Tier,
    pub(crate) embeddings: Linear,
    pub(crate) layers: Vec<Layer>,
    pub(crate) output_norm: Vec<f32>,
    /// `None` if the embeddings serve.
    output: Option<Linear>,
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
    pub(crate) fn new(
        config: Config,
        end_tokens: Vec<u32>,
        tensors: Vec<Tensor>,
        dialect: &Dialect,
        packing: Packing,
    ) -> Result<Self> {
        config.check()?;
        let Packing { tier, quantize, threads } = packing;
        let matmul = Matmul::new().tier(tier).threads(threads);
        let mut source = Source { tensors, config, dialect, quantize, matmul };
        let (embeddings, output) = source.embeddings_and_output()?;
        let model = Self {
            config,
            end_tokens,
            tier,
            embeddings,
            layers: (0..config.layers).map(|index| source.layer(index)).collect::<Result<_>>()?,
            output_norm: source.norm(dialect.output_norm)?,
            output,
        };
        // Such as a bias, without which the model would talk nonsense.
        let unused = source.tensors.iter().map(|tensor| &tensor.name).min();
        unused.map_or(Ok(model), |name| Err(anyhow::anyhow!("has a tensor that a plain Llama model lacks: {name}")))
    }

    pub(crate) fn output(&self) -> &Linear {
        self.output.as_ref().unwrap_or(&self.embeddings)
    }
}

struct Source<'a> {
    /// Those not yet taken.
    tensors: Vec<Tensor<'a>>,
    config: Config,
    dialect: &'a Dialect,
    quantize: Option<Format>,
    matmul: Matmul<'static>,
}

impl<'a> Source<'a> {
    /// As in transformers, a tied model may store either, and one that stores both uses both.
    fn embeddings_and_output(&mut self) -> Result<(Linear, Option<Linear>)> {
        let (Config { vocabulary, width, tied, .. }, &Dialect { embeddings, output, .. }) = (self.config, self.dialect);
        let only = match (self.position(embeddings), self.position(output)) {
            (Some(_), None) if tied => embeddings,
            (None, Some(_)) if tied => output,
            _ => {
                return Ok((
                    self.linear(embeddings, vocabulary, width)?,
                    Some(self.linear(output, vocabulary, width)?),
                ));
            }
        };
        Ok((self.linear(only, vocabulary, width)?, None))
    }

    fn layer(&mut self, index: usize) -> Result<Layer> {
        let (Config { width, inner_width, .. }, key_width) = (self.config, self.config.key_width());
        let dialect = self.dialect;
        let name = |part| format!("{}.{index}.{part}", dialect.layer_prefix);
        let [attention_norm, query, key, value, output] = dialect.attention.map(name);
        let [feed_forward_norm, gate, up, down] = dialect.feed_forward.map(name);
        let query_key_value =
            [self.rotated(&query, width)?, self.rotated(&key, key_width)?, self.matrix(&value, key_width, width)?];
        Ok(Layer {
            attention_norm: self.norm(&attention_norm)?,
            query_key_value: Linear::new(&query_key_value, self.matmul)?,
            attention_output: self.linear(&output, width, width)?,
            feed_forward_norm: self.norm(&feed_forward_norm)?,
            gate: self.linear(&gate, inner_width, width)?,
            up: self.linear(&up, inner_width, width)?,
            down: self.linear(&down, width, inner_width)?,
        })
    }

    fn linear(&mut self, name: &str, rows: usize, columns: usize) -> Result<Linear> {
        Linear::new(&[self.matrix(name, rows, columns)?], self.matmul)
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
        let Some(format) = self.quantize else { return Ok(matrix) };
        matrix.quantize(format).with_context(|| format!("tensor {name}.weight"))
    }

    fn norm(&mut self, name: &str) -> Result<Vec<f32>> {
        self.take(name, &[self.config.width])?.floats()
    }

    fn take(&mut self, name: &str, expected: &[usize]) -> Result<Matrix<'a>> {
        let position = self.position(name).with_context(|| self.missing(name))?;
        let Tensor { name, type_name, shape, bytes } = self.tensors.swap_remove(position);
        ensure!(shape == expected, "tensor {name}: its shape is {shape:?}, and should be {expected:?}");
        let encoding = Encoding::named(&type_name).with_context(|| format!("tensor {name}"))?;
        let (others, last) = shape.split_at(shape.len() - 1);
        Ok(Matrix { encoding, rows: others.iter().product(), columns: last[0], bytes: bytes.into() })
    }

    fn missing(&self, name: &str) -> String {
        let Self { dialect, config, tensors, .. } = self;
        let has = |prefix: &str| tensors.iter().any(|tensor| tensor.name.starts_with(prefix));
        let layer = name.strip_prefix(dialect.layer_prefix).and_then(|rest| rest.split('.').nth(1));
        let cause = match layer {
            Some(layer) if !has(&format!("{}.{layer}.", dialect.layer_prefix)) => {
                format!("its config, which has {} layers, is probably another model's", config.layers)
            }
            None if name == dialect.output => "it was saved without its head or, if the embeddings serve as that, \
                 config.json needs \"tie_word_embeddings\": true"
                .into(),
            _ => "it was probably saved incompletely, or is not a plain Llama model".into(),
        };
        format!("has no tensor {name}.weight: {cause}")
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.tensors.iter().position(|tensor| tensor.name.strip_suffix(".weight") == Some(name))
    }
}
