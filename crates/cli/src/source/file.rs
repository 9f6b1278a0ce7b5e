//! Mapping a file, and choosing its reader by its content.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use memmap2::Mmap;

use super::{Suite, describe_skipped, gguf, safetensors};
use crate::catalog::Catalog;

/// What people often have in place of a model file, by how it starts.
const LOOK_ALIKES: &[(&[u8], &str)] = &[
    (b"tjgg", "a model in GGJT, the format before GGUF"),
    (b"PK\x03\x04", "a zip archive, such as a PyTorch checkpoint or a spreadsheet"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"version https://git-lfs", "a Git LFS pointer to a file that was never fetched"),
];

const CATALOG_EXTENSIONS: [&str; 2] = ["tsv", "csv"];
/// Under any other name, a catalog's header or first product must lie within this many bytes.
const CATALOG_PREVIEW: usize = 1 << 20;
const LARGEST_CATALOG: usize = 64 << 20;

pub struct InputFile {
    bytes: Mmap,
    named_as_catalog: bool,
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self> {
        // Before opening, which would wait on a named pipe.
        let metadata = fs::metadata(path)?;
        ensure!(!metadata.is_dir(), "is a directory: name the model file in it");
        ensure!(metadata.is_file(), "is not a regular file");
        ensure!(metadata.len() > 0, "is empty");
        // SAFETY: the map is only read, as plain numbers for which every bit pattern is valid. As with any
        // mapped model, we rely on no other process changing the file meanwhile; docs/cli.md says so.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        if let Some((_, kind)) = LOOK_ALIKES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            bail!("not a safetensors, GGUF or catalog file: it is {kind}");
        }
        let extension = path.extension().unwrap_or_default();
        let named_as_catalog = CATALOG_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        Ok(Self { bytes, named_as_catalog })
    }

    /// `None` if the file is a model, or nothing that we know.
    pub fn catalog(&self) -> Result<Option<Catalog>> {
        let bytes = &*self.bytes;
        let reads_as_catalog = || {
            let preview = Catalog::read(&bytes[..bytes.len().min(CATALOG_PREVIEW)]);
            preview.has_header || !preview.rows.is_empty()
        };
        let is_model = bytes.starts_with(gguf::MAGIC) || safetensors::recognises(bytes);
        if is_model || !(self.named_as_catalog || reads_as_catalog()) {
            return Ok(None);
        }
        ensure!(bytes.len() <= LARGEST_CATALOG, "is too large for a catalog: over {} MiB", LARGEST_CATALOG >> 20);
        Ok(Some(Catalog::read(bytes)))
    }

    pub fn suite(&self, batch_sizes: &[usize]) -> Result<Suite<'_>> {
        let bytes = &*self.bytes;
        let read = if bytes.starts_with(gguf::MAGIC) { gguf::tensors } else { safetensors::tensors };
        let suite = Suite::from_tensors(read(bytes)?, batch_sizes);
        if suite.entries.is_empty() {
            ensure!(!suite.skipped.is_empty(), "holds no tensors");
            bail!("holds no matrix that tiermul can multiply (skipped {})", describe_skipped(&suite.skipped));
        }
        Ok(suite)
    }
}
