//! A GGUF model's sizes and constants. The defaults are llama.cpp's.

use anyhow::{Result, bail, ensure};
use tiermul_models::Tensor;
use tiermul_models::gguf::Metadata;

use crate::Config;

const SCALED: &str = "as models for long texts do, which is not supported";

/// Fails on a setting that would change the model's output, and that we lack.
pub fn config(metadata: &Metadata, tensors: &[Tensor], vocabulary: usize) -> Result<Config> {
    ensure_unscaled(metadata, tensors)?;
    let size = |key: &str| metadata.size(&format!("llama.{key}"));
    let optional_size = |key: &str| metadata.optional(&format!("llama.{key}"), Metadata::size);
    let heads = size("attention.head_count")?;
    let config = Config {
        width: size("embedding_length")?,
        inner_width: size("feed_forward_length")?,
        layers: size("block_count")?,
        heads,
        key_heads: optional_size("attention.head_count_kv")?.unwrap_or(heads),
        vocabulary,
        epsilon: metadata.f32("llama.attention.layer_norm_rms_epsilon")?,
        rope_theta: metadata.optional("llama.rope.freq_base", Metadata::f32)?.unwrap_or(10_000.0),
        context: size("context_length")?,
        // The format has no key for it: a whole model without an output matrix is tied.
        tied: !tensors.iter().any(|tensor| tensor.name == "output.weight"),
    };
    config.check()?;
    let head = config.head_width();
    let rotated = optional_size("rope.dimension_count")?.unwrap_or(head);
    ensure!(rotated == head, "it rotates {rotated} of a head's values, and only all is supported");
    for (key, supported) in [("attention.key_length", head), ("attention.value_length", head), ("expert_count", 0)] {
        let found = optional_size(key)?.unwrap_or(supported);
        ensure!(found == supported, "its llama.{key} is {found}, and only {supported} is supported");
    }
    Ok(config)
}

fn ensure_unscaled(metadata: &Metadata, tensors: &[Tensor]) -> Result<()> {
    const TYPE: &str = "llama.rope.scaling.type";
    // A factor of 0 stands for none.
    let ensure_neutral = |key: &str, neutral: &[f32]| match metadata.optional(key, Metadata::f32)? {
        Some(factor) if !neutral.contains(&factor) => {
            bail!("it scales its rotary positions ({key} is {factor}), {SCALED}")
        }
        _ => Ok(()),
    };
    match metadata.optional(TYPE, Metadata::string)?.unwrap_or("linear") {
        "none" => {}
        "linear" => {
            for key in ["llama.rope.scaling.factor", "llama.rope.scale_linear", "llama.rope.scale"] {
                ensure_neutral(key, &[0.0, 1.0])?;
            }
        }
        kind => bail!("it scales its rotary positions ({TYPE} is {kind:?}), {SCALED}"),
    }
    ensure_neutral("llama.rope.scaling.attn_factor", &[1.0])?;
    // Llama 3's scaling has no key, only a tensor of factors.
    if let Some(factors) = tensors.iter().find(|tensor| tensor.name.starts_with("rope_")) {
        bail!("it scales its rotary positions (by the tensor {}), {SCALED}", factors.name);
    }
    Ok(())
}
