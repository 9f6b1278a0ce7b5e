//! Mapping a file, and choosing its reader by its first bytes.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use memmap2::Mmap;

use super::{Suite, describe_skipped, gguf, safetensors};

/// What people often have in place of a model file, by how it starts.
const LOOK_ALIKES: &[(&[u8], &str)] = &[
    (b"tjgg", "a model in GGJT, the format before GGUF"),
    (b"PK\x03\x04", "a zip archive, such as a PyTorch checkpoint"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"version https://git-lfs", "a Git LFS pointer to a file that was never fetched"),
];

pub struct InputFile(Mmap);

impl InputFile {
    pub fn open(path: &Path) -> Result<Self> {
        // Before opening, which would wait on a named pipe.
        let metadata = fs::metadata(path)?;
        ensure!(!metadata.is_dir(), "is a directory: name the model file in it");
        ensure!(metadata.is_file(), "is not a regular file");
        ensure!(metadata.len() > 0, "is empty");
        // SAFETY: the map is only read, as plain numbers for which every bit pattern is valid. As with any
        // mapped model, we rely on no other process changing the file meanwhile; docs/cli.md says so.
        Ok(Self(unsafe { Mmap::map(&File::open(path)?) }?))
    }

    pub fn suite(&self, batch_sizes: &[usize]) -> Result<Suite<'_>> {
        let bytes = &*self.0;
        if let Some((_, kind)) = LOOK_ALIKES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            bail!("not a safetensors or GGUF file: it is {kind}");
        }
        let read = if bytes.starts_with(gguf::MAGIC) { gguf::tensors } else { safetensors::tensors };
        let suite = Suite::from_tensors(read(bytes)?, batch_sizes);
        if suite.entries.is_empty() {
            ensure!(!suite.skipped.is_empty(), "holds no tensors");
            bail!("holds no matrix that tiermul can multiply (skipped {})", describe_skipped(&suite.skipped));
        }
        Ok(suite)
    }
}
