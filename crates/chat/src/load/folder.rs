//! A checkpoint as Hugging Face stores it.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use serde_json::Value;
use tiermul_models::{map, safetensors};
use tokenizers::Tokenizer;

use crate::model::Dialect;
use crate::{Config, Model, Packing};

pub const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

const DIALECT: Dialect = Dialect {
    embeddings: "model.embed_tokens",
    output_norm: "model.norm",
    output: "lm_head",
    layer_prefix: "model.layers",
    attention: ["input_layernorm", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj"],
    feed_forward: ["post_attention_layernorm", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"],
    rotates_neighbours: false,
};

pub fn load(folder: &Path, packing: Packing) -> Result<(Model, Tokenizer)> {
    let [config, tokenizer, weights] = FILES;
    let open = |name| map(&folder.join(name)).context(name);
    let config = read_config(&open(config)?).context(config)?;
    let tokenizer = Tokenizer::from_bytes(open(tokenizer)?).map_err(Error::from_boxed).context(tokenizer)?;
    let file = open(weights)?;
    Ok((Model::new(config, safetensors::tensors(&file).context(weights)?, &DIALECT, packing)?, tokenizer))
}

fn read_config(bytes: &[u8]) -> Result<Config> {
    let json: Value = serde_json::from_slice(bytes)?;
    for (key, supported) in
        [("model_type", "llama".into()), ("hidden_act", "silu".into()), ("rope_scaling", Value::Null)]
    {
        ensure!(json[key] == supported, "its {key} is {}, and only {supported} is supported", json[key]);
    }
    Ok(serde_json::from_value(json)?)
}
