//! Choosing a file's reader by its content.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use tiermul_models::{Files, Tensor, is_index, map, recognises};

use super::log::Log;
use super::{Suite, describe_skipped};
use crate::catalog::Catalog;

const CATALOG_EXTENSIONS: [&str; 2] = ["tsv", "csv"];
/// Under any other name, a catalog's header or first product, or a log's first call, must lie within this many bytes.
const TEXT_PREVIEW: usize = 1 << 20;
const LARGEST_TEXT: usize = 64 << 20;
/// Enough to tell a model's format.
const SHORTEST_MODEL: usize = 8;

pub enum Input {
    Model(Files),
    /// Those of a log or a catalog.
    Calls(Log),
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() && !is_index(path) {
            let bytes = map(path)?;
            if !recognises(&bytes) {
                let extension = path.extension().unwrap_or_default();
                let named_as_catalog = CATALOG_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
                return calls(&bytes, named_as_catalog).map(Self::Calls);
            }
        }
        Files::open(path).map(Self::Model)
    }
}

/// Reads one file's contents as `bench` does, and runs nothing: how many products it finds.
pub fn products_in(bytes: &[u8], named_as_catalog: bool) -> Result<usize> {
    if recognises(bytes) {
        return Ok(model_suite(tiermul_models::tensors(bytes)?, &[1])?.entries.len());
    }
    Ok(calls(bytes, named_as_catalog)?.calls.len())
}

fn calls(bytes: &[u8], named_as_catalog: bool) -> Result<Log> {
    let preview = &bytes[..bytes.len().min(TEXT_PREVIEW)];
    let (is_log, catalog) = (!Log::read(preview).is_empty(), Catalog::read(preview));
    if !(is_log || named_as_catalog || catalog.has_header || !catalog.rows.is_empty()) {
        let len = bytes.len();
        ensure!(len >= SHORTEST_MODEL, "cut off or not a safetensors, GGUF or catalog file: it has only {len} bytes");
        bail!("not a safetensors, GGUF or catalog file");
    }
    ensure!(bytes.len() <= LARGEST_TEXT, "is too large for a catalog or a log: over {} MiB", LARGEST_TEXT >> 20);
    Ok(if is_log { Log::read(bytes) } else { Catalog::read(bytes).into() })
}

pub fn model_suite<'a>(tensors: Vec<Tensor<'a>>, batch_sizes: &[usize]) -> Result<Suite<'a>> {
    let suite = Suite::from_tensors(tensors, batch_sizes);
    if suite.entries.is_empty() {
        ensure!(!suite.skipped.is_empty(), "holds no tensors");
        bail!("holds no matrix that tiermul can multiply (skipped {})", describe_skipped(&suite.skipped));
    }
    Ok(suite)
}
