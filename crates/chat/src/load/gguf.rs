//! A model as llama.cpp stores it: one file, tokenizer included.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use tiermul_models::gguf::{self, Metadata};
use tiermul_models::map;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::pre_tokenizers::{byte_level::ByteLevel, digits::Digits, sequence::Sequence};
use tokenizers::{AddedToken, Tokenizer};

use crate::model::Dialect;
use crate::{Config, Model, Packing};

const DIALECT: Dialect = Dialect {
    embeddings: "token_embd",
    output_norm: "output_norm",
    output: "output",
    layer_prefix: "blk",
    attention: ["attn_norm", "attn_q", "attn_k", "attn_v", "attn_output"],
    feed_forward: ["ffn_norm", "ffn_gate", "ffn_up", "ffn_down"],
    rotates_neighbours: true,
};

/// The type of a token such as `<|im_end|>`.
const CONTROL: i32 = 3;

pub fn load(path: &Path, packing: Packing) -> Result<(Model, Tokenizer)> {
    let file = map(path)?;
    ensure!(file.starts_with(gguf::MAGIC), "not a GGUF file; for safetensors, name the folder");
    let (metadata, tensors) = gguf::read(&file)?;
    for (key, supported) in [("general.architecture", "llama"), ("tokenizer.ggml.pre", "smollm")] {
        let found = metadata.string(key)?;
        ensure!(found == supported, "its {key} is {found:?}, and only {supported:?} is supported");
    }
    let scales =
        ["scaling.factor", "scale_linear", "scale"].iter().any(|key| metadata.has(&format!("llama.rope.{key}")));
    ensure!(!scales, "it scales its rotary positions, which is not supported");
    let tokens = metadata.strings("tokenizer.ggml.tokens")?;
    let size = |key: &str| metadata.size(&format!("llama.{key}"));
    let size_or = |key: &str, default| if metadata.has(&format!("llama.{key}")) { size(key) } else { Ok(default) };
    let config = Config {
        width: size("embedding_length")?,
        inner_width: size("feed_forward_length")?,
        layers: size("block_count")?,
        heads: size("attention.head_count")?,
        key_heads: size_or("attention.head_count_kv", size("attention.head_count")?)?,
        vocabulary: tokens.len(),
        epsilon: metadata.f32("llama.attention.layer_norm_rms_epsilon")?,
        rope_theta: metadata.f32("llama.rope.freq_base")?,
        context: size("context_length")?,
        end_token: metadata.u32("tokenizer.ggml.eos_token_id")?,
    };
    config.check()?;
    let rotated = size_or("rope.dimension_count", config.head_width())?;
    ensure!(rotated == config.head_width(), "it rotates {rotated} of a head's values, and only all is supported");
    Ok((Model::new(config, tensors, &DIALECT, packing)?, tokenizer(&metadata, &tokens).context("its tokenizer")?))
}

/// SmolLM's: single digits, then GPT-2's rules.
fn tokenizer(metadata: &Metadata, tokens: &[&str]) -> Result<Tokenizer> {
    let vocabulary: Vocab = tokens.iter().map(|&token| token.into()).zip(0..).collect();
    let merges = metadata.strings("tokenizer.ggml.merges")?.into_iter().map(|merge| {
        let (left, right) = merge.split_once(' ').with_context(|| format!("the merge {merge:?} is not a pair"))?;
        // `tokenizers` panics on one that is longer than every token.
        ensure!(vocabulary.contains_key(&[left, right].concat()), "the merge {merge:?} makes no token");
        Ok((left.into(), right.into()))
    });
    let merges = merges.collect::<Result<_>>()?;
    let pairs = BPE::builder().vocab_and_merges(vocabulary, merges).build();
    let mut tokenizer = Tokenizer::new(pairs.map_err(Error::from_boxed)?);
    let bytes = ByteLevel::default().add_prefix_space(false);
    tokenizer.with_pre_tokenizer(Some(Sequence::new(vec![Digits::new(true).into(), bytes.into()])));
    tokenizer.with_decoder(Some(bytes));
    let types = metadata.i32s("tokenizer.ggml.token_type")?;
    let special = tokens.iter().zip(types).filter(|&(_, kind)| kind == CONTROL);
    tokenizer
        .add_special_tokens(special.map(|(&token, _)| AddedToken::from(token, true)))
        .map_err(Error::from_boxed)?;
    Ok(tokenizer)
}
