//! Mapping a file, and choosing its reader by its content.

use std::ops::Deref;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use tiermul_models::{Mmap, gguf, map, safetensors};

use super::log::Log;
use super::{Suite, describe_skipped};
use crate::catalog::Catalog;

/// What people often have in place of a model file, by how it starts.
const LOOK_ALIKES: &[(&[u8], &str)] = &[
    (b"tjgg", "a model in GGJT, the format before GGUF"),
    (b"PK\x03\x04", "a zip archive, such as a PyTorch checkpoint or a spreadsheet"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"version https://git-lfs", "a Git LFS pointer to a file that was never fetched"),
];

const CATALOG_EXTENSIONS: [&str; 2] = ["tsv", "csv"];
/// Under any other name, a catalog's header or first product, or a log's first call, must lie within this many bytes.
const TEXT_PREVIEW: usize = 1 << 20;
const LARGEST_TEXT: usize = 64 << 20;

pub struct InputFile<Bytes = Mmap> {
    bytes: Bytes,
    named_as_catalog: bool,
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = map(path)?;
        if let Some((_, kind)) = LOOK_ALIKES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            bail!("not a safetensors, GGUF or catalog file: it is {kind}");
        }
        let extension = path.extension().unwrap_or_default();
        let named_as_catalog = CATALOG_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        Ok(Self { bytes, named_as_catalog })
    }
}

/// Reads a file's contents as `bench` does, and runs nothing: how many products it finds.
pub fn products_in(bytes: &[u8], named_as_catalog: bool) -> Result<usize> {
    let file = InputFile { bytes, named_as_catalog };
    file.calls()?.map_or_else(|| Ok(file.suite(&[1])?.entries.len()), |log| Ok(log.calls.len()))
}

impl<Bytes: Deref<Target = [u8]>> InputFile<Bytes> {
    /// The calls of a log or a catalog. `None` if the file is a model, or nothing that we know.
    pub fn calls(&self) -> Result<Option<Log>> {
        let bytes = &*self.bytes;
        if bytes.starts_with(gguf::MAGIC) || safetensors::recognises(bytes) {
            return Ok(None);
        }
        let preview = &bytes[..bytes.len().min(TEXT_PREVIEW)];
        let (is_log, catalog) = (!Log::read(preview).is_empty(), Catalog::read(preview));
        if !(is_log || self.named_as_catalog || catalog.has_header || !catalog.rows.is_empty()) {
            return Ok(None);
        }
        ensure!(bytes.len() <= LARGEST_TEXT, "is too large for a catalog or a log: over {} MiB", LARGEST_TEXT >> 20);
        Ok(Some(if is_log { Log::read(bytes) } else { Catalog::read(bytes).into() }))
    }

    pub fn suite(&self, batch_sizes: &[usize]) -> Result<Suite<'_>> {
        let bytes = &*self.bytes;
        let tensors = if bytes.starts_with(gguf::MAGIC) { gguf::read(bytes)?.1 } else { safetensors::tensors(bytes)? };
        let suite = Suite::from_tensors(tensors, batch_sizes);
        if suite.entries.is_empty() {
            ensure!(!suite.skipped.is_empty(), "holds no tensors");
            bail!("holds no matrix that tiermul can multiply (skipped {})", describe_skipped(&suite.skipped));
        }
        Ok(suite)
    }
}
