//! Reading model files, for tiermul's programs. Each format is one module that yields [`Tensor`]s.
//!
//! It has no stable API.

mod escape;
pub mod gguf;
pub mod safetensors;

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, ensure};
pub use escape::escape;
pub use memmap2::Mmap;

/// A tensor as a model file describes it.
pub struct Tensor<'a> {
    /// Such as `output.weight`.
    pub name: String,
    /// As the format spells it: `BF16`, `Q4_K`.
    pub type_name: String,
    /// Slowest axis first.
    pub shape: Vec<usize>,
    /// At any alignment. Empty if the type's size is unknown.
    pub bytes: &'a [u8],
}

/// Maps a regular file that is not empty.
pub fn map(path: &Path) -> Result<Mmap> {
    // Before opening, which would wait on a named pipe.
    let metadata = fs::metadata(path)?;
    ensure!(!metadata.is_dir(), "is a directory: name the model file in it");
    ensure!(metadata.is_file(), "is not a regular file");
    ensure!(metadata.len() > 0, "is empty");
    // SAFETY: the map is only read, as plain numbers for which every bit pattern is valid. As with any
    // mapped model, we rely on no other process changing the file meanwhile; docs/cli.md says so.
    Ok(unsafe { Mmap::map(&File::open(path)?) }?)
}
