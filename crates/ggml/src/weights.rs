//! Packed weights of any type.

use std::slice::from_raw_parts_mut;

use tiermul::{Element, Error, Format, Packed, bf16, f16};

use crate::tensor::Borrowed;

pub enum Weights {
    F32(Packed<f32>),
    F16(Packed<f16>),
    Bf16(Packed<bf16>),
    Blocks(Packed<Format>),
}

impl Weights {
    pub fn new(source: Borrowed<'_>) -> Result<Self, Error> {
        match source {
            Borrowed::F32(view) => Packed::new(view).map(Self::F32),
            Borrowed::F16(view) => Packed::new(view).map(Self::F16),
            Borrowed::Bf16(view) => Packed::new(view).map(Self::Bf16),
            Borrowed::Blocks(blocks) => Packed::new(blocks).map(Self::Blocks),
        }
    }

    /// Writes the bytes that a row was packed from. `bytes` is as long as a row, and aligned for its elements.
    pub fn copy_row(&self, row: usize, bytes: &mut [u8]) {
        fn floats<T: Element>(packed: &Packed<T>, row: usize, bytes: &mut [u8]) -> Result<(), Error> {
            let start = bytes.as_mut_ptr().cast::<T>();
            assert!(start.is_aligned());
            // SAFETY: these are the slice's own bytes, they are aligned, and any bits are a float.
            packed.copy_row(row, unsafe { from_raw_parts_mut(start, bytes.len() / size_of::<T>()) })
        }
        let copied = match self {
            Self::F32(packed) => floats(packed, row, bytes),
            Self::F16(packed) => floats(packed, row, bytes),
            Self::Bf16(packed) => floats(packed, row, bytes),
            Self::Blocks(packed) => packed.copy_blocks(row, bytes),
        };
        copied.expect("the row and its length are those that were packed");
    }
}
