//! Reading a header's fields in order. Nothing is trusted beyond the file's end.

use anyhow::{Context, Result, bail, ensure};

pub const U16: u32 = 2;
pub const U32: u32 = 4;
pub const I32: u32 = 5;
pub const F32: u32 = 6;
pub const BOOL: u32 = 7;
pub const STRING: u32 = 8;
pub const ARRAY: u32 = 9;
pub const U64: u32 = 10;
/// Real files have a few thousand tensors, and a vocabulary of under a million.
const MOST_ENTRIES: usize = 1 << 16;
const LONGEST_LIST: usize = 1 << 22;
const LARGEST_NAME: usize = 65535;
/// The format sets no limit, but the stack does. Real files nest once.
const DEEPEST_ARRAY: usize = 64;

pub struct Cursor<'a> {
    pub rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn string(&mut self) -> Result<&'a [u8]> {
        let len = self.count("bytes of text", 1)?;
        self.take(len)
    }

    pub fn name(&mut self) -> Result<String> {
        let name = self.string()?;
        ensure!(name.len() <= LARGEST_NAME, "damaged: a name has {} bytes", name.len());
        Ok(String::from_utf8_lossy(name).into())
    }

    /// Reads a count of items that each take at least `least_bytes` of what follows.
    pub fn count(&mut self, items: &str, least_bytes: usize) -> Result<usize> {
        let (count, left) = (self.u64()?, self.rest.len());
        usize::try_from(count)
            .ok()
            .filter(|&count| count <= left / least_bytes)
            .with_context(|| format!("cut off or damaged: {count} {items} can't fit in the {left} bytes left"))
    }

    /// The same for items that are kept, of which a large file could hold enough to fill the memory.
    pub fn entries(&mut self, items: &str, least_bytes: usize) -> Result<usize> {
        let count = self.count(items, least_bytes)?;
        ensure!(count <= MOST_ENTRIES, "damaged: it has {count} {items}");
        Ok(count)
    }

    /// Passes over a metadata value that lies within `depth` arrays.
    pub fn skip_value(&mut self, value_type: u32, depth: usize) -> Result<()> {
        match value_type {
            STRING => self.string().map(drop),
            ARRAY => {
                ensure!(depth < DEEPEST_ARRAY, "damaged: arrays nest more than {DEEPEST_ARRAY} deep");
                let element_type = self.u32()?;
                let len = self.count("array elements", least_bytes(element_type)?)?;
                if !matches!(element_type, STRING | ARRAY) {
                    return self.take(len * least_bytes(element_type)?).map(drop);
                }
                ensure!(len <= LONGEST_LIST, "damaged: it has {len} array elements");
                (0..len).try_for_each(|_| self.skip_value(element_type, depth + 1))
            }
            _ => self.take(least_bytes(value_type)?).map(drop),
        }
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).context("cut off in its header")
    }
}

/// The size of a number, or of an empty string or array.
fn least_bytes(value_type: u32) -> Result<usize> {
    Ok(match value_type {
        // u8, i8, bool
        0 | 1 | 7 => 1,
        // u16, i16
        2 | 3 => 2,
        U32 | I32 | F32 => 4,
        // u64, i64, f64
        STRING | 10..=12 => 8,
        ARRAY => 12,
        _ => bail!("damaged: no metadata type has the id {value_type}"),
    })
}
