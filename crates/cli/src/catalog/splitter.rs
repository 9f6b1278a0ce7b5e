//! Cutting a line into cells, by the `csv` crate if it has a delimiter.

use std::collections::BTreeMap;
use std::io::{Cursor, SeekFrom};

use csv::{Position, Reader, ReaderBuilder, StringRecord};

use super::cells::{self, DELIMITERS};

/// Takes a line at a time, so that a stray quote in a title or a damaged row can't swallow the rows below it.
#[derive(Default)]
pub struct Splitter {
    /// By delimiter. Building a reader takes far longer than reading a line.
    readers: BTreeMap<char, Reader<Cursor<String>>>,
}

/// The delimiter that a line uses, unless it has only spaces.
pub fn delimiter(line: &str) -> Option<char> {
    DELIMITERS.into_iter().find(|&delimiter| line.contains(delimiter))
}

impl Splitter {
    /// Between delimiters, cells may be empty or hold several words.
    pub fn cells(&mut self, line: &str, delimiter: Option<char>) -> Vec<String> {
        match delimiter.and_then(|delimiter| self.delimited(line, delimiter).ok()) {
            Some(found) => found.iter().map(|cell| cells::trim(cell).into()).collect(),
            None => cells::loose(line).into_iter().map(String::from).collect(),
        }
    }

    fn delimited(&mut self, line: &str, delimiter: char) -> csv::Result<Vec<String>> {
        let reader = self.readers.entry(delimiter).or_insert_with(|| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(delimiter as u8).has_headers(false).flexible(true).from_reader(Cursor::default())
        });
        *reader.get_mut() = Cursor::new(without_indents(line, delimiter));
        reader.seek_raw(SeekFrom::Start(0), Position::new())?;
        let mut record = StringRecord::new();
        reader.read_record(&mut record)?;
        Ok(with_whole_tensors(&record, delimiter))
    }
}

/// `csv` sees a quote only at the very start of a field, and people type a space after a comma.
fn without_indents(line: &str, delimiter: char) -> String {
    let (mut text, mut indented) = (line.to_owned(), true);
    text.retain(|character| {
        let is_indent = indented && character != delimiter && character != '"' && cells::is_padding(character);
        indented = is_indent || character == delimiter;
        !is_indent
    });
    text
}

/// Joins the fields of a tensor whose commas were not quoted, such as `f32 [64` and `7]`.
fn with_whole_tensors(record: &StringRecord, delimiter: char) -> Vec<String> {
    let (mut cells, mut bracketed) = (Vec::<String>::new(), false);
    for field in record {
        match cells.last_mut().filter(|_| bracketed) {
            Some(tensor) => tensor.extend([delimiter].into_iter().chain(field.chars())),
            None => cells.push(field.into()),
        }
        bracketed = field.rmatches(['[', ']']).next().map_or(bracketed, |bracket| bracket == "[");
    }
    cells
}
