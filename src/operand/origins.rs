//! Where the operands of one call start.

use super::apart::Apart;
use super::geometry::Geometry;
use super::matrix::Matrix;
use super::stored::Operand;
use super::view::ViewMut;

/// Element 0 of each operand.
#[derive(Clone, Copy)]
pub struct Origins {
    pub a: *const u8,
    pub b: *const u8,
    pub c: *mut u8,
    pub apart: Apart,
}

// SAFETY: they are only addresses. Whoever follows them argues for it.
unsafe impl Sync for Origins {}

impl Origins {
    pub const NULL: Self =
        Self { a: core::ptr::null(), b: core::ptr::null(), c: core::ptr::null_mut(), apart: Apart::NOTHING };

    #[inline(always)]
    pub fn of<C>(a: &impl Operand, b: &impl Operand, c: &ViewMut<'_, C>) -> Self {
        Self { a: a.origin(), b: b.origin(), c: c.origin.cast(), apart: a.apart().and(b.apart()) }
    }

    #[inline(always)]
    pub fn moved(self, [a, b, c]: [isize; 3]) -> Self {
        Self { a: self.a.wrapping_offset(a), b: self.b.wrapping_offset(b), c: self.c.wrapping_offset(c), ..self }
    }

    /// The left operand, the right one and the output.
    #[inline(always)]
    pub fn matrices(self, geometry: &Geometry, swapped: bool) -> [Matrix; 3] {
        let (left, right) = if swapped { (self.b, self.a) } else { (self.a, self.b) };
        [Matrix::new(left, geometry.left), Matrix::new(right, geometry.right), Matrix::new(self.c, geometry.output)]
    }
}

/// One row of an indexed product's output: its weights, and where it and its activations lie, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexedRow {
    pub right: isize,
    pub output: isize,
    pub left: isize,
}
