//! GGUF's block formats: one file for each, with its layout, a scalar decoder and a vector decoder.

// The vector decoders are unsafe steps under the contract in `simd::vector`.
#![allow(unsafe_op_in_unsafe_fn)]
#![allow(clippy::needless_range_loop, reason = "indexed loops with constant bounds unroll")]
#![allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "these are GGUF's names")]

#[macro_use]
mod bits;
mod grid;
#[macro_use]
pub mod grouped;
mod quantize;
pub mod weight;

use core::fmt;
use core::ops::Range;

use crate::error::{Cause, Detail, Error, list};
use crate::format::weight::{ScalarDecode, Weight};
use crate::kernel::quantized::{Coding, Decode};
use crate::support::Axes;

/// Declares each format's module and variant, and `for_each_format!`, which makes an array of constants.
macro_rules! registry {
    ($($(#[$doc:meta])* $name:ident = $ggml_type:literal in $module:ident,)*) => {
        $(pub mod $module;)*

        /// A GGUF block format: runs of 32 to 256 small integers that share their scales.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $name,)*
        }

        const ALL: &[(Format, &str, u32)] = &[$((Format::$name, stringify!($name), $ggml_type)),*];

        macro_rules! for_each_format {
            (|$alias:ident| $value:expr) => {
                [$({
                    type $alias = crate::format::$module::$name;
                    $value
                }),*]
            };
        }
    };
}

// A line here enrols a format in the kernel tables, the tests and the benchmarks.
registry! {
    /// 4 bits and a scale, in blocks of 32.
    Q4_0 = 2 in q4_0,
    /// 4 bits, a scale and a minimum, in blocks of 32.
    Q4_1 = 3 in q4_1,
    /// 5 bits and a scale, in blocks of 32.
    Q5_0 = 6 in q5_0,
    /// 5 bits, a scale and a minimum, in blocks of 32.
    Q5_1 = 7 in q5_1,
    /// 8 bits and a scale, in blocks of 32.
    Q8_0 = 8 in q8_0,
    /// 2 bits, with a scale and a minimum for each 16, in blocks of 256.
    Q2_K = 10 in q2_k,
    /// 3 bits, with a scale for each 16, in blocks of 256.
    Q3_K = 11 in q3_k,
    /// 4 bits, with a scale and a minimum for each 32, in blocks of 256.
    Q4_K = 12 in q4_k,
    /// 5 bits, with a scale and a minimum for each 32, in blocks of 256.
    Q5_K = 13 in q5_k,
    /// 6 bits, with a scale for each 16, in blocks of 256.
    Q6_K = 14 in q6_k,
    /// 4 bits into a table of uneven steps, and a scale, in blocks of 32.
    IQ4_NL = 20 in iq4_nl,
    /// 4 bits into the same table, with a scale for each 32, in blocks of 256.
    IQ4_XS = 23 in iq4_xs,
    /// 4-bit floats and a power of two, in blocks of 32.
    MXFP4 = 39 in mxfp4,
    /// Points of a grid at 1.56 bits a weight, in blocks of 256.
    IQ1_S = 19 in iq1_s,
    /// The same at 1.75 bits.
    IQ1_M = 29 in iq1_m,
    /// The same at 2.06 bits.
    IQ2_XXS = 16 in iq2_xxs,
    /// The same at 2.31 bits.
    IQ2_XS = 17 in iq2_xs,
    /// The same at 2.56 bits.
    IQ2_S = 22 in iq2_s,
    /// The same at 3.06 bits.
    IQ3_XXS = 18 in iq3_xxs,
    /// The same at 3.44 bits.
    IQ3_S = 21 in iq3_s,
    /// Ternary digits, five to a byte, and a scale, in blocks of 256.
    TQ1_0 = 34 in tq1_0,
    /// 2 bits and a scale, in blocks of 256.
    TQ2_0 = 35 in tq2_0,
    /// 4-bit floats, with an 8-bit float for each 16, in blocks of 64.
    NVFP4 = 40 in nvfp4,
    /// A sign and a scale, in blocks of 128.
    Q1_0 = 41 in q1_0,
    /// 2 bits and a scale, in blocks of 64.
    Q2_0 = 42 in q2_0,
}

pub const FORMAT_COUNT: usize = ALL.len();

impl Format {
    /// Every format.
    pub fn all() -> impl Iterator<Item = Format> + Clone {
        ALL.iter().map(|&(format, ..)| format)
    }

    /// The format that a GGUF file's tensor type stands for.
    ///
    /// # Errors
    /// If the type is not one of [`all`](Self::all). Plain types, such as F16, are held by a [`View`](crate::View).
    pub fn from_ggml_type(id: u32) -> Result<Self, Error> {
        let formats = Detail(|_, f| list(f, &mut Self::all().map(Self::name)));
        let cause =
            if matches!(id, 0 | 1 | 24..=28 | 30) { Cause::PlainType { id } } else { Cause::GgmlType { id, formats } };
        Self::all().find(|format| format.ggml_type() == id).ok_or_else(|| cause.into())
    }

    /// Its tensor type in a GGUF file.
    pub const fn ggml_type(self) -> u32 {
        ALL[self as usize].2
    }

    /// Its name in GGUF, such as `Q4_K`.
    pub const fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    /// The weights in a block: 32, 64, 128 or 256. Activations are quantized in groups of as many.
    pub const fn block_len(self) -> usize {
        const LENS: [usize; FORMAT_COUNT] = for_each_format!(|F| <<F as Decode>::Coding as Coding>::LEN);
        LENS[self as usize]
    }

    /// The size of a block.
    pub const fn block_bytes(self) -> usize {
        const SIZES: [usize; FORMAT_COUNT] = for_each_format!(|F| F::BYTES);
        SIZES[self as usize]
    }

    /// Where a block has its float scale, and any float minimum.
    pub(crate) fn scales(self) -> Range<usize> {
        const PLACES: [Range<usize>; FORMAT_COUNT] = for_each_format!(|F| F::SCALES);
        PLACES[self as usize].clone()
    }

    /// From one block's codes to the next's.
    #[inline]
    pub(crate) fn code_bytes(self, scales_apart: bool) -> usize {
        self.block_bytes() - if scales_apart { self.scales().len() } else { 0 }
    }

    /// Requires a shape of whole blocks, which at `bytes_each` take exactly `len` bytes. Its size must not overflow.
    pub(crate) fn check_size(self, shape: Axes<usize>, bytes_each: usize, len: usize) -> Result<(), Error> {
        let (format, block_len) = (self.name(), self.block_len());
        if !shape.matrix()[1].is_multiple_of(block_len) {
            return Err(Cause::PartBlock { format, shape, block_len }.into());
        }
        let blocks = shape.iter().fold(1_usize, |count, &size| count.wrapping_mul(size)) / block_len;
        let needed = blocks.saturating_mul(bytes_each);
        if needed == len { Ok(()) } else { Err(Cause::BlockBytes { format, shape, needed, len }.into()) }
    }

    /// The weight at `index` in a whole block.
    pub(crate) fn weight(self, block: &[u8], index: usize) -> Weight {
        let decoders: [fn(&[u8], usize) -> Weight; FORMAT_COUNT] = for_each_format!(|F| F::weight);
        decoders[self as usize](block, index)
    }

    /// Decodes as many whole blocks as both slices have.
    pub(crate) fn dequantize(self, bytes: &[u8], floats: &mut [f32]) {
        type Decoder = fn(&[u8], &mut [f32]);
        let decoders: [Decoder; FORMAT_COUNT] = for_each_format!(|F| F::dequantize);
        decoders[self as usize](bytes, floats);
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
