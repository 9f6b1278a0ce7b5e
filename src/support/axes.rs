//! A value for each axis of a tensor, held inline.

#![allow(clippy::needless_range_loop, reason = "indexed loops fold away where the rank is a constant")]

use core::fmt;
use core::ops::{Deref, DerefMut};

pub const MAX_RANK: usize = 8;

/// One value per axis. They are aligned to the right, so that the matrix axes have constant places.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Axes<T> {
    pub padded: [T; MAX_RANK],
    pub rank: u8,
}

impl<T: Copy> Axes<T> {
    /// Keeps the last [`MAX_RANK`] values.
    #[inline(always)]
    pub fn new(values: &[T], padding: T) -> Self {
        let mut padded = [padding; MAX_RANK];
        for back in 1..MAX_RANK + 1 {
            if back <= values.len() {
                padded[MAX_RANK - back] = values[values.len() - back];
            }
        }
        Self { padded, rank: values.len().min(MAX_RANK) as u8 }
    }

    #[inline(always)]
    pub fn rank(&self) -> usize {
        usize::from(self.rank)
    }

    /// The last two values, or padding.
    #[inline(always)]
    pub fn matrix(&self) -> [T; 2] {
        [self.padded[MAX_RANK - 2], self.padded[MAX_RANK - 1]]
    }
}

impl Axes<usize> {
    /// Moves an index on in row-major order, over the padded axes before `end`.
    pub fn advance(&mut self, shape: &Self, end: usize) {
        for (index, &size) in self.padded.iter_mut().zip(&shape.padded).take(end).rev() {
            *index = if *index + 1 < size { *index + 1 } else { 0 };
            if *index > 0 {
                break;
            }
        }
    }
}

impl<T> Deref for Axes<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.padded[MAX_RANK.saturating_sub(usize::from(self.rank))..]
    }
}

impl<T> DerefMut for Axes<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.padded[MAX_RANK.saturating_sub(usize::from(self.rank))..]
    }
}

impl<T: fmt::Debug> fmt::Debug for Axes<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
