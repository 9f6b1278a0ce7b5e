//! Finding a model. Each place that one can come from, and each kind of config, is a file here.

mod config_json;
mod folder;
mod gguf;
mod gguf_config;
#[cfg(feature = "hub")]
mod hub;

use std::path::Path;

use anyhow::{Context, Result};
use tiermul_models::Files;
use tokenizers::Tokenizer;

use crate::{Model, Packing};

/// Reads a model from its file, any part, its index or its folder or, with the `hub` feature, the Hugging Face
/// model named `OWNER/NAME`.
///
/// # Errors
/// If there is no such model, or it is damaged or not a plain Llama model.
pub fn load(model: &Path, packing: Packing) -> Result<(Model, Tokenizer)> {
    let path = if model.exists() { Ok(model.into()) } else { hub::fetch(model) };
    path.and_then(|path| read(&path, packing)).with_context(|| model.display().to_string())
}

fn read(path: &Path, packing: Packing) -> Result<(Model, Tokenizer)> {
    let files = Files::open(path)?;
    match files.metadata()? {
        Some(metadata) => gguf::load(&metadata, files.tensors()?, packing),
        None => folder::load(&files, packing),
    }
}

#[cfg(not(feature = "hub"))]
mod hub {
    pub fn fetch(_name: &super::Path) -> anyhow::Result<std::path::PathBuf> {
        anyhow::bail!("no such file or folder; to fetch a model by name, build with `--features hub`")
    }
}
