//! A checkpoint as Hugging Face stores it.

use anyhow::{Context, Error, Result};
use tiermul_models::{Files, text};
use tokenizers::Tokenizer;

use super::config_json::Settings;
use crate::model::Dialect;
use crate::{Model, Packing};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
/// Optional.
pub const GENERATION: &str = "generation_config.json";
/// `LlamaConfig`'s.
const DEFAULT_END_TOKEN: u32 = 2;

const DIALECT: Dialect = Dialect {
    embeddings: "model.embed_tokens",
    output_norm: "model.norm",
    output: "lm_head",
    layer_prefix: "model.layers",
    attention: ["input_layernorm", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj"],
    feed_forward: ["post_attention_layernorm", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"],
    rotates_neighbours: false,
};

pub fn load(files: &Files, packing: Packing) -> Result<(Model, Tokenizer)> {
    let path = |name| files.folder().join(name);
    let settings = Settings::read(&path(CONFIG)).context(CONFIG)?;
    let config = settings.config().context(CONFIG)?;
    let mut end_tokens = settings.end_tokens().context(CONFIG)?.unwrap_or(vec![DEFAULT_END_TOKEN]);
    if path(GENERATION).exists() {
        let own = Settings::read(&path(GENERATION)).and_then(|settings| settings.end_tokens()).context(GENERATION)?;
        end_tokens = own.filter(|tokens| !tokens.is_empty()).unwrap_or(end_tokens);
    }
    let tokenizer = text(&path(TOKENIZER)).and_then(|json| tokenizer(&json)).context(TOKENIZER)?;
    let mut tensors = files.tensors()?;
    // Old checkpoints store these, and transformers too computes them afresh.
    tensors.retain(|tensor| !tensor.name.ends_with(".rotary_emb.inv_freq"));
    Ok((Model::new(config, end_tokens, tensors, &DIALECT, packing)?, tokenizer))
}

fn tokenizer(json: &str) -> Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_bytes(json).map_err(Error::from_boxed).context("is not the JSON expected")?;
    // Training leaves its own settings in the file, which would cut or pad a prompt.
    tokenizer.with_padding(None).with_truncation(None).map_err(Error::from_boxed)?;
    Ok(tokenizer)
}
