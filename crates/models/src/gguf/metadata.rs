//! A header's keys and values. A value is decoded only when it is asked for.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::cursor::{self, Cursor};

/// An empty key, a type and a one-byte value.
const LEAST_PAIR_BYTES: usize = 8 + 4 + 1;

/// Each key's type, and its value's bytes.
pub struct Metadata<'a>(HashMap<String, (u32, &'a [u8])>);

impl<'a> Metadata<'a> {
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut values = HashMap::new();
        for _ in 0..cursor.entries("metadata pairs", LEAST_PAIR_BYTES)? {
            let (key, value_type) = (cursor.name()?, cursor.u32()?);
            let value = cursor.rest;
            cursor.skip_value(value_type, 0).with_context(|| format!("key {key}"))?;
            let value = (value_type, &value[..value.len() - cursor.rest.len()]);
            ensure!(*values.get(&key).unwrap_or(&value) == value, "damaged: key {key} has two values");
            values.insert(key, value);
        }
        Ok(Self(values))
    }

    /// What `read` makes of a key that may be absent.
    pub fn optional<T>(&self, key: &str, read: impl Fn(&Self, &str) -> Result<T>) -> Result<Option<T>> {
        self.0.contains_key(key).then(|| read(self, key)).transpose()
    }

    /// A value of exactly this type.
    pub fn bool(&self, key: &str) -> Result<bool> {
        Ok(self.value(key, cursor::BOOL, "a bool")?.array()? != [0])
    }

    /// A value of exactly this type.
    pub fn u32(&self, key: &str) -> Result<u32> {
        self.value(key, cursor::U32, "a u32")?.u32()
    }

    /// A u32 or, as the specification allows, a u64. The split keys are a u16 or an i32.
    pub fn size(&self, key: &str) -> Result<usize> {
        let size: i128 = match self.0.get(key) {
            Some(&(cursor::U16, rest)) => u16::from_le_bytes(Cursor { rest }.array()?).into(),
            Some(&(cursor::I32, rest)) => Cursor { rest }.u32()?.cast_signed().into(),
            Some(&(cursor::U64, rest)) => Cursor { rest }.u64()?.into(),
            _ => self.u32(key)?.into(),
        };
        Ok(u32::try_from(size).with_context(|| format!("damaged: {key} is {size}"))? as usize)
    }

    /// A value of exactly this type.
    pub fn f32(&self, key: &str) -> Result<f32> {
        self.value(key, cursor::F32, "an f32")?.u32().map(f32::from_bits)
    }

    /// A text in UTF-8.
    pub fn string(&self, key: &str) -> Result<&'a str> {
        text(&mut self.value(key, cursor::STRING, "a string")?, key)
    }

    /// An array of texts in UTF-8.
    pub fn strings(&self, key: &str) -> Result<Vec<&'a str>> {
        self.array(key, cursor::STRING, "strings", |cursor| text(cursor, key))
    }

    /// An array of exactly this type.
    pub fn i32s(&self, key: &str) -> Result<Vec<i32>> {
        self.array(key, cursor::I32, "i32s", |cursor| cursor.u32().map(u32::cast_signed))
    }

    fn array<T>(
        &self,
        key: &str,
        element_type: u32,
        elements: &str,
        read: impl Fn(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut cursor = self.value(key, cursor::ARRAY, "an array")?;
        ensure!(cursor.u32()? == element_type, "damaged: {key} does not hold {elements}");
        (0..cursor.u64()?).map(|_| read(&mut cursor)).collect()
    }

    fn value(&self, key: &str, expected_type: u32, expected: &str) -> Result<Cursor<'a>> {
        let &(value_type, rest) = self.0.get(key).with_context(|| format!("has no key {key}"))?;
        ensure!(value_type == expected_type, "damaged: {key} is not {expected}");
        Ok(Cursor { rest })
    }
}

fn text<'a>(cursor: &mut Cursor<'a>, key: &str) -> Result<&'a str> {
    str::from_utf8(cursor.string()?).with_context(|| format!("damaged: {key} is not UTF-8"))
}
