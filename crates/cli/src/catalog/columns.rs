//! Which cell of a row means what.

use super::cells;
use super::row::{COLUMNS, is_product};

const STANDARD_HEADER: &str = "Op Decision Count Result Src0 Src1";

pub struct Columns {
    delimiter: Option<char>,
    /// The key of each column's name, which may be empty.
    names: Vec<String>,
}

impl Columns {
    /// For rows with no header above them.
    pub fn standard() -> Self {
        Self::new(STANDARD_HEADER, None)
    }

    /// `None` unless the line names every column that a product needs, in any order.
    pub fn from_header(line: &str) -> Option<Self> {
        let mut readings = [cells::delimiter(line), None].into_iter().map(|by| Self::new(line, by));
        readings.find(|columns| COLUMNS.iter().all(|name| columns.names.contains(&cells::key(name))))
    }

    fn new(header: &str, delimiter: Option<char>) -> Self {
        Self { delimiter, names: split(header, delimiter).into_iter().map(cells::key).collect() }
    }

    /// Whether the line has `MUL_MAT` where the operation belongs.
    pub fn names_product(&self, line: &str) -> bool {
        self.named().zip(cells::loose(line)).any(|(name, cell)| name == "op" && is_product(cell))
    }

    /// The row's cells, in the order of `COLUMNS`.
    pub fn pick<'a>(&self, line: &'a str) -> Result<[&'a str; COLUMNS.len()], String> {
        let (mut names, mut cells) = (self.names.iter().collect::<Vec<_>>(), split(line, self.delimiter));
        if cells.len() != names.len() {
            (names, cells) = (self.named().collect(), cells::loose(line));
        }
        if cells.len() != names.len() {
            return Err(format!("expected {} columns, and found {}", names.len(), cells.len()));
        }
        let cell = |wanted| names.iter().zip(&cells).find(|(name, _)| ***name == cells::key(wanted));
        Ok(COLUMNS.map(|wanted| cell(wanted).map_or("", |(_, &cell)| cell)))
    }

    fn named(&self) -> impl Iterator<Item = &String> {
        self.names.iter().filter(|name| !name.is_empty())
    }
}

fn split(line: &str, delimiter: Option<char>) -> Vec<&str> {
    delimiter.map_or_else(|| cells::loose(line), |delimiter| cells::delimited(line, delimiter))
}
