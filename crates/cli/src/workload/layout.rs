//! Where a tensor's elements lie in its buffer.

use std::fmt;

use anyhow::{Context, Result};
use serde::Serialize;
use tiermul::{Element, View, ViewMut};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    #[default]
    RowMajor,
    ColumnMajor,
    /// Both strides are negative.
    Reversed,
    /// Neither stride is 1.
    Spread,
    /// The batch axes lie between the rows and the columns, as heads do in a key-value cache.
    Interleaved,
    /// Every row is the same memory, so this is for inputs only.
    Repeated,
}

/// The layouts of X[m, k], W[n, k] and Y[m, n].
#[derive(Clone, Copy, Default, Serialize)]
pub struct Layouts {
    pub x: Layout,
    pub w: Layout,
    pub y: Layout,
}

impl fmt::Display for Layouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "X {:?}, W {:?}, Y {:?}", self.x, self.w, self.y)
    }
}

/// A layout applied to a shape.
pub struct Placement {
    pub shape: Vec<usize>,
    /// The buffer's length, in elements.
    pub len: usize,
    offset: usize,
    strides: Vec<isize>,
}

impl Placement {
    pub fn new(layout: Layout, batch: &[usize], matrix: [usize; 2]) -> Result<Self> {
        let shape = [batch, &matrix].concat();
        let (rows, columns) = (batch.len(), batch.len() + 1);
        let mut slowest_first: Vec<_> = (0..shape.len()).collect();
        match layout {
            Layout::ColumnMajor => slowest_first.swap(rows, columns),
            Layout::Interleaved => slowest_first[..columns].rotate_right(1),
            Layout::Repeated => slowest_first.retain(|&axis| axis != rows),
            Layout::RowMajor | Layout::Reversed | Layout::Spread => {}
        }
        let reversed = layout == Layout::Reversed;
        let mut len: isize = if layout == Layout::Spread { 2 } else { 1 };
        let mut strides = vec![0; shape.len()];
        for axis in slowest_first.into_iter().rev() {
            strides[axis] = if reversed { -len } else { len };
            let grown = isize::try_from(shape[axis]).ok().and_then(|size| len.checked_mul(size));
            len = grown.with_context(|| format!("a tensor of shape {shape:?} is too large for any memory"))?;
        }
        let len = len.cast_unsigned();
        Ok(Self { shape, len, offset: if reversed { len.saturating_sub(1) } else { 0 }, strides })
    }

    /// The buffer's size, if it holds `T`s.
    pub fn bytes<T>(&self) -> u128 {
        self.len as u128 * size_of::<T>() as u128
    }

    pub fn position(&self, index: &[usize]) -> usize {
        let steps = index.iter().zip(&self.strides).map(|(&at, stride)| at.cast_signed() * stride);
        self.offset.wrapping_add_signed(steps.sum())
    }

    pub fn view<'a, T: Element>(&self, buffer: &'a [T]) -> Result<View<'a, T>> {
        Ok(View::strided(buffer, self.offset, &self.shape, &self.strides)?)
    }

    pub fn view_mut<'a, T: Element>(&self, buffer: &'a mut [T]) -> Result<ViewMut<'a, T>> {
        Ok(ViewMut::strided(buffer, self.offset, &self.shape, &self.strides)?)
    }
}
