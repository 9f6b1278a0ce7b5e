//! The element types, and the pairs of them that make a product.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    F32,
    F64,
    C32,
    C64,
    F16,
    Bf16,
    U8,
    I8,
    I32,
    Block(Format),
}

use Element::{Bf16, Block, C32, C64, F16, F32, F64, I8, I32, U8};

/// One of GGUF's block formats.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub(crate) name: &'static str,
    pub ggml_type: u32,
    block_len: usize,
    block_bytes: usize,
}

const fn format(name: &'static str, ggml_type: u32, block_len: usize, block_bytes: usize) -> Format {
    Format { name, ggml_type, block_len, block_bytes }
}

pub const FORMATS: [Format; 13] = [
    format("q4_0", 2, 32, 18),
    format("q4_1", 3, 32, 20),
    format("q5_0", 6, 32, 22),
    format("q5_1", 7, 32, 24),
    format("q8_0", 8, 32, 34),
    format("q2_k", 10, 256, 84),
    format("q3_k", 11, 256, 110),
    format("q4_k", 12, 256, 144),
    format("q5_k", 13, 256, 176),
    format("q6_k", 14, 256, 210),
    format("iq4_nl", 20, 32, 18),
    format("iq4_xs", 23, 256, 136),
    format("mxfp4", 39, 32, 17),
];

pub fn blocks_named(names: &[&str]) -> impl Iterator<Item = Element> {
    FORMATS.into_iter().filter(|format| names.contains(&format.name)).map(Block)
}

/// The types of X and of W.
pub type Types = (Element, Element);

/// Each product's name and types.
pub fn products() -> impl Iterator<Item = (&'static str, Types)> {
    let plain = [
        ("f32", (F32, F32)),
        ("f64", (F64, F64)),
        ("c32", (C32, C32)),
        ("c64", (C64, C64)),
        ("f32u8", (F32, U8)),
        ("f32i8", (F32, I8)),
        ("u8u8", (U8, U8)),
        ("u8i8", (U8, I8)),
        ("i8u8", (I8, U8)),
        ("i8i8", (I8, I8)),
        ("f16", (F32, F16)),
        ("bf16", (F32, Bf16)),
    ];
    plain.into_iter().chain(FORMATS.map(|format| (format.name, (F32, Block(format)))))
}

impl Element {
    pub(crate) fn block_len(self) -> usize {
        if let Block(format) = self { format.block_len } else { 1 }
    }

    pub(crate) fn block_bytes(self) -> usize {
        match self {
            C64 => 16,
            F64 | C32 => 8,
            F32 | I32 => 4,
            F16 | Bf16 => 2,
            U8 | I8 => 1,
            Block(format) => format.block_bytes,
        }
    }

    /// The size of `count` elements, which are whole blocks.
    pub(crate) fn bytes(self, count: usize) -> usize {
        count / self.block_len() * self.block_bytes()
    }

    /// The type of a complex number's parts, or else this one.
    pub(crate) fn real(self) -> Self {
        match self {
            C32 => F32,
            C64 => F64,
            _ => self,
        }
    }

    pub fn is_complex(self) -> bool {
        self.real() != self
    }

    pub(crate) fn is_block(self) -> bool {
        matches!(self, Block(_))
    }

    /// Whether ggml makes and decodes weights of this type for the harness.
    pub(crate) fn is_encoded(self) -> bool {
        matches!(self, F16 | Bf16 | Block(_))
    }

    pub(crate) fn ggml_type(self) -> Option<u32> {
        match self {
            F32 => Some(0),
            F16 => Some(1),
            Bf16 => Some(30),
            Block(format) => Some(format.ggml_type),
            I32 => Some(26),
            F64 | C32 | C64 | U8 | I8 => None,
        }
    }

    /// Floats are uniform in ±1, and integers over their full range.
    pub(crate) fn randomize(self, bytes: &mut [u8], rng: &mut Rng) {
        match self {
            F32 | C32 => bytemuck::cast_slice_mut(bytes).fill_with(|| rng.f32() * 2.0 - 1.0),
            F64 | C64 => bytemuck::cast_slice_mut(bytes).fill_with(|| rng.f64() * 2.0 - 1.0),
            _ => rng.fill(bytes),
        }
    }

    /// A complex number's parts have an index each.
    pub(crate) fn decode(self, bytes: &[u8], index: usize) -> f64 {
        match self {
            F32 | C32 => bytemuck::cast_slice::<_, f32>(bytes)[index].into(),
            F64 | C64 => bytemuck::cast_slice(bytes)[index],
            U8 => bytes[index].into(),
            I8 => bytes[index].cast_signed().into(),
            I32 => bytemuck::cast_slice::<_, i32>(bytes)[index].into(),
            F16 | Bf16 | Block(_) => unreachable!("a problem keeps the decoded values of these"),
        }
    }
}
