//! Borrowed weights that have been packed.

use core::fmt;
use core::marker::PhantomData;

use super::apart::Apart;
use super::stored::{Operand, SealedOperand, Stored};
use crate::support::CacheLine;

/// [`Packed`](crate::Packed) weights as an operand.
#[derive(Clone, Copy)]
pub struct PackedView<'a, T> {
    pub(crate) origin: &'a [CacheLine],
    pub(crate) stored: Stored,
    /// Empty, or as in [`Apart`].
    pub(crate) order: &'a [u32],
    pub(crate) weights: PhantomData<T>,
}

impl<T> PackedView<'_, T> {
    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.stored.layout.shape
    }

    /// Swaps the last two axes. Below rank 2 it does nothing. A product needs the packed depth to be its own.
    #[must_use]
    #[inline]
    pub fn t(mut self) -> Self {
        let Stored { layout, blocks, panels, .. } = &mut self.stored;
        let turns = layout.shape.rank() >= 2;
        *layout = layout.transposed();
        blocks.iter_mut().for_each(|(_, transposed)| *transposed ^= turns);
        panels.iter_mut().for_each(|panels| panels.transposed ^= turns);
        self
    }
}

impl<T> fmt::Debug for PackedView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PackedView {{ shape: {:?} }}", self.shape())
    }
}

impl<T: Copy> Operand for PackedView<'_, T> {}

impl<T> SealedOperand for PackedView<'_, T> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin.as_ptr().cast()
    }

    #[inline(always)]
    fn stored(&self) -> Stored {
        self.stored
    }

    #[inline(always)]
    fn apart(&self) -> Apart {
        Apart { order: if self.order.is_empty() { core::ptr::null() } else { self.order.as_ptr() }, ..Apart::NOTHING }
    }

    /// The oracle takes the weights that were packed instead.
    fn parts(&self, _index: &[usize]) -> Option<[f64; 2]> {
        None
    }
}
