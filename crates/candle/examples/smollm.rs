//! Times a prompt through a quantized HuggingFaceTB/SmolLM2-135M-Instruct, and prints the likeliest words to follow.
//!
//! `cargo run --release --example smollm MODEL_FOLDER tiermul q4_0 5`

mod common;

use std::process::ExitCode;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{DType, Device, Error, Module, Result, Tensor, bail};
use candle_nn::rotary_emb::rope;
use candle_nn::{Activation, Embedding, RmsNorm, VarBuilder, embedding, ops, rms_norm};
use common::{Layer, Layers, Options, unfused};

const PROMPT: &str = "<|im_start|>user\nRead this note, and answer the question after it.\n\n\
    The lighthouse on the north cape was built in 1874, after two ships had run aground there in one winter. Its last \
    keeper lived alone with a dog, and rowed to the village every Friday for bread, lamp oil and letters. The light \
    has been automatic since he retired, and the tower, which is painted red, is now open to visitors in the \
    summer.\n\n\
    What colour is the tower?<|im_end|>\n<|im_start|>assistant\nThe tower is painted";

const BLOCKS: usize = 30;
const WIDTH: usize = 576;
const HIDDEN: usize = 1536;
const HEAD: usize = 64;
const KEY_HEADS: usize = 3;
const VOCABULARY: usize = 49152;
const ROPE_BASE: f32 = 1e5;
const EPSILON: f64 = 1e-5;

struct Quantizer<'a> {
    layers: &'a Layers,
    dtype: GgmlDType,
}

impl Quantizer<'_> {
    /// All that differs between the two programs.
    fn layer(&self, [inputs, outputs]: [usize; 2], after: Option<Activation>, vb: VarBuilder) -> Result<Layer> {
        let w = QTensor::quantize(&vb.get((outputs, inputs), "weight")?, self.dtype)?;
        Ok(match (self.layers, after) {
            (Layers::Candle, _) => unfused(QMatMul::from_qtensor(w)?, after),
            (Layers::Tiermul, None) => Box::new(tiermul_candle::QMatMul::from_qtensor(w)?),
            (Layers::Tiermul, Some(after)) => {
                Box::new(tiermul_candle::QMatMul::from_qtensor(w)?.with_activation(after))
            }
        })
    }
}

/// The rotations and the causal mask of a prompt.
struct Positions {
    cos: Tensor,
    sin: Tensor,
    mask: Tensor,
}

impl Positions {
    fn new(tokens: usize) -> Result<Self> {
        let angle = |token: usize, pair: usize| token as f32 * ROPE_BASE.powf(-2.0 * pair as f32 / HEAD as f32);
        let table = |columns, value: &dyn Fn(usize, usize) -> f32| {
            let values = (0..tokens * columns).map(|i| value(i / columns, i % columns)).collect();
            Tensor::from_vec(values, (tokens, columns), &Device::Cpu)
        };
        let mask = table(tokens, &|query, key| if key > query { f32::NEG_INFINITY } else { 0.0 })?;
        Ok(Self {
            cos: table(HEAD / 2, &|token, pair| angle(token, pair).cos())?,
            sin: table(HEAD / 2, &|token, pair| angle(token, pair).sin())?,
            mask: mask.repeat((KEY_HEADS, WIDTH / HEAD / KEY_HEADS, 1))?,
        })
    }
}

struct Block {
    attention_norm: RmsNorm,
    query: Layer,
    key: Layer,
    value: Layer,
    mix: Layer,
    mlp_norm: RmsNorm,
    gate: Layer,
    up: Layer,
    down: Layer,
}

impl Block {
    fn load(quantizer: &Quantizer, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            attention_norm: rms_norm(WIDTH, EPSILON, vb.pp("input_layernorm"))?,
            query: quantizer.layer([WIDTH, WIDTH], None, vb.pp("self_attn.q_proj"))?,
            key: quantizer.layer([WIDTH, KEY_HEADS * HEAD], None, vb.pp("self_attn.k_proj"))?,
            value: quantizer.layer([WIDTH, KEY_HEADS * HEAD], None, vb.pp("self_attn.v_proj"))?,
            mix: quantizer.layer([WIDTH, WIDTH], None, vb.pp("self_attn.o_proj"))?,
            mlp_norm: rms_norm(WIDTH, EPSILON, vb.pp("post_attention_layernorm"))?,
            gate: quantizer.layer([WIDTH, HIDDEN], Some(Activation::Silu), vb.pp("mlp.gate_proj"))?,
            up: quantizer.layer([WIDTH, HIDDEN], None, vb.pp("mlp.up_proj"))?,
            down: quantizer.layer([HIDDEN, WIDTH], None, vb.pp("mlp.down_proj"))?,
        })
    }

    fn forward(&self, x: &Tensor, positions: &Positions) -> Result<Tensor> {
        let x = (self.attend(&self.attention_norm.forward(x)?, positions)? + x)?;
        let normed = self.mlp_norm.forward(&x)?;
        self.down.forward(&(self.gate.forward(&normed)? * self.up.forward(&normed)?)?)? + x
    }

    fn attend(&self, x: &Tensor, Positions { cos, sin, mask }: &Positions) -> Result<Tensor> {
        let tokens = x.dim(0)?;
        let heads = |layer: &Layer| layer.forward(x)?.reshape((1, tokens, (), HEAD))?.transpose(1, 2)?.contiguous();
        // The query heads that share a key head are rows of one product, so that no key is copied.
        let queries = (rope(&heads(&self.query)?, cos, sin)?.reshape((KEY_HEADS, (), HEAD))? / (HEAD as f64).sqrt())?;
        let keys = rope(&heads(&self.key)?, cos, sin)?.squeeze(0)?;
        let shares = ops::softmax_last_dim(&(queries.matmul(&keys.t()?)? + mask)?)?;
        let attended = shares.matmul(&heads(&self.value)?.squeeze(0)?)?.reshape(((), tokens, HEAD))?;
        self.mix.forward(&attended.transpose(0, 1)?.reshape(x.shape())?)
    }
}

struct Model {
    words: Embedding,
    blocks: Vec<Block>,
    norm: RmsNorm,
    head: Layer,
}

impl Model {
    fn load(quantizer: &Quantizer, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            words: embedding(VOCABULARY, WIDTH, vb.pp("embed_tokens"))?,
            blocks: (0..BLOCKS).map(|i| Block::load(quantizer, vb.pp("layers").pp(i))).collect::<Result<_>>()?,
            norm: rms_norm(WIDTH, EPSILON, vb.pp("norm"))?,
            head: quantizer.layer([WIDTH, VOCABULARY], None, vb.pp("embed_tokens"))?,
        })
    }

    /// The probability of each token to follow `ids`.
    fn predict(&self, ids: &[u32]) -> Result<Vec<f32>> {
        let positions = Positions::new(ids.len())?;
        let mut x = self.words.forward(&Tensor::new(ids, &Device::Cpu)?)?;
        for block in &self.blocks {
            x = block.forward(&x, &positions)?;
        }
        let logits = self.head.forward(&self.norm.forward(&x.narrow(0, ids.len() - 1, 1)?)?)?;
        ops::softmax_last_dim(&logits)?.squeeze(0)?.to_vec1()
    }
}

fn run(options: &Options) -> Result<()> {
    // The K-quants need rows that are a multiple of 256 long.
    let dtype = match options.weight_type.as_str() {
        "q4_0" => GgmlDType::Q4_0,
        "q5_0" => GgmlDType::Q5_0,
        "q8_0" => GgmlDType::Q8_0,
        other => bail!("the type must be q4_0, q5_0 or q8_0, not {other}"),
    };
    let model = Model::load(&Quantizer { layers: &options.layers, dtype }, options.weights(DType::F32)?.pp("model"))?;
    let tokenizer = options.tokenizer()?;
    let prompt = tokenizer.encode(PROMPT, false).map_err(Error::msg)?;

    let mut ranked: Vec<_> = options.time(|| model.predict(prompt.get_ids()))?.into_iter().zip(0..).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for &(probability, token) in ranked.iter().take_while(|(probability, _)| *probability >= 0.01) {
        println!("{probability:.5}\t{:?}", tokenizer.decode(&[token], false).map_err(Error::msg)?);
    }
    Ok(())
}

fn main() -> ExitCode {
    common::main("q4_0|q5_0|q8_0", run)
}
