//! The sizes and strides of one product of matrices.

use super::element::Kind;
use super::matrix::Strides;
use super::stored::Stored;

impl Strides {
    /// An axis of size 1 counts as contiguous, whatever stride the caller gave it.
    #[inline(always)]
    pub fn new(sizes: [usize; 2], strides: [isize; 2], kind: Kind) -> Self {
        let bytes = |axis: usize| if sizes[axis] == 1 { 1 } else { strides[axis] }.wrapping_mul(kind.bytes() as isize);
        Self { stride: bytes(0), step: bytes(1) }
    }

    #[inline(always)]
    pub fn input(operand: &Stored, sizes: [usize; 2], strides: [isize; 2], kind: Kind) -> Self {
        if let Some(panels) = operand.panels {
            return panels.strides;
        }
        match operand.blocks {
            Some((format, _)) => {
                Self { stride: operand.bytes(strides[0], kind), step: format.code_bytes(operand.scales_apart) as isize }
            }
            None => Self::new(sizes, strides, kind),
        }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { stride: self.step, step: self.stride }
    }
}

/// `output[rows, columns] = left[rows, depth] · right[columns, depth]ᵀ`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub left: Strides,
    pub right: Strides,
    pub output: Strides,
}

impl Geometry {
    /// The same product, transposed.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        let Self { rows, columns, depth, left, right, output } = self;
        Self { rows: columns, columns: rows, depth, left: right, right: left, output: output.transposed() }
    }
}
