//! One job: a block of the output, over a range of the depth.

use core::ops::Range;

use super::schedule::Schedule;
use crate::operand::{Apart, Diagonal, IndexedRow, Matrix, Origins};

/// Some rows and columns of the output, and the parts of the operands that make them.
#[derive(Clone)]
pub struct Job<'a> {
    left: Matrix,
    pub right: Matrix,
    pub apart: Apart,
    output: Matrix,
    pub rows: usize,
    pub columns: usize,
    /// Whole pieces.
    pub depth: Range<usize>,
    /// Its first row and column within the product.
    pub corner: [usize; 2],
    pub diagonal: Option<Diagonal>,
    /// Empty, unless the rows of the left operand and the output lie wherever these say.
    indexed: &'a [IndexedRow],
}

/// Evenly spaced rows of a job, with their corner in the left operand and in the output.
pub struct Band {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub left: Matrix,
    pub output: Matrix,
}

impl<'a> Job<'a> {
    /// Job `index` of one batch entry, or of one expert's `indexed` rows, at the whole depth.
    pub fn new(schedule: &Schedule<'_>, origins: Origins, indexed: &'a [IndexedRow], index: usize) -> Self {
        let (geometry, blocking, across) = (&schedule.route.geometry, &schedule.blocking, schedule.jobs_across());
        let (down, along) = if index < across { (0, index) } else { (index / across, index % across) };
        let (row, column) = (down * blocking.mc, along * blocking.job_columns);
        let (rows, columns) =
            (blocking.mc.min(geometry.rows - row), blocking.job_columns.min(geometry.columns - column));
        let [left, right, output] = origins.matrices(geometry, schedule.route.swapped);
        let (left, right, output) = (left.at(row, 0), right.at(column, 0), output.at(row, column));
        let indexed = if indexed.is_empty() { indexed } else { &indexed[row..row + rows] };
        Self {
            left,
            right,
            apart: origins.apart,
            output,
            rows,
            columns,
            depth: 0..geometry.depth,
            corner: [row, column],
            diagonal: schedule.route.diagonal.map(|diagonal| diagonal.at(row, column)),
            indexed,
        }
    }

    /// The same block over each piece of its depth, of which there is at least one.
    pub fn pieces(&self, len: usize) -> impl Iterator<Item = Self> {
        let from = move |start: usize| Self { depth: start..self.depth.end.min(start.saturating_add(len)), ..*self };
        let next = move |piece: &Self| (piece.depth.end < self.depth.end).then(|| from(piece.depth.end));
        core::iter::successors(Some(from(self.depth.start)), next)
    }

    /// Whether it lies wholly on the wrong side of a diagonal.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.diagonal.is_some_and(|diagonal| diagonal.kept_by(self.rows, self.columns)[0].is_empty())
    }

    /// All of its rows.
    pub fn bands(&self) -> impl Iterator<Item = Band> {
        self.bands_within(None)
    }

    /// The elements of the output that it may touch.
    pub fn kept_bands(&self) -> impl Iterator<Item = Band> {
        self.bands_within(self.diagonal).filter(|band| !band.columns.is_empty())
    }

    fn bands_within(&self, diagonal: Option<Diagonal>) -> impl Iterator<Item = Band> {
        let (count, height) =
            if self.indexed.is_empty() && diagonal.is_none() { (1, self.rows) } else { (self.rows, 1) };
        (0..count).map(move |row| self.band(row..row + height, diagonal))
    }

    #[inline(never)]
    fn band(&self, rows: Range<usize>, diagonal: Option<Diagonal>) -> Band {
        let moved = |matrix: Matrix, offset| Matrix { start: matrix.start.wrapping_offset(offset), ..matrix };
        let columns = diagonal.map_or(0..self.columns, |diagonal| diagonal.kept(rows.start, self.columns));
        let (left, output) = match self.indexed.get(rows.start) {
            Some(at) => (moved(self.left, at.left), moved(self.output, at.output)),
            None => (self.left.at(rows.start, 0), self.output.at(rows.start, columns.start)),
        };
        Band { rows, columns, left, output }
    }

    /// The corner of the left operand, and of the output, if the rows are not indexed.
    pub fn in_place(&self) -> [Matrix; 2] {
        invariant!(self.indexed.is_empty());
        [self.left, self.output]
    }

    /// The same for jobs that have the same rows of the left operand, from that depth on.
    pub fn left_key(&self, start: usize) -> LeftKey {
        (self.left.start, self.corner[0], start)
    }
}

pub type LeftKey = (*mut u8, usize, usize);
