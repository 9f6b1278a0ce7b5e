//! Reading `.gguf`, versions 2 and 3: a magic, a version and two counts; the metadata; a description of each
//! tensor; padding; then the tensors' bytes. The specification is `docs/gguf.md` in ggml's repository.

mod cursor;
mod metadata;
mod split;
mod tensor_type;

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};

use crate::{Tensor, ensure_distinct};
use cursor::Cursor;
pub use metadata::Metadata;
pub(crate) use split::Split;

/// How every such file starts.
pub const MAGIC: &[u8] = b"GGUF";
const VERSIONS: RangeInclusive<u32> = 2..=3;
const DEFAULT_ALIGNMENT: u32 = 32;
const ALIGNMENT_KEY: &str = "general.alignment";
/// The format stops at 4 for now.
const LARGEST_RANK: u32 = 8;
/// An empty name, a rank of 0, a type and an offset.
const LEAST_DESCRIPTION_BYTES: usize = 8 + 4 + 4 + 8;

/// One file's metadata and tensors.
pub fn read(file: &[u8]) -> Result<(Metadata<'_>, Vec<Tensor<'_>>)> {
    let mut cursor = Cursor { rest: file.strip_prefix(MAGIC).context("not a GGUF file")? };
    check_version(cursor.u32()?)?;
    let tensor_count = cursor.entries("tensors", LEAST_DESCRIPTION_BYTES)?;
    let metadata = Metadata::read(&mut cursor)?;
    let alignment = alignment(&metadata)?;
    let descriptions: Vec<_> = (0..tensor_count).map(|_| Description::read(&mut cursor)).collect::<Result<_>>()?;
    ensure_distinct(descriptions.iter().map(|description| &description.name))?;

    let header_len = file.len() - cursor.rest.len();
    let data = header_len.checked_next_multiple_of(alignment).and_then(|start| file.get(start..));
    let tensors = descriptions.into_iter().map(|description| {
        let bytes = description.locate(data.unwrap_or_default(), alignment);
        let Description { name, shape, type_id, .. } = description;
        let bytes = bytes.with_context(|| format!("tensor {name}"))?;
        Ok(Tensor { name, type_name: tensor_type::name(type_id), shape, bytes })
    });
    Ok((metadata, tensors.collect::<Result<_>>()?))
}

fn check_version(version: u32) -> Result<()> {
    // Only the version's byte order marks such a file.
    ensure!(!VERSIONS.contains(&version.swap_bytes()), "is a big-endian GGUF file, and tiermul reads little-endian");
    ensure!(VERSIONS.contains(&version), "is GGUF version {version}, and tiermul reads versions 2 and 3");
    Ok(())
}

fn alignment(metadata: &Metadata) -> Result<usize> {
    let alignment = metadata.optional(ALIGNMENT_KEY, Metadata::u32)?.unwrap_or(DEFAULT_ALIGNMENT);
    ensure!(
        alignment > 0 && alignment.is_multiple_of(8),
        "damaged: its alignment, {alignment}, is not a positive multiple of 8"
    );
    Ok(alignment as usize)
}

struct Description {
    name: String,
    /// Slowest axis first, the reverse of the file's order.
    shape: Vec<usize>,
    type_id: u32,
    /// From the end of the header's padding.
    offset: u64,
}

impl Description {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let (name, rank) = (cursor.name()?, cursor.u32()?);
        ensure!(rank <= LARGEST_RANK, "tensor {name}: damaged: it has {rank} axes");
        // A size beyond `usize` is beyond the file too, which `locate` reports.
        let sizes = (0..rank).map(|_| Ok(cursor.u64()?.try_into().unwrap_or(usize::MAX)));
        let mut shape: Vec<_> = sizes.collect::<Result<_>>()?;
        shape.reverse();
        Ok(Self { name, shape, type_id: cursor.u32()?, offset: cursor.u64()? })
    }

    fn locate<'a>(&self, data: &'a [u8], alignment: usize) -> Result<&'a [u8]> {
        let (offset, len) = (self.offset, self.len()?);
        ensure!(
            offset.is_multiple_of(alignment as u64),
            "damaged: its offset, {offset}, is not a multiple of the alignment, {alignment}"
        );
        usize::try_from(offset).ok().and_then(|start| data.get(start..)?.get(..len)).with_context(|| {
            format!("cut off: it needs {len} bytes at offset {offset}, and the data ends at {}", data.len())
        })
    }

    /// In bytes. A type whose size we don't know is never run, so it gets none.
    fn len(&self) -> Result<usize> {
        let Some((block_len, block_bytes)) = tensor_type::block(self.type_id) else { return Ok(0) };
        let (&row, others) = self.shape.split_last().unwrap_or((&1, &[]));
        ensure!(row.is_multiple_of(block_len), "damaged: its rows of {row} are not whole blocks of {block_len}");
        let mut factors = others.iter().copied().chain([block_bytes]);
        factors
            .try_fold(row / block_len, usize::checked_mul)
            .with_context(|| format!("damaged: its shape, {:?}, is too large for any file", self.shape))
    }
}
