//! Which cell of a row means what.

use super::cells;
use super::row::{COLUMNS, is_product};
use super::splitter::{Splitter, delimiter};

const STANDARD_NAMES: [&str; 6] = ["op", "decision", "count", "result", "src0", "src1"];

pub struct Columns {
    /// The header's. Without a header, each row is taken to use its own.
    delimiter: Option<char>,
    has_header: bool,
    /// The key of each column's name, which may be empty.
    names: Vec<String>,
}

impl Columns {
    /// For rows with no header above them.
    pub fn standard() -> Self {
        Self { delimiter: None, has_header: false, names: STANDARD_NAMES.map(String::from).into() }
    }

    /// `None` unless the line names every column that a product needs, in any order.
    pub fn from_header(line: &str, splitter: &mut Splitter) -> Option<Self> {
        let mut readings = [delimiter(line), None].into_iter().map(|delimiter| {
            let names = splitter.cells(line, delimiter).iter().map(|name| cells::key(name)).collect();
            Self { delimiter, has_header: true, names }
        });
        readings.find(|columns| COLUMNS.iter().all(|name| columns.names.contains(&cells::key(name))))
    }

    /// Whether the line has `MUL_MAT` where the operation belongs.
    pub fn names_product(&self, line: &str) -> bool {
        self.named().zip(cells::loose(line)).any(|(name, cell)| name == "op" && is_product(cell))
    }

    /// The row's cells, in the order of `COLUMNS`.
    pub fn pick(&self, line: &str, splitter: &mut Splitter) -> Result<[String; COLUMNS.len()], String> {
        let delimiter = if self.has_header { self.delimiter } else { delimiter(line) };
        let (mut names, mut cells) = (self.names.iter().collect::<Vec<_>>(), splitter.cells(line, delimiter));
        let overflows = self.delimiter.is_some() && cells.len() > names.len();
        if cells.len() != names.len() {
            (names, cells) = (self.named().collect(), splitter.cells(line, None));
        }
        if cells.len() != names.len() {
            let hint = if overflows { "; a cell that holds the delimiter must be quoted as a whole" } else { "" };
            return Err(format!("expected {} columns, and found {}{hint}", names.len(), cells.len()));
        }
        let cell = |wanted| names.iter().zip(&cells).find(|(name, _)| ***name == cells::key(wanted));
        Ok(COLUMNS.map(|wanted| cell(wanted).map(|(_, cell)| cell.clone()).unwrap_or_default()))
    }

    fn named(&self) -> impl Iterator<Item = &String> {
        self.names.iter().filter(|name| !name.is_empty())
    }
}
