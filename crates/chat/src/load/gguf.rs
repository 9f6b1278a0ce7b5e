//! A model as llama.cpp stores it: tokenizer included.

use anyhow::{Context, Error, Result, ensure};
use tiermul_models::Tensor;
use tiermul_models::gguf::Metadata;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::pre_tokenizers::{byte_level::ByteLevel, digits::Digits, sequence::Sequence};
use tokenizers::processors::template::TemplateProcessing;
use tokenizers::{AddedToken, Tokenizer};

use super::gguf_config::config;
use crate::model::Dialect;
use crate::{Model, Packing};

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
/// The type of an added token that is printed.
const USER_DEFINED: i32 = 4;

pub fn load(metadata: &Metadata, tensors: Vec<Tensor>, packing: Packing) -> Result<(Model, Tokenizer)> {
    for (key, supported) in [("general.architecture", "llama"), ("tokenizer.ggml.pre", "smollm")] {
        let found = metadata.string(key)?;
        ensure!(found == supported, "its {key} is {found:?}, and only {supported:?} is supported");
    }
    let tokens = metadata.strings("tokenizer.ggml.tokens")?;
    let config = config(metadata, &tensors, tokens.len())?;
    let mut end_tokens = vec![metadata.u32("tokenizer.ggml.eos_token_id")?];
    for key in ["tokenizer.ggml.eot_token_id", "tokenizer.ggml.eom_token_id"] {
        end_tokens.extend(metadata.optional(key, Metadata::u32)?);
    }
    let model = Model::new(config, end_tokens, tensors, &DIALECT, packing)?;
    Ok((model, tokenizer(metadata, &tokens).context("its tokenizer")?))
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
    let added = tokens.iter().zip(types).filter(|&(_, kind)| matches!(kind, CONTROL | USER_DEFINED));
    tokenizer
        .add_tokens(added.map(|(&token, kind)| AddedToken::from(token, kind == CONTROL)))
        .map_err(Error::from_boxed)?;
    tokenizer.with_post_processor(Some(frame(metadata)?));
    Ok(tokenizer)
}

/// The tokens that the model wants before and after a text.
fn frame(metadata: &Metadata) -> Result<TemplateProcessing> {
    let (mut pieces, mut ids) = (vec!["$A"], Vec::new());
    for (name, place) in [("eos", 1), ("bos", 0)] {
        if metadata.optional(&format!("tokenizer.ggml.add_{name}_token"), Metadata::bool)? == Some(true) {
            pieces.insert(place, name);
            ids.push((name, metadata.u32(&format!("tokenizer.ggml.{name}_token_id"))?));
        }
    }
    Ok(TemplateProcessing::builder().try_single(pieces).map_err(Error::msg)?.special_tokens(ids).build()?)
}
