//! Reads a catalog of a model's operations, as people save or paste it. Rows look like this:
//!
//! ```text
//! Op       Decision  Count  Result            Src0              Src1
//! MUL_MAT  REJECTED  22     f32 [256,7,32,1]  f16 [64,256,4,1]  f32 [64,7,32,1]
//! ```
//!
//! The peer benchmark includes this directory too, so it depends only on `csv` and `encoding_rs`.

pub mod cells;
mod columns;
mod row;
mod splitter;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use columns::Columns;
pub use row::Row;
use splitter::Splitter;

#[derive(Debug, Default)]
pub struct Catalog {
    /// Every `MUL_MAT` row that could be read.
    pub rows: Vec<Row>,
    /// How many rows each other operation has.
    pub skipped: BTreeMap<String, usize>,
    /// The line number of each row that could not be read, and why.
    pub unreadable: Vec<(usize, String)>,
    pub has_header: bool,
}

impl Catalog {
    pub fn read(bytes: &[u8]) -> Self {
        let (text, splitter) = (decode(bytes), &mut Splitter::default());
        let first_header = lines(&text).find_map(|(number, line)| Columns::from_header(line, splitter).map(|_| number));
        let mut catalog = Self { has_header: first_header.is_some(), ..Self::default() };
        let mut columns = Columns::standard();
        for (number, line) in lines(&text) {
            // A title may start with MUL_MAT, but further down that is a row which lost its tensors.
            let is_title = first_header.is_some_and(|header| number < header);
            if let Some(header) = Columns::from_header(line, splitter) {
                columns = header;
            } else if !is_comment(line)
                && (cells::has_tensor(line) || (!is_title && columns.names_product(line)))
                && let Err(cause) = columns.pick(line, splitter).and_then(|cells| catalog.add(number, &cells))
            {
                catalog.unreadable.push((number, cause));
            }
        }
        catalog
    }

    fn add(&mut self, number: usize, cells: &[String; row::COLUMNS.len()]) -> Result<(), String> {
        let cells @ [op, ..] = cells.each_ref().map(String::as_str);
        if row::is_product(op) {
            self.rows.push(Row::parse(number, cells)?);
        } else if is_name(op) {
            *self.skipped.entry(op.to_uppercase()).or_default() += 1;
        } else {
            return Err(format!("Op is `{op}`, not the name of an operation"));
        }
        Ok(())
    }
}

/// Reads UTF-8 or, after a byte order mark, UTF-16.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// The lines of a decoded text, numbered from 1.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split(['\n', '\r']))
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn is_name(op: &str) -> bool {
    op.starts_with(char::is_alphabetic) && op.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
