//! New layouts over the same elements. Each reaches only elements that the old one did.

use core::ops::Range;

use super::layout::Layout;
use crate::error::{Cause, Error};
use crate::support::{Axes, MAX_RANK};

impl Layout {
    /// The same elements in the same row-major order, under another shape.
    pub fn reshaped(self, of: &'static str, shape: &[usize]) -> Result<Self, Error> {
        let mut new = Self::row_major(of, shape)?;
        let refuse = |why| Cause::Reshape { from: self.shape.into(), to: new.shape.into(), why };
        if new.len() != self.len() {
            return Err(refuse("the sizes differ").into());
        }
        let needs_copy = refuse("its strides can't express that without a copy");
        // From the last axis, each new one takes its size out of a run of old ones that are evenly spaced.
        let mut old = self.shape.iter().zip(&*self.strides).rev().filter(|(size, _)| **size > 1);
        let (mut run, mut stride) = (1_usize, 0_isize);
        for axis in (0..MAX_RANK).rev().filter(|&axis| new.shape.padded[axis] > 1 && !self.is_empty()) {
            let size = new.shape.padded[axis];
            while !run.is_multiple_of(size) {
                match old.next() {
                    Some((&more, &next)) if run == 1 => (run, stride) = (more, next),
                    Some((&more, &next)) if stride.checked_mul(run as isize) == Some(next) => run *= more,
                    _ => return Err(needs_copy.into()),
                }
            }
            new.strides.padded[axis] = stride;
            (run, stride) = (run / size, stride.wrapping_mul(size as isize));
        }
        Ok(new)
    }

    /// New axis `i` is old axis `axes[i]`.
    pub fn permuted(self, axes: &[usize]) -> Result<Self, Error> {
        let (rank, mut new) = (self.shape.rank(), self);
        if axes.len() > MAX_RANK {
            return Err(Cause::AxisCount { count: axes.len(), rank }.into());
        } else if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            return Err(Cause::Permutation { axes: Axes::new(axes, 0), rank }.into());
        }
        for (to, &from) in axes.iter().enumerate() {
            (new.shape[to], new.strides[to]) = (self.shape[from], self.strides[from]);
        }
        Ok(new)
    }

    /// Repeats axes of size 1, and new leading ones, to fill `shape`.
    pub fn broadcast(self, of: &'static str, shape: &[usize]) -> Result<Self, Error> {
        let new = Self::row_major(of, shape)?.shape;
        let fits = self.shape.padded.iter().zip(new.padded).all(|(&old, new)| old == new || old == 1);
        if !fits || new.rank() < self.shape.rank() {
            return Err(Cause::Broadcast { from: self.shape.into(), to: new.into() }.into());
        }
        Self::unbounded(of, shape, &self.strides.padded[MAX_RANK - new.rank()..])
    }

    /// A range of one axis, and the offset of its element 0.
    pub fn sliced(mut self, of: &'static str, axis: usize, range: Range<usize>) -> Result<(Self, isize), Error> {
        if range.start > range.end || range.end > self.size(axis)? {
            return Err(Cause::Slice { shape: self.shape, axis, start: range.start, end: range.end }.into());
        }
        self.shape[axis] = range.len();
        let offset = if self.is_empty() { 0 } else { range.start as isize * self.strides[axis] };
        Ok((Self::unbounded(of, &self.shape, &self.strides)?, offset))
    }

    /// Every `step`th element of one axis, from its far end if `step` is negative, and the offset of the first.
    pub fn stepped(mut self, of: &'static str, axis: usize, step: isize) -> Result<(Self, isize), Error> {
        let size = self.size(axis)?;
        if step == 0 {
            return Err(Cause::Axis { shape: self.shape, axis, why: "can't take a step of 0" }.into());
        }
        let offset = if step < 0 && !self.is_empty() { (size - 1) as isize * self.strides[axis] } else { 0 };
        // The product can only wrap if one element is left, whose stride is then dropped.
        (self.shape[axis], self.strides[axis]) =
            (size.div_ceil(step.unsigned_abs()), self.strides[axis].wrapping_mul(step));
        Ok((Self::unbounded(of, &self.shape, &self.strides)?, offset))
    }

    /// With an axis of size 1 before `axis`, or at the end.
    pub fn with_axis(mut self, of: &'static str, axis: usize) -> Result<Self, Error> {
        let rank = self.shape.rank();
        if rank == MAX_RANK {
            return Err(Cause::Rank { of, rank: rank + 1 }.into());
        } else if axis != rank {
            self.size(axis)?;
        }
        // The new axis is the padding before the first.
        (self.shape.rank, self.strides.rank) = (self.shape.rank + 1, self.shape.rank + 1);
        (0..axis).for_each(|place| self.swap_with_next(place));
        Ok(self)
    }

    pub fn without_axis(mut self, axis: usize) -> Result<Self, Error> {
        if self.size(axis)? != 1 {
            return Err(
                Cause::Axis { shape: self.shape, axis, why: "can't be removed, since its size is not 1" }.into()
            );
        }
        (0..axis).rev().for_each(|place| self.swap_with_next(place));
        (self.shape.rank, self.strides.rank) = (self.shape.rank - 1, self.shape.rank - 1);
        Ok(self)
    }

    fn swap_with_next(&mut self, axis: usize) {
        self.shape.swap(axis, axis + 1);
        self.strides.swap(axis, axis + 1);
    }

    fn size(&self, axis: usize) -> Result<usize, Error> {
        self.shape
            .get(axis)
            .copied()
            .ok_or_else(|| Cause::Axis { shape: self.shape, axis, why: "doesn't exist" }.into())
    }
}
