//! Reading and splitting a mutable view, so that parts of one matrix can be a product's inputs and its output.

use super::element::Element;
use super::view::{OUTPUT, View, ViewMut};
use crate::error::{Cause, Error};

impl<'a, T: Element> ViewMut<'a, T> {
    /// The elements before `index` on one axis, and the rest.
    ///
    /// ```
    /// # use tiermul::{Matmul, ViewMut};
    /// let mut data = [1.0_f32, 2.0, 10.0, 3.0, 4.0, 20.0];
    /// let (left, right) = ViewMut::new(&mut data, &[2, 3])?.split_at(1, 2)?;
    /// let left = left.view()?;
    /// Matmul::new().beta(1.0).run(left, left.slice(1, 0..1)?, right)?;
    /// assert_eq!(data, [1.0, 2.0, 17.0, 3.0, 4.0, 35.0]);
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such axis, or `index` exceeds its size.
    pub fn split_at(self, axis: usize, index: usize) -> Result<(Self, Self), Error> {
        let (before, _) = self.layout.sliced(OUTPUT, axis, 0..index)?;
        let (after, offset) = self.layout.sliced(OUTPUT, axis, index..self.layout.shape[axis])?;
        // The elements are distinct, so the two share none.
        Ok((Self { ..self }.rearranged(before, 0), self.rearranged(after, offset)))
    }

    /// The same elements, to read.
    ///
    /// # Errors
    /// If the view came from [`uninit`](Self::uninit).
    pub fn view(&self) -> Result<View<'_, T>, Error> {
        let refusal = || Cause::Unusable { option: "reading a mutable view", needs: "initialised elements" }.into();
        self.initialised.then(|| View::at(self.origin, self.layout)).ok_or_else(refusal)
    }

    /// The element at `index`, or `None` if there is none or the view came from [`uninit`](Self::uninit).
    pub fn get(&self, index: &[usize]) -> Option<T> {
        self.view().ok()?.get(index)
    }

    /// As [`get`](Self::get), to change it.
    pub fn get_mut(&mut self, index: &[usize]) -> Option<&mut T> {
        let offset = self.layout.offset_of(index).filter(|_| self.initialised)?;
        // SAFETY: the offset is that of an initialised element, which only this view reaches.
        Some(unsafe { &mut *self.origin.offset(offset) })
    }
}
