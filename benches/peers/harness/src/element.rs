//! The element types, and the pairs of them that make a product.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    F32,
    U8,
    I8,
    I32,
}

use Element::{F32, I8, I32, U8};

/// The types of X and of W.
pub type Types = (Element, Element);

pub const PRODUCTS: &[(&str, Types)] = &[
    ("f32", (F32, F32)),
    ("f32u8", (F32, U8)),
    ("f32i8", (F32, I8)),
    ("u8u8", (U8, U8)),
    ("u8i8", (U8, I8)),
    ("i8u8", (I8, U8)),
    ("i8i8", (I8, I8)),
];

impl Element {
    pub(crate) fn size(self) -> usize {
        match self {
            F32 | I32 => 4,
            U8 | I8 => 1,
        }
    }

    /// Floats are uniform in ±1, and integers over their full range.
    pub(crate) fn randomize(self, bytes: &mut [u8], rng: &mut Rng) {
        match self {
            F32 => bytemuck::cast_slice_mut(bytes).fill_with(|| rng.f32() * 2.0 - 1.0),
            U8 | I8 | I32 => rng.fill(bytes),
        }
    }

    pub(crate) fn decode(self, bytes: &[u8], index: usize) -> f64 {
        match self {
            F32 => bytemuck::cast_slice::<_, f32>(bytes)[index].into(),
            U8 => bytes[index].into(),
            I8 => bytes[index].cast_signed().into(),
            I32 => bytemuck::cast_slice::<_, i32>(bytes)[index].into(),
        }
    }
}
