//! Outputs of which only one side of the diagonal is wanted.

use core::ops::Range;

/// One side of a matrix's main diagonal, with that diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The elements whose column is at most their row.
    Lower,
    /// The elements whose column is at least their row.
    Upper,
}

impl Triangle {
    #[inline]
    pub(crate) fn transposed(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }

    pub(crate) fn contains(self, row: usize, column: usize) -> bool {
        if self == Self::Lower { column <= row } else { column >= row }
    }
}

/// A triangle as a block of the output sees it.
#[derive(Clone, Copy)]
pub struct Diagonal {
    triangle: Triangle,
    /// The columns of one element: 2 if it is complex.
    width: u8,
    /// Where the diagonal crosses the first row.
    start: isize,
}

impl Diagonal {
    #[inline]
    pub fn new(triangle: Triangle, width: u8) -> Self {
        Self { triangle, width, start: 0 }
    }

    /// For the part from this row and column on.
    #[inline]
    pub fn at(self, row: usize, column: usize) -> Self {
        Self { start: self.start + row as isize * isize::from(self.width) - column as isize, ..self }
    }

    /// Those of the `columns` that a row keeps.
    #[inline]
    pub fn kept(self, row: usize, columns: usize) -> Range<usize> {
        let crossing = |row| (self.at(row, 0).start.max(0) as usize).min(columns);
        if self.triangle == Triangle::Lower { 0..crossing(row + 1) } else { crossing(row)..columns }
    }

    /// Those that some of the `rows` keep, and those that all do.
    #[inline]
    pub fn kept_by(self, rows: usize, columns: usize) -> [Range<usize>; 2] {
        let [first, last] = [0, rows - 1].map(|row| self.kept(row, columns));
        if self.triangle == Triangle::Lower { [last, first] } else { [first, last] }
    }
}
