//! Reads what `TIERMUL_VERBOSE=1` writes, among a program's other output. Lines look like this:
//!
//! ```text
//! tiermul: a=f32:7x256:256,1 b=Q4_K:256x9:packed c=f32:7x9:9,1 tier=avx2 path=quantized threads=1 ns=2100
//! ```

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};

use crate::catalog::{self, Catalog, Row, cells::trim};
use crate::workload::{Batches, Case, Layout, Layouts, Shape, Types};

const MARK: &str = "tiermul:";

#[derive(Default)]
pub struct Log {
    /// Equal calls are one, in the order in which they first came.
    pub calls: Vec<Call>,
    /// How many there are of each kind that can't be replayed.
    pub skipped: BTreeMap<String, usize>,
    /// The number of each line that could not be read, and why.
    pub unreadable: Vec<(usize, String)>,
}

/// A product to run on random data.
pub struct Call {
    /// Counted from 1.
    pub line: usize,
    pub count: u64,
    pub types: Types,
    pub case: Case<'static>,
    pub packed: bool,
    pub threads: usize,
}

impl Log {
    pub fn read(bytes: &[u8]) -> Self {
        let (text, mut log, mut places) = (catalog::decode(bytes), Self::default(), HashMap::new());
        for (number, line) in catalog::lines(&text) {
            let Some(fields) = fields(line) else { continue };
            if let Some(&path @ ("indexed" | "empty")) = fields.get("path") {
                *log.skipped.entry(path.into()).or_default() += 1;
                continue;
            }
            let key = ["a", "b", "c", "threads"].map(|name| fields.get(name).copied());
            let mut add = || {
                log.calls.push(Call::parse(number, &fields)?);
                anyhow::Ok(log.calls.len() - 1)
            };
            match places.get(&key).copied().map_or_else(&mut add, Ok) {
                Ok(place) => {
                    places.insert(key, place);
                    log.calls[place].count += 1;
                }
                Err(error) => log.unreadable.push((number, format!("{error:#}"))),
            }
        }
        log
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.skipped.is_empty() && self.unreadable.is_empty()
    }
}

impl From<Catalog> for Log {
    fn from(Catalog { rows, skipped, mut unreadable, .. }: Catalog) -> Self {
        let mut calls = Vec::new();
        for Row { line, count, x_type, w_type, y_type, m, n, k, x_batch, w_batch } in rows {
            let Some(types) = Types::find(&x_type, &w_type, &y_type) else {
                unreadable.push((
                    line,
                    format!("this command can't replay {w_type} weights and {x_type} activations to {y_type}"),
                ));
                continue;
            };
            let batches = Batches { x: x_batch.into(), w: w_batch.into(), grouped: true };
            let case = Case { batches, ..Case::new(Shape { m, n, k }) };
            calls.push(Call { line, count, types, case, packed: false, threads: 1 });
        }
        Self { calls, skipped, unreadable }
    }
}

/// `None` unless the line logs a call. A logger may have put something in front.
fn fields(line: &str) -> Option<HashMap<&str, &str>> {
    let (_, call) = line.rsplit_once(MARK).filter(|(_, call)| trim(call).starts_with("a="))?;
    Some(call.split_whitespace().filter_map(|field| trim(field).split_once('=')).collect())
}

impl Call {
    fn parse(line: usize, fields: &HashMap<&str, &str>) -> Result<Self> {
        let field = |name| fields.get(name).copied().with_context(|| format!("`{name}=` is missing"));
        let tensor = |name| {
            let text = field(name)?;
            Tensor::parse(text).with_context(|| format!("{name} is `{text}`, not such as f32:7x64:64,1"))
        };
        let (a, b, c) = (tensor("a")?, tensor("b")?, tensor("c")?);
        let threads = field("threads")?.parse().ok().filter(|&count| count > 0).context("threads is not 1 or more")?;
        // The command packs W, so a packed `a` runs as the transposed product.
        let (x, w) = (a.with_rows(), b.transposed().with_rows());
        let (x, w, y) = if x.strides.is_none() { (w, x, c.transposed()) } else { (x, w, c) };
        let ((x_batch, [m, k]), (w_batch, [n, depth])) = (x.split()?, w.split()?);
        ensure!(k == depth, "the depths {k} and {depth} differ");
        let layouts = Layouts { x: x.layout(), w: w.layout(), y: y.layout() };
        let batches = Batches { x: x_batch, w: w_batch, grouped: true };
        let case = Case { batches, layouts, ..Case::new(Shape { m, n, k }) };
        Ok(Self { line, count: 0, types: types(x.kind, w.kind, y.kind)?, case, packed: w.strides.is_none(), threads })
    }
}

/// Where the command lacks the output's type, the sum type stands in for it.
fn types(x: &str, w: &str, y: &str) -> Result<Types> {
    let to_sums = || format!("{x}x{w}:{y}").parse().or_else(|_| format!("{x}x{w}").parse()).ok();
    Types::find(x, w, y).or_else(to_sums).with_context(|| format!("this command can't replay products of {x} and {w}"))
}

struct Tensor<'a> {
    kind: &'a str,
    sizes: Vec<usize>,
    /// `None` if it is packed.
    strides: Option<Vec<isize>>,
}

impl<'a> Tensor<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        fn list<T: std::str::FromStr>(text: &str, separator: char) -> Option<Vec<T>> {
            text.split_terminator(separator).map(|item| item.parse().ok()).collect()
        }
        let [kind, sizes, strides] = text.split(':').collect::<Vec<_>>().try_into().ok()?;
        let (sizes, strides) = (list(sizes, 'x')?, if strides == "packed" { None } else { Some(list(strides, ',')?) });
        strides.as_ref().is_none_or(|strides| strides.len() == sizes.len()).then_some(Self { kind, sizes, strides })
    }

    fn transposed(mut self) -> Self {
        if let Some(rows) = self.sizes.len().checked_sub(2) {
            self.sizes.swap(rows, rows + 1);
            self.strides.iter_mut().for_each(|strides| strides.swap(rows, rows + 1));
        }
        self
    }

    /// A vector becomes one row.
    fn with_rows(mut self) -> Self {
        if self.sizes.len() == 1 {
            self.sizes.insert(0, 1);
            self.strides.iter_mut().for_each(|strides| strides.insert(0, 0));
        }
        self
    }

    /// The batch axes and the matrix.
    fn split(&self) -> Result<(Vec<usize>, [usize; 2])> {
        let Some((batch, &matrix)) = self.sizes.split_last_chunk() else { bail!("an operand has no axes") };
        Ok((batch.into(), matrix))
    }

    /// The dense layout that is most like its own.
    fn layout(&self) -> Layout {
        match self.strides.as_deref() {
            Some(&[.., down, along]) if down != 0 && down.unsigned_abs() < along.unsigned_abs() => Layout::ColumnMajor,
            _ => Layout::RowMajor,
        }
    }
}
