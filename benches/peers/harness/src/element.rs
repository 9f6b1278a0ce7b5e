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
    /// The codes alone: a problem keeps the scales and zero points apart.
    Grouped(Grouping),
    /// Likewise, with a scale for each tile.
    Float8(Fp8),
}

use Element::{Bf16, Block, C32, C64, F16, F32, F64, Float8, Grouped, I8, I32, U8};

/// Integer weights, with a scale and a zero point for each group along k.
#[derive(Clone, Copy, PartialEq)]
pub struct Grouping {
    pub bits: usize,
    pub group_len: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fp8 {
    E4M3,
    E5M2,
}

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

pub const FORMATS: [Format; 25] = [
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
    format("iq1_s", 19, 256, 50),
    format("iq1_m", 29, 256, 56),
    format("iq2_xxs", 16, 256, 66),
    format("iq2_xs", 17, 256, 74),
    format("iq2_s", 22, 256, 82),
    format("iq3_xxs", 18, 256, 98),
    format("iq3_s", 21, 256, 110),
    format("tq1_0", 34, 256, 54),
    format("tq2_0", 35, 256, 66),
    format("nvfp4", 40, 64, 36),
    format("q1_0", 41, 128, 18),
    format("q2_0", 42, 64, 18),
];

pub const GROUPED: [(&str, Element); 3] = [
    ("int4g32", Grouped(Grouping { bits: 4, group_len: 32 })),
    ("int4g128", Grouped(Grouping { bits: 4, group_len: 128 })),
    ("int8g128", Grouped(Grouping { bits: 8, group_len: 128 })),
];

pub const FP8: [(&str, Element); 2] = [("e4m3", Float8(Fp8::E4M3)), ("e5m2", Float8(Fp8::E5M2))];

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
    let weights = FORMATS.map(|format| (format.name, Block(format))).into_iter().chain(GROUPED).chain(FP8);
    plain.into_iter().chain(weights.map(|(name, weights)| (name, (F32, weights))))
}

impl Element {
    pub(crate) fn block_len(self) -> usize {
        match self {
            Block(format) => format.block_len,
            Grouped(grouping) => grouping.group_len,
            _ => 1,
        }
    }

    pub(crate) fn block_bytes(self) -> usize {
        match self {
            C64 => 16,
            F64 | C32 => 8,
            F32 | I32 => 4,
            F16 | Bf16 => 2,
            U8 | I8 | Float8(_) => 1,
            Grouped(Grouping { bits, group_len }) => group_len * bits / 8,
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

    /// Whether runs of small integers along k share a scale.
    pub(crate) fn is_block(self) -> bool {
        matches!(self, Block(_) | Grouped(_))
    }

    /// Whether the weights are points of a grid, which an encoder has to search.
    pub(crate) fn is_grid(self) -> bool {
        self.is_in_family(&["iq1", "iq2", "iq3"])
    }

    /// Whether this is a block format whose name starts with one of these.
    pub(crate) fn is_in_family(self, prefixes: &[&str]) -> bool {
        matches!(self, Block(format) if prefixes.iter().any(|prefix| format.name.starts_with(prefix)))
    }

    pub(crate) fn has_scales_apart(self) -> bool {
        matches!(self, Grouped(_) | Float8(_))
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
            F64 | C32 | C64 | U8 | I8 | Grouped(_) | Float8(_) => None,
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
            F16 | Bf16 | Block(_) | Grouped(_) | Float8(_) => {
                unreachable!("a problem keeps the decoded values of these")
            }
        }
    }
}
