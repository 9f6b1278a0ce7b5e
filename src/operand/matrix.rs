//! Untyped matrices, with strides in bytes.

use crate::support::{Spaced, runs};

/// A matrix's strides in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strides {
    /// From one row to the next.
    pub stride: isize,
    /// From one element of a row to the next, or from one block to the next.
    pub step: isize,
}

/// The corner of a matrix and its strides in bytes. Moving about is safe: only access needs an argument.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub start: *mut u8,
    pub stride: isize,
    pub step: isize,
}

impl Matrix {
    #[inline]
    pub fn new(start: *const u8, Strides { stride, step }: Strides) -> Self {
        Self { start: start.cast_mut(), stride, step }
    }

    /// A single row.
    #[inline]
    pub fn row<T>(elements: &mut [T]) -> Self {
        Self { start: elements.as_mut_ptr().cast(), stride: 0, step: size_of::<T>() as isize }
    }

    /// The part from this row and column on.
    #[inline]
    pub fn at(self, row: usize, column: usize) -> Self {
        let offset = (row as isize).wrapping_mul(self.stride).wrapping_add((column as isize).wrapping_mul(self.step));
        Self { start: self.start.wrapping_offset(offset), ..self }
    }

    /// Just these rows.
    #[inline]
    pub fn rows(self, rows: &Spaced) -> Self {
        Self { stride: self.stride.wrapping_mul(rows.spacing as isize), ..self.at(rows.first, 0) }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { stride: self.step, step: self.stride, ..self }
    }
}

/// Copies `rows` by `columns` elements of 1, 2, 4, 8 or 16 bytes between any strides.
///
/// # Safety
/// They are readable in `from` and writable in `to`, and the two don't overlap.
pub unsafe fn copy(from: Matrix, to: Matrix, rows: usize, columns: usize, bytes: usize) {
    unsafe fn typed<T: Copy>(from: Matrix, to: Matrix, rows: usize, columns: usize) {
        // Short runs keep the cache lines on the far-strided side until the next rows have used them up.
        for run in runs(columns, 64) {
            for row in 0..rows {
                let (from, to) = (from.at(row, run.start), to.at(row, run.start));
                for column in 0..run.len() {
                    // SAFETY: the element is one of the caller's.
                    unsafe {
                        to.at(0, column)
                            .start
                            .cast::<T>()
                            .write_unaligned(from.at(0, column).start.cast::<T>().read_unaligned())
                    };
                }
            }
        }
    }
    if from.step == bytes as isize && to.step == from.step && columns > 1 {
        for row in 0..rows {
            // SAFETY: both rows are contiguous, and are the caller's.
            unsafe { to.at(row, 0).start.copy_from_nonoverlapping(from.at(row, 0).start, columns * bytes) };
        }
        return;
    }
    let (from, to, rows, columns) = if rows == 1 || (columns > 1 && to.step.abs() <= to.stride.abs()) {
        (from, to, rows, columns)
    } else {
        (from.transposed(), to.transposed(), columns, rows)
    };
    let copy = match bytes {
        1 => typed::<u8>,
        2 => typed::<u16>,
        4 => typed::<u32>,
        8 => typed::<u64>,
        _ => typed::<u128>,
    };
    // SAFETY: the type has the elements' size.
    unsafe { copy(from, to, rows, columns) }
}
