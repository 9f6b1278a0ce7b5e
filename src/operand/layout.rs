//! Shapes and strides, and the checks that keep them inside a slice.

#![allow(clippy::needless_range_loop, reason = "indexed loops fold away where the rank is a constant")]

use crate::error::{Cause, Error};
use crate::support::{Axes, MAX_RANK};

/// A shape with strides in elements.
///
/// It has at most `isize::MAX` elements. Absent axes have size 1. A stride that is never taken, because its
/// axis has size 1 or the layout is empty, is 0: no later arithmetic can trip on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub shape: Axes<usize>,
    pub strides: Axes<isize>,
}

/// The strides of the last two axes, with any values for those that are never taken. Unlike a layout's, a dense view's
/// are plain enough for the compiler to follow through the gate.
pub type Steps = [isize; 2];

/// A small vector's or matrix's whole layout in one word, which is quick to compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    /// That of every layout that doesn't fit.
    pub const NONE: Self = Self(0);
    /// That of no layout, since its rank would be 3.
    pub const UNMATCHED: Self = Self(u64::MAX);
}

impl Layout {
    /// Row-major over exactly `len` elements.
    #[inline(always)]
    pub fn dense(of: &'static str, shape: &[usize], len: usize) -> Result<Self, Error> {
        // No slice of elements is longer than `isize::MAX`.
        if shape.len() <= MAX_RANK && count(shape) == len {
            return Ok(Self::over(Axes::new(shape, 1), len));
        }
        let (shape, needed) = counted(of, shape)?;
        Err(Cause::Length { of, shape, needed, len }.into())
    }

    #[inline(always)]
    pub fn row_major(of: &'static str, shape: &[usize]) -> Result<Self, Error> {
        counted(of, shape).map(|(shape, len)| Self::over(shape, len))
    }

    /// Row-major, for a shape of `len` elements.
    #[inline(always)]
    fn over(shape: Axes<usize>, len: usize) -> Self {
        let mut strides = Axes { padded: [0; MAX_RANK], rank: shape.rank };
        let mut stride = usize::from(len > 0);
        for axis in (0..MAX_RANK).rev() {
            strides.padded[axis] = if shape.padded[axis] == 1 { 0 } else { stride as isize };
            stride *= shape.padded[axis];
        }
        Self { shape, strides }
    }

    /// For a row-major layout.
    #[inline(always)]
    pub fn dense_steps(&self) -> Steps {
        [self.shape.matrix()[1] as isize, 1]
    }

    /// Turns this layout's steps as [`transposed`](Self::transposed) turns its strides.
    #[inline(always)]
    pub fn transposed_steps(&self, [stride, step]: Steps) -> Steps {
        if self.shape.rank >= 2 { [step, stride] } else { [stride, step] }
    }

    /// Any strides, with element 0 at `offset` in a slice of `len` elements.
    #[inline(always)]
    pub fn strided(
        of: &'static str,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
        len: usize,
    ) -> Result<Self, Error> {
        let layout = Self::unbounded(of, shape, strides)?;
        let (below, above) = layout.reach();
        let (first, last) = (offset as i128 + below, offset as i128 + above);
        if (first >= 0 && last < len as i128) || (layout.is_empty() && offset == len) {
            return Ok(layout);
        }
        Err(match isize::try_from(if first < 0 { first } else { last }) {
            Ok(element) => Cause::Outside { of, shape: layout.shape.into(), element, len }.into(),
            Err(_) => Cause::Size { of, shape: layout.shape }.into(),
        })
    }

    /// Any strides whose span an allocation could hold.
    #[inline(always)]
    pub fn raw(of: &'static str, shape: &[usize], strides: &[isize], element_bytes: usize) -> Result<Self, Error> {
        let layout = Self::unbounded(of, shape, strides)?;
        let (below, above) = layout.reach();
        let fits = above - below < (isize::MAX as usize / element_bytes) as i128;
        if fits { Ok(layout) } else { Err(Cause::Size { of, shape: layout.shape }.into()) }
    }

    #[inline(always)]
    pub fn unbounded(of: &'static str, shape: &[usize], strides: &[isize]) -> Result<Self, Error> {
        let (shape, count) = counted(of, shape)?;
        if strides.len() != shape.rank() {
            return Err(Cause::StrideCount { of, rank: shape.rank(), strides: strides.len() }.into());
        }
        let mut strides = Axes::new(strides, 0);
        for axis in 0..MAX_RANK {
            if shape.padded[axis] == 1 || count == 0 {
                strides.padded[axis] = 0;
            }
        }
        Ok(Self { shape, strides })
    }

    /// The lowest and highest offsets from element 0. The sizes sum to under 2^63, so neither overflows.
    #[inline(always)]
    fn reach(&self) -> (i128, i128) {
        let (mut below, mut above) = (0, 0);
        for axis in 0..MAX_RANK {
            let span = self.shape.padded[axis].wrapping_sub(1) as isize as i128 * self.strides.padded[axis] as i128;
            if span < 0 { below += span } else { above += span }
        }
        (below, above)
    }

    /// Requires each stride to exceed the span of the smaller ones, so that no two elements coincide.
    #[inline(always)]
    pub fn distinct(self) -> Result<Self, Error> {
        let (shape, strides) = (self.shape.padded, self.strides.padded.map(isize::unsigned_abs));
        let distinct = if self.shape.rank <= 2 {
            clear_each_other(self.shape.matrix(), [strides[MAX_RANK - 2], strides[MAX_RANK - 1]])
        } else {
            clear_each_other(shape, strides)
        };
        if distinct || self.is_empty() {
            Ok(self)
        } else {
            Err(Cause::Overlap { shape: self.shape.into(), strides: self.strides.into() }.into())
        }
    }

    /// Layouts with the same key are equal, unless it is [`Key::NONE`].
    #[inline(always)]
    pub fn key(&self) -> Key {
        const SIZE_BITS: u32 = 8;
        const STRIDE_BITS: u32 = 23;
        let ([rows, columns], [stride, step]) = (self.shape.matrix(), self.strides.matrix());
        let [rows, columns, stride, step] = [rows as u64, columns as u64, stride as u64, step as u64];
        let fits = self.shape.rank <= 2 && (rows | columns) >> SIZE_BITS == 0 && (stride | step) >> STRIDE_BITS == 0;
        let (sizes, strides) = (rows << SIZE_BITS | columns, stride << STRIDE_BITS | step);
        let key = (strides << (2 * SIZE_BITS) | sizes) << 2 | u64::from(self.shape.rank);
        if fits { Key(key) } else { Key::NONE }
    }

    /// Equality that skips the padding of a matrix.
    #[inline(always)]
    pub fn same(&self, other: &Self) -> bool {
        if other.shape.rank <= 2 { self.same_as_matrix(other) } else { self == other }
    }

    /// Equality with a layout of rank 2 or less.
    #[inline(always)]
    pub fn same_as_matrix(&self, matrix: &Self) -> bool {
        let difference = |axis: usize| {
            let strides = self.strides.padded[axis] ^ matrix.strides.padded[axis];
            (self.shape.padded[axis] ^ matrix.shape.padded[axis]) | strides as usize
        };
        self.shape.rank == matrix.shape.rank && difference(MAX_RANK - 2) | difference(MAX_RANK - 1) == 0
    }

    /// The number of elements. A product can only wrap on its way to a factor of 0.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.shape.padded.iter().fold(1, |count, &size| count.wrapping_mul(size))
    }

    /// The number of matrices.
    pub fn entries(&self) -> usize {
        count(&self.shape.padded[..MAX_RANK - 2])
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// With the last two axes swapped, if it has two.
    #[inline(always)]
    pub fn transposed(mut self) -> Self {
        if self.shape.rank >= 2 {
            self.shape.padded.swap(MAX_RANK - 2, MAX_RANK - 1);
            self.strides.padded.swap(MAX_RANK - 2, MAX_RANK - 1);
        }
        self
    }

    /// The element's distance from element 0, if `index` is one of the layout's.
    pub fn offset_of(&self, index: &[usize]) -> Option<isize> {
        let inside = index.len() == self.shape.rank() && index.iter().zip(&*self.shape).all(|(i, size)| i < size);
        inside.then(|| index.iter().zip(&*self.strides).map(|(&i, stride)| i as isize * stride).sum())
    }
}

/// For strides whose spans have been checked not to overflow.
#[inline]
fn clear_each_other<const RANK: usize>(shape: [usize; RANK], strides: [usize; RANK]) -> bool {
    let mut clear = true;
    for axis in 0..RANK {
        let mut span = 0;
        for other in 0..RANK {
            if other != axis && strides[other] <= strides[axis] {
                span += strides[other] * shape[other].wrapping_sub(1);
            }
        }
        clear &= shape[axis] == 1 || strides[axis] > span;
    }
    clear
}

#[inline(always)]
fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}

/// The shape and its number of elements, if both are within the limits.
#[inline(always)]
fn counted(of: &'static str, shape: &[usize]) -> Result<(Axes<usize>, usize), Error> {
    if shape.len() > MAX_RANK {
        return Err(Cause::Rank { of, rank: shape.len() }.into());
    }
    let (count, shape) = (count(shape), Axes::new(shape, 1));
    if count > isize::MAX as usize { Err(Cause::Size { of, shape }.into()) } else { Ok((shape, count)) }
}
