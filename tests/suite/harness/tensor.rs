//! An owned, strided operand or output.

use fastrand::Rng;
use tiermul::{View, ViewMut};

use super::layout::{Layout, Placement};
use super::sample::{Sample, Values};

#[derive(Clone)]
pub struct Tensor<T> {
    pub buffer: Vec<T>,
    pub placement: Placement,
}

impl<T: Sample> Tensor<T> {
    /// Poison everywhere but in the elements.
    pub fn from_fn(shape: &[usize], layout: Layout, mut element: impl FnMut(&[usize]) -> T) -> Self {
        let placement = layout.place(shape);
        let mut buffer = vec![T::POISON; placement.len];
        placement.for_each(|index, at| buffer[at] = element(index));
        Self { buffer, placement }
    }

    pub fn filled(shape: &[usize], layout: Layout, value: T) -> Self {
        Self::from_fn(shape, layout, |_| value)
    }

    pub fn random(shape: &[usize], layout: Layout, values: Values, rng: &mut Rng) -> Self {
        let count: usize = shape.iter().product();
        Self::from_fn(shape, layout, |_| match values {
            Values::Special if rng.usize(..count) < 3 => T::SPECIAL[rng.usize(..T::SPECIAL.len())],
            _ => T::draw(values, rng),
        })
    }

    /// Replaces the poison in the gaps with ordinary values: adding to a NaN would leave no trace.
    pub fn with_canaries(mut self, rng: &mut Rng) -> Self {
        let mut buffer: Vec<T> = self.buffer.iter().map(|_| T::draw(Values::Ordinary, rng)).collect();
        self.placement.for_each(|_, at| buffer[at] = self.buffer[at]);
        self.buffer = buffer;
        self
    }

    pub fn view(&self) -> View<'_, T> {
        self.placement.view(&self.buffer)
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.placement.view_mut(&mut self.buffer)
    }

    /// The same elements, with no gaps.
    pub fn row_major(&self) -> Self {
        Self { buffer: self.elements(), placement: Layout::ROW_MAJOR.place(&self.placement.shape) }
    }

    /// In row-major order.
    pub fn elements(&self) -> Vec<T> {
        let mut elements = Vec::new();
        self.placement.for_each(|_, at| elements.push(self.buffer[at]));
        elements
    }
}
