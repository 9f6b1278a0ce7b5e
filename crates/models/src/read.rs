//! One file's contents: as bytes, as text, or as JSON.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use memmap2::Mmap;
use serde::de::DeserializeOwned;

/// What people often have in place of a model's file, by how it starts.
const LOOK_ALIKES: &[(&[u8], &str)] = &[
    (b"tjgg", "a model in GGJT, the format before GGUF"),
    (b"PK\x03\x04", "a zip archive, such as a PyTorch checkpoint or a spreadsheet"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"version https://git-lfs", "a Git LFS pointer to a file that was never fetched"),
];
/// The largest tokenizers have half of this.
const LARGEST_TEXT: usize = 64 << 20;

/// Maps a regular file, unless it is empty or of a kind that is often mistaken for a model's.
pub fn map(path: &Path) -> Result<Mmap> {
    // Before opening, which would wait on a named pipe.
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "is not a regular file");
    ensure!(metadata.len() > 0, "is empty");
    // SAFETY: the map is only read, as plain numbers for which every bit pattern is valid. As with any
    // mapped model, we rely on no other process changing the file meanwhile; docs/cli.md says so.
    let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
    if let Some((_, kind)) = LOOK_ALIKES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        bail!("can't be read: it is {kind}");
    }
    Ok(bytes)
}

/// A file in UTF-8, or in the encoding that its byte order mark gives.
pub fn text(path: &Path) -> Result<String> {
    let bytes = map(path)?;
    ensure!(bytes.len() <= LARGEST_TEXT, "is too large for a model's text file: over {} MiB", LARGEST_TEXT >> 20);
    let (text, encoding, damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!damaged, "is not valid {}: it is cut off, or was saved in another encoding", encoding.name());
    Ok(text.into_owned())
}

/// A [`text`] file in JSON.
pub fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&text(path)?).context("is not the JSON expected")
}
