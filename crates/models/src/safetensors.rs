//! Reading `.safetensors`: a little-endian u64, a JSON header of that length, then the tensors' bytes.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use safetensors::tensor::Metadata;
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use crate::{Tensor, ensure_distinct};

/// The format's own limit.
const LARGEST_HEADER: u64 = 100_000_000;
/// Enough for 30 000 tensors. Parsing can take twenty times a header's size.
const LARGEST_READ: usize = 4_000_000;

/// The file's tensors. The crate checks the header against itself. The lengths are checked here, since its
/// errors don't tell a foreign file from a cut-off one.
pub fn tensors(file: &[u8]) -> Result<Vec<Tensor<'_>>> {
    let (header, data) = split(file)?;
    ensure!(header.len() <= LARGEST_READ, "its header has {} bytes, and tiermul reads up to 4 MB", header.len());
    let names = serde_json::Deserializer::from_slice(header).deserialize_map(Names);
    ensure_distinct(&names.context("damaged safetensors header")?)?;
    let metadata: Metadata = serde_json::from_slice(header).context("damaged safetensors header")?;
    let (promised, present) = (metadata.data_len(), data.len());
    ensure!(present >= promised, "cut off: its tensors should have {promised} bytes, and have {present}");
    ensure!(present == promised, "damaged: {} bytes follow its last tensor", present - promised);

    let tensors = metadata.tensors().into_iter().map(|(name, info)| Tensor {
        name,
        type_name: info.dtype.to_string(),
        shape: info.shape.clone(),
        bytes: &data[info.data_offsets.0..info.data_offsets.1],
    });
    Ok(tensors.collect())
}

/// Whether the file starts as this format does, which no text can.
pub fn recognises(file: &[u8]) -> bool {
    file.split_first_chunk().is_some_and(|(&len, rest)| is_plausible(u64::from_le_bytes(len), rest))
}

fn is_plausible(header_len: u64, header: &[u8]) -> bool {
    header_len <= LARGEST_HEADER && header.first().is_none_or(|&byte| byte == b'{')
}

/// The header and the data.
fn split(file: &[u8]) -> Result<(&[u8], &[u8])> {
    let Some((&header_len, rest)) = file.split_first_chunk() else {
        bail!("cut off or not a safetensors or GGUF file: it has only {} bytes", file.len());
    };
    let header_len = u64::from_le_bytes(header_len);
    ensure!(is_plausible(header_len, rest), "not a safetensors or GGUF file");
    rest.split_at_checked(header_len as usize)
        .with_context(|| format!("cut off: its header should have {header_len} bytes, and has {}", rest.len()))
}

/// Reads a header's keys, of which a map would keep only the last of two that are equal.
struct Names;

impl<'de> Visitor<'de> for Names {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map of tensors")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut names = Vec::new();
        while let Some((name, IgnoredAny)) = map.next_entry()? {
            names.push(name);
        }
        Ok(names)
    }
}
