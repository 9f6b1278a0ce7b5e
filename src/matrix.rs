//! Untyped matrices, and the ways to walk over them.

use core::ops::Range;

/// A matrix's strides in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// `0..total` in runs of `size`, which is not 0. The last may be shorter.
#[inline]
pub fn runs(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    parts(total, move |left| left.min(size))
}

/// As [`runs`], but the last two share evenly, because a tile of one or two rows is slow.
#[inline]
pub fn strips(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    parts(total, move |left| if left > size && left < 2 * size { left.div_ceil(2) } else { left.min(size) })
}

#[inline]
fn parts(total: usize, next_size: impl Fn(usize) -> usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    core::iter::from_fn(move || {
        let start = end;
        end += next_size(total - start);
        (end > start).then_some(start..end)
    })
}

/// Evenly spaced indices.
pub struct Spaced {
    pub first: usize,
    pub spacing: usize,
    pub count: usize,
}

impl From<Range<usize>> for Spaced {
    #[inline]
    fn from(range: Range<usize>) -> Self {
        Self { first: range.start, spacing: 1, count: range.len() }
    }
}

/// `0..total` in sets of `size` that lie far apart, each next to the set before, and then the rest.
///
/// Taking a dense matrix's rows this way reads it as a few long streams. Prefetchers follow those far better
/// than the many short ones that neighbouring rows make.
#[inline]
pub fn spaced(total: usize, size: usize) -> impl Iterator<Item = Spaced> {
    let spacing = total / size;
    let rest = (spacing * size < total).then(|| Spaced::from(spacing * size..total));
    (0..spacing).map(move |first| Spaced { first, spacing, count: size }).chain(rest)
}

/// Copies `rows` by `columns` elements of 1, 2, 4 or 8 bytes between any strides.
///
/// # Safety
/// They are aligned, readable in `from` and writable in `to`, and the two don't overlap.
pub unsafe fn copy(from: Matrix, to: Matrix, rows: usize, columns: usize, bytes: usize) {
    unsafe fn typed<T: Copy>(from: Matrix, to: Matrix, rows: usize, columns: usize) {
        // Short runs keep the cache lines on the far-strided side until the next rows have used them up.
        for run in runs(columns, 64) {
            for row in 0..rows {
                let (from, to) = (from.at(row, run.start), to.at(row, run.start));
                for column in 0..run.len() {
                    // SAFETY: the element is one of the caller's.
                    unsafe { *to.at(0, column).start.cast::<T>() = *from.at(0, column).start.cast::<T>() };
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
        _ => typed::<u64>,
    };
    // SAFETY: the type has the elements' size and alignment.
    unsafe { copy(from, to, rows, columns) }
}
