//! A ggml tensor as an operand.

use std::ops::Range;

use tiermul::{Blocks, Element, Error, Format, View, ViewMut, bf16, f16};

/// The types that tiermul multiplies.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    F32,
    F16,
    Bf16,
    Blocks(Format),
}

impl Type {
    fn new(id: u32) -> Option<Self> {
        match id {
            0 => Some(Self::F32),
            1 => Some(Self::F16),
            30 => Some(Self::Bf16),
            _ => Format::from_ggml_type(id).ok().map(Self::Blocks),
        }
    }

    /// The values and the bytes of an element or a block.
    pub fn unit(self) -> (usize, usize) {
        match self {
            Self::F32 => (1, 4),
            Self::F16 | Self::Bf16 => (1, 2),
            Self::Blocks(format) => (format.block_len(), format.block_bytes()),
        }
    }
}

/// Mirrors `struct tiermul_tensor`. Axes are in ggml's order, the innermost first, and strides are in bytes.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Tensor {
    pub data: *mut u8,
    /// From `data` to the end of the last element.
    pub bytes: usize,
    pub ne: [usize; 4],
    pub nb: [usize; 4],
    pub type_id: u32,
}

/// A tensor of any [`Type`], where it lies.
#[derive(Clone, Copy)]
pub enum Borrowed<'a> {
    F32(View<'a, f32>),
    F16(View<'a, f16>),
    Bf16(View<'a, bf16>),
    Blocks(Blocks<'a>),
}

impl Tensor {
    pub fn kind(&self) -> Option<Type> {
        Type::new(self.type_id)
    }

    pub fn is_empty(&self) -> bool {
        self.ne.contains(&0)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.data.addr()..self.data.addr() + self.bytes
    }

    /// Its type, if that is known and its address and strides are whole elements or blocks.
    pub fn usable_kind(&self) -> Option<Type> {
        let kind = self.kind()?;
        let (_, size) = kind.unit();
        let starts_well = match kind {
            Type::Blocks(_) => self.nb[0] == size,
            _ => self.data.addr().is_multiple_of(size),
        };
        (starts_well && self.steps_by(size)).then_some(kind)
    }

    pub fn steps_by(&self, size: usize) -> bool {
        self.ne.iter().zip(self.nb).all(|(&len, stride)| len <= 1 || stride.is_multiple_of(size))
    }

    /// The same shape and type, with no gaps, at `data`.
    pub fn dense_at(&self, kind: Type, data: *mut u8) -> Option<Self> {
        let (len, size) = kind.unit();
        let row = (self.ne[0] / len).checked_mul(size)?;
        let matrix = row.checked_mul(self.ne[1])?;
        let stack = matrix.checked_mul(self.ne[2])?;
        Some(Self { data, bytes: stack.checked_mul(self.ne[3])?, nb: [size, row, matrix, stack], ..*self })
    }

    /// The shape and the strides in units of `size`, outermost first, and the first axis that counts. An outer axis of
    /// size 1 doesn't, since an indexed product has three.
    fn layout(&self, size: usize) -> ([usize; 4], [isize; 4], usize) {
        let outermost_first = [3, 2, 1, 0];
        let strides = outermost_first.map(|axis| (self.nb[axis] / size) as isize);
        (outermost_first.map(|axis| self.ne[axis]), strides, usize::from(self.ne[3] == 1))
    }

    /// # Safety
    /// Its elements are aligned values of `T`, which stay readable and unwritten for `'a`.
    pub unsafe fn view<'a, T: Element>(&self) -> Result<View<'a, T>, Error> {
        let (shape, strides, first) = self.layout(size_of::<T>());
        // SAFETY: the contracts agree.
        unsafe { View::from_raw_parts(self.data.cast(), &shape[first..], &strides[first..]) }
    }

    /// # Safety
    /// Its elements are aligned places for `f32`, which nothing else reaches for `'a`.
    pub unsafe fn view_mut<'a>(&self) -> Result<ViewMut<'a, f32>, Error> {
        let (shape, strides, first) = self.layout(size_of::<f32>());
        // SAFETY: the contracts agree, since no product here reads its output.
        unsafe { ViewMut::from_raw_parts(self.data.cast(), &shape[first..], &strides[first..]) }
    }

    /// # Safety
    /// `kind` is its [`usable_kind`](Self::usable_kind), and its bytes stay readable and unwritten for `'a`.
    pub unsafe fn borrow<'a>(&self, kind: Type) -> Result<Borrowed<'a>, Error> {
        // SAFETY: each arm has the tensor's own type, and an empty slice needs no address.
        unsafe {
            match kind {
                Type::F32 => self.view().map(Borrowed::F32),
                Type::F16 => self.view().map(Borrowed::F16),
                Type::Bf16 => self.view().map(Borrowed::Bf16),
                Type::Blocks(format) => {
                    let bytes = if self.bytes == 0 { &[] } else { std::slice::from_raw_parts(self.data, self.bytes) };
                    let ((shape, _, first), [_, row, matrix, stack]) = (self.layout(1), self.nb);
                    Blocks::strided(format, bytes, &shape[first..], &[stack, matrix, row][first..])
                        .map(Borrowed::Blocks)
                }
            }
        }
    }
}
