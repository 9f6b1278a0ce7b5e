//! A tiny seeded model, written as either kind of file.

use std::collections::BTreeMap;
use std::fs;

use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};
use tiermul::{Format, bf16, f16};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use crate::gguf::{ARRAY, Gguf, I32, STRING, U32, array, string};

/// Types of GGUF metadata.
pub const F32: u32 = 6;
pub const BOOL: u32 = 7;

pub const WIDTH: usize = 96;
pub const HEAD: usize = 16;
pub const KEY_WIDTH: usize = 32;
pub const INNER: usize = 160;
pub const LAYERS: usize = 2;
pub const CONTEXT: usize = 400;
/// Every byte, one merge, and the end.
pub const VOCABULARY: usize = 258;
pub const EPSILON: f32 = 1e-2;
pub const THETA: f32 = 500.0;

/// Each part of a layer: its name in a checkpoint and in GGUF, and its shape.
const PARTS: [(&str, &str, &[usize]); 9] = [
    ("input_layernorm", "attn_norm", &[WIDTH]),
    ("self_attn.q_proj", "attn_q", &[WIDTH, WIDTH]),
    ("self_attn.k_proj", "attn_k", &[KEY_WIDTH, WIDTH]),
    ("self_attn.v_proj", "attn_v", &[KEY_WIDTH, WIDTH]),
    ("self_attn.o_proj", "attn_output", &[WIDTH, WIDTH]),
    ("post_attention_layernorm", "ffn_norm", &[WIDTH]),
    ("mlp.gate_proj", "ffn_gate", &[INNER, WIDTH]),
    ("mlp.up_proj", "ffn_up", &[INNER, WIDTH]),
    ("mlp.down_proj", "ffn_down", &[WIDTH, INNER]),
];

#[derive(Clone)]
pub struct Tensor {
    pub checkpoint_name: String,
    pub shape: Vec<usize>,
    /// Exact in every float type.
    pub values: Vec<f32>,
}

#[derive(Clone, Copy)]
pub enum Stored {
    F32,
    F16,
    Blocks(Format),
}

pub struct Tiny {
    pub config: Value,
    /// By their names in GGUF.
    pub tensors: BTreeMap<String, Tensor>,
}

pub fn tokens(count: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..count).map(|_| random.u32(..VOCABULARY as u32)).collect()
}

fn vocabulary() -> Vec<String> {
    let mut tokens: Vec<_> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    tokens.sort();
    tokens.extend(["at".into(), "<|im_end|>".into()]);
    tokens
}

impl Tiny {
    pub fn new() -> Self {
        let (mut random, mut tensors) = (fastrand::Rng::with_seed(1), BTreeMap::new());
        let mut add = |checkpoint_name: &str, name: &str, shape: &[usize]| {
            let range = if shape.len() == 1 { 128..256 } else { -48..49 };
            let values = (0..shape.iter().product()).map(|_| f32::from(random.i16(range.clone())) / 256.0).collect();
            tensors
                .insert(name.into(), Tensor { checkpoint_name: checkpoint_name.into(), shape: shape.into(), values });
        };
        add("model.embed_tokens", "token_embd", &[VOCABULARY, WIDTH]);
        add("model.norm", "output_norm", &[WIDTH]);
        add("lm_head", "output", &[VOCABULARY, WIDTH]);
        for layer in 0..LAYERS {
            for (checkpoint_name, name, shape) in PARTS {
                add(&format!("model.layers.{layer}.{checkpoint_name}"), &format!("blk.{layer}.{name}"), shape);
            }
        }
        let config = json!({
            "model_type": "llama", "hidden_act": "silu", "hidden_size": WIDTH, "intermediate_size": INNER,
            "num_hidden_layers": LAYERS, "num_attention_heads": WIDTH / HEAD, "num_key_value_heads": KEY_WIDTH / HEAD,
            "vocab_size": VOCABULARY, "rms_norm_eps": EPSILON, "rope_theta": THETA,
            "max_position_embeddings": CONTEXT, "eos_token_id": VOCABULARY - 1,
        });
        Self { config, tensors }
    }

    /// A checkpoint in bf16.
    pub fn folder(&self) -> TempDir {
        let to_bytes = |tensor: &Tensor| tensor.values.iter().flat_map(|&x| bf16::from_f32(x).to_le_bytes()).collect();
        let bytes: Vec<Vec<u8>> = self.tensors.values().map(to_bytes).collect();
        let views = self.tensors.values().zip(&bytes).map(|(Tensor { checkpoint_name, shape, .. }, bytes)| {
            (format!("{checkpoint_name}.weight"), TensorView::new(Dtype::BF16, shape.clone(), bytes).unwrap())
        });
        let ids: BTreeMap<_, _> = vocabulary().into_iter().zip(0..).collect();
        let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
        let tokenizer = json!({
            "model": {"type": "BPE", "vocab": ids, "merges": ["a t"]}, "pre_tokenizer": byte_level, "decoder": byte_level,
            "added_tokens": [{
                "id": VOCABULARY - 1, "content": "<|im_end|>", "special": true,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            }],
        });
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("config.json"), self.config.to_string()).unwrap();
        fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
        fs::write(folder.path().join("model.safetensors"), safetensors::serialize(views, None).unwrap()).unwrap();
        folder
    }

    /// With each matrix stored as its name says.
    pub fn gguf(&self, stored: impl Fn(&str) -> Stored) -> Gguf {
        self.tensors.iter().fold(header(), |gguf, (name, Tensor { shape, values, .. })| {
            let mut values = values.clone();
            if name.ends_with("attn_q") || name.ends_with("attn_k") {
                let rows: Vec<_> = values.chunks(WIDTH).collect();
                let halves = rows.chunks(HEAD).flat_map(|head| head.iter().zip(&head[HEAD / 2..]));
                values = halves.flat_map(|(first, second)| [*first, *second].concat()).collect();
            }
            let (type_id, bytes) = match if shape.len() == 1 { Stored::F32 } else { stored(name) } {
                Stored::F32 => (0, values.iter().flat_map(|x| x.to_le_bytes()).collect()),
                Stored::F16 => (1, values.iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect()),
                Stored::Blocks(format) => {
                    let mut bytes = vec![0; values.len() / format.block_len() * format.block_bytes()];
                    format.quantize(&values, &mut bytes).unwrap();
                    (format.ggml_type(), bytes)
                }
            };
            let sizes: Vec<_> = shape.iter().rev().map(|&size| size as u64).collect();
            gguf.tensor(&format!("{name}.weight"), type_id, &sizes, &bytes)
        })
    }
}

fn header() -> Gguf {
    let sizes = [
        ("llama.embedding_length", WIDTH),
        ("llama.feed_forward_length", INNER),
        ("llama.block_count", LAYERS),
        ("llama.attention.head_count", WIDTH / HEAD),
        ("llama.attention.head_count_kv", KEY_WIDTH / HEAD),
        ("llama.context_length", CONTEXT),
        ("tokenizer.ggml.eos_token_id", VOCABULARY - 1),
    ];
    let tokens: Vec<_> = vocabulary().iter().flat_map(|token| string(token)).collect();
    let types = [[1, 0, 0, 0].repeat(VOCABULARY - 1), vec![3, 0, 0, 0]].concat();
    sizes
        .iter()
        .fold(Gguf::new(), |gguf, &(key, size)| gguf.pair(key, U32, &(size as u32).to_le_bytes()))
        .pair("general.architecture", STRING, &string("llama"))
        .pair("llama.attention.layer_norm_rms_epsilon", F32, &EPSILON.to_le_bytes())
        .pair("llama.rope.freq_base", F32, &THETA.to_le_bytes())
        .pair("tokenizer.ggml.pre", STRING, &string("smollm"))
        .pair("tokenizer.ggml.tokens", ARRAY, &array(STRING, VOCABULARY as u64, &tokens))
        .pair("tokenizer.ggml.token_type", ARRAY, &array(I32, VOCABULARY as u64, &types))
        .pair("tokenizer.ggml.merges", ARRAY, &array(STRING, 1, &string("a t")))
}

pub fn file(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}
