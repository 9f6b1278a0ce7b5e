//! Where a matrix's elements lie in its buffer.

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
    pub shape: [usize; 2],
    /// The buffer's length, in elements.
    pub len: usize,
    offset: usize,
    strides: [isize; 2],
}

impl Placement {
    pub fn new(layout: Layout, rows: usize, columns: usize) -> Result<Self> {
        let (height, width) = (rows as i128, columns as i128);
        let area = height.saturating_mul(width);
        let (len, offset, strides) = match layout {
            Layout::RowMajor => (area, 0, [width, 1]),
            Layout::ColumnMajor => (area, 0, [1, height]),
            Layout::Reversed => (area, (area - 1).max(0), [-width, -1]),
            Layout::Spread => (area.saturating_mul(2), 0, [2 * width, 2]),
            Layout::Repeated => (width, 0, [0, 1]),
        };
        let narrow = |value: i128| {
            isize::try_from(value)
                .ok()
                .with_context(|| format!("a {rows}x{columns} matrix is too large for any memory"))
        };
        Ok(Self {
            shape: [rows, columns],
            len: narrow(len)? as usize,
            offset: narrow(offset)? as usize,
            strides: [narrow(strides[0])?, narrow(strides[1])?],
        })
    }

    /// The buffer's size, if it holds `T`s.
    pub fn bytes<T>(&self) -> u128 {
        self.len as u128 * size_of::<T>() as u128
    }

    pub fn position(&self, [row, column]: [usize; 2]) -> usize {
        self.offset.wrapping_add_signed(row as isize * self.strides[0] + column as isize * self.strides[1])
    }

    pub fn view<'a, T: Element>(&self, buffer: &'a [T]) -> Result<View<'a, T>> {
        Ok(View::strided(buffer, self.offset, &self.shape, &self.strides)?)
    }

    pub fn view_mut<'a, T: Element>(&self, buffer: &'a mut [T]) -> Result<ViewMut<'a, T>> {
        Ok(ViewMut::strided(buffer, self.offset, &self.shape, &self.strides)?)
    }
}
