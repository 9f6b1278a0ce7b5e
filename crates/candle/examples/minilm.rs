//! Embeds a batch of sentences by sentence-transformers/all-MiniLM-L6-v2, and prints how like the first each is.
//!
//! `cargo run --release --example minilm MODEL_FOLDER tiermul f32 5`

mod common;

use std::process::ExitCode;

use candle_core::{DType, Device, Error, Module, Result, Tensor};
use candle_nn::{Activation, Embedding, LayerNorm, VarBuilder, embedding, layer_norm, ops};
use common::{Layer, Layers, Options, unfused};

const SENTENCES: [&str; 8] = [
    "How can I make a neural network run faster on a laptop that has no graphics card?",
    "Quantizing a model's weights to eight bits speeds up inference on an ordinary processor.",
    "Most of a transformer's time goes into multiplying matrices, so that is the part to optimise.",
    "The new laptop has a brighter screen, and its battery lasts for the whole of a working day.",
    "To run faster, train on hills once a week, and rest on the day before a race.",
    "Knead the dough for ten minutes, then leave it somewhere warm until it has doubled in size.",
    "The night train to Vienna leaves from the third platform at a quarter past nine.",
    "A cat was asleep on the windowsill, while the rain ran down the glass behind it.",
];

const BLOCKS: usize = 6;
const WIDTH: usize = 384;
const HIDDEN: usize = 1536;
const HEADS: usize = 12;
const VOCABULARY: usize = 30522;
const POSITIONS: usize = 512;
const EPSILON: f64 = 1e-12;

/// All that differs between the two programs.
fn linear(layers: &Layers, [inputs, outputs]: [usize; 2], after: Option<Activation>, vb: VarBuilder) -> Result<Layer> {
    Ok(match (layers, after) {
        (Layers::Candle, _) => unfused(candle_nn::linear(inputs, outputs, vb)?, after),
        (Layers::Tiermul, None) => Box::new(tiermul_candle::linear(inputs, outputs, vb)?),
        (Layers::Tiermul, Some(after)) => Box::new(tiermul_candle::linear(inputs, outputs, vb)?.with_activation(after)),
    })
}

struct Block {
    query: Layer,
    key: Layer,
    value: Layer,
    mix: Layer,
    attention_norm: LayerNorm,
    up: Layer,
    down: Layer,
    output_norm: LayerNorm,
}

impl Block {
    fn load(layers: &Layers, vb: VarBuilder) -> Result<Self> {
        let square = |name| linear(layers, [WIDTH, WIDTH], None, vb.pp(name));
        Ok(Self {
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            mix: square("attention.output.dense")?,
            attention_norm: layer_norm(WIDTH, EPSILON, vb.pp("attention.output.LayerNorm"))?,
            up: linear(layers, [WIDTH, HIDDEN], Some(Activation::Gelu), vb.pp("intermediate.dense"))?,
            down: linear(layers, [HIDDEN, WIDTH], None, vb.pp("output.dense"))?,
            output_norm: layer_norm(WIDTH, EPSILON, vb.pp("output.LayerNorm"))?,
        })
    }

    fn forward(&self, x: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let (batch, tokens, _) = x.dims3()?;
        let heads =
            |layer: &Layer| layer.forward(x)?.reshape((batch, tokens, HEADS, ()))?.transpose(1, 2)?.contiguous();
        let scores = (heads(&self.query)?.matmul(&heads(&self.key)?.t()?)? / ((WIDTH / HEADS) as f64).sqrt())?;
        let attended = ops::softmax_last_dim(&(scores + mask)?)?.matmul(&heads(&self.value)?)?;
        let attended = attended.transpose(1, 2)?.reshape(x.shape())?;
        let x = self.attention_norm.forward(&(self.mix.forward(&attended)? + x)?)?;
        self.output_norm.forward(&(self.down.forward(&self.up.forward(&x)?)? + x)?)
    }
}

struct Model {
    words: Embedding,
    /// With the embedding of the first token type added.
    positions: Tensor,
    norm: LayerNorm,
    blocks: Vec<Block>,
}

impl Model {
    fn load(layers: &Layers, vb: VarBuilder) -> Result<Self> {
        let token_type = vb.get((2, WIDTH), "embeddings.token_type_embeddings.weight")?.get(0)?;
        let positions = vb.get((POSITIONS, WIDTH), "embeddings.position_embeddings.weight")?;
        Ok(Self {
            words: embedding(VOCABULARY, WIDTH, vb.pp("embeddings.word_embeddings"))?,
            positions: positions.broadcast_add(&token_type)?,
            norm: layer_norm(WIDTH, EPSILON, vb.pp("embeddings.LayerNorm"))?,
            blocks: (0..BLOCKS).map(|i| Block::load(layers, vb.pp("encoder.layer").pp(i))).collect::<Result<_>>()?,
        })
    }

    /// A unit vector for each row of `ids`, in which 0 is padding.
    fn embed(&self, ids: &Tensor) -> Result<Tensor> {
        let (batch, tokens) = ids.dims2()?;
        let real = ids.ne(0_u32)?.to_dtype(self.positions.dtype())?.unsqueeze(1)?;
        let mask = real.affine(1e4, -1e4)?.unsqueeze(1)?.broadcast_as((batch, HEADS, tokens, tokens))?.contiguous()?;
        let mut x =
            self.norm.forward(&self.words.forward(ids)?.broadcast_add(&self.positions.narrow(0, 0, tokens)?)?)?;
        for block in &self.blocks {
            x = block.forward(&x, &mask)?;
        }
        let sums = real.to_dtype(DType::F32)?.matmul(&x.to_dtype(DType::F32)?)?.squeeze(1)?;
        sums.broadcast_div(&sums.sqr()?.sum_keepdim(1)?.sqrt()?)
    }
}

fn run(options: &Options) -> Result<()> {
    let model = Model::load(&options.layers, options.weights(options.weight_type.parse().map_err(Error::msg)?)?)?;
    let (mut tokenizer, mut rows) = (options.tokenizer()?, Vec::new());
    tokenizer.with_padding(None);
    for sentence in SENTENCES {
        rows.push(tokenizer.encode(sentence, true).map_err(Error::msg)?.get_ids().to_vec());
    }
    let longest = rows.iter().map(Vec::len).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.resize(longest, 0));
    let ids = Tensor::new(rows, &Device::Cpu)?;

    let embeddings = options.time(|| model.embed(&ids))?;
    let cosines = embeddings.broadcast_mul(&embeddings.get(0)?)?.sum(1)?.to_vec1::<f32>()?;
    for (cosine, sentence) in cosines.iter().zip(SENTENCES) {
        println!("{cosine:.5}\t{sentence}");
    }
    Ok(())
}

fn main() -> ExitCode {
    common::main("f32|f16|bf16", run)
}
