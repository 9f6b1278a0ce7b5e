//! Fetching a checkpoint from Hugging Face, into the cache that its other clients use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hf_hub::{HFClientSync, HFError};
use tiermul_models::Index;

use super::folder::{CONFIG, GENERATION, TOKENIZER};

const WEIGHTS: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

/// Its weights, or their index.
pub fn fetch(name: &Path) -> Result<PathBuf> {
    let is_word = |part: &str| part.starts_with(char::is_alphanumeric) && !part.contains('/');
    let parts = name.to_str().and_then(|name| name.split_once('/'));
    let parts = parts.filter(|(owner, name)| {
        is_word(owner)
            && is_word(name)
            && ![".gguf", ".safetensors", ".json"].iter().any(|ending| name.ends_with(ending))
    });
    let (owner, name) = parts.context("no such file or folder, and not a model's OWNER/NAME")?;
    let repository = HFClientSync::new()?.model(owner, name);
    let failure = |file: &str| format!("no such file or folder, and can't fetch its {file}");
    let optional = |file: &str| match repository.download_file().filename(file).send() {
        Err(HFError::EntryNotFound { .. }) => Ok(None),
        fetched => fetched.map(Some).with_context(|| failure(file)),
    };
    let required = |file: &str| optional(file)?.with_context(|| format!("the repository has no {file}"));
    required(CONFIG)?;
    required(TOKENIZER)?;
    optional(GENERATION)?;
    if let Some(weights) = optional(WEIGHTS)? {
        return Ok(weights);
    }
    let index = optional(INDEX)?.with_context(|| format!("the repository has neither {WEIGHTS} nor {INDEX}"))?;
    for part in Index::read(&index).context(INDEX)?.parts() {
        required(part)?;
    }
    Ok(index)
}
