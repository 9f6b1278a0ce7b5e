//! Products of block-quantized weights and activations quantized to bytes.
//!
//! A vector holds one *row* of weights in each lane, so a format's decoder is plain bit arithmetic on 32-bit
//! words, the same on every tier, and no sum ever crosses lanes. A decoder feeds a [`Sink`]: one that multiplies
//! at once for a single token, or one that fills a panel for many.
//!
//! A block's integer sums are exact, and [`sums`] takes the float steps after them in one fixed order. So an
//! output has the same bits at every batch size, and on every tier with FMA.

pub mod activations;
pub mod coding;
pub mod interleaved;
pub mod matvec;
pub mod outliers;
pub mod panel;
pub mod rows;
mod sums;
pub mod table;
pub mod tile;

pub use coding::Coding;
pub use rows::Rows;

use super::vector::{Floats, Ints};
use super::{Isa, Vectors};

pub type FloatsOf<I> = <<I as Isa>::Base as Vectors>::F32;
pub type IntsOf<I> = <FloatsOf<I> as Floats>::Ints;

/// What a multiplier needs done to a decoder's output.
#[derive(Clone, Copy)]
pub struct Adjustment {
    /// The bits to turn over in each signed code.
    pub flip: u8,
    /// The signed shift that leaves a sub-scale in both words, or once in the whole lane.
    pub sub_scale_shift: u32,
}

impl Adjustment {
    /// For turning blocks into floats.
    pub const TO_EXPAND: Self = Self { flip: 0x80, sub_scale_shift: 16 };

    pub const fn new<D: CodeDot, C: Coding>() -> Self {
        let flip = if C::SIGNED && !D::TAKES_SIGNED { 0x80 } else { 0 };
        Self { flip, sub_scale_shift: if D::SUMS_IN_WORDS { 0 } else { 16 } }
    }
}

/// A format's vector decoder.
pub trait Decode: 'static {
    type Coding: Coding;
    /// The size of a block. At least 16.
    const BYTES: usize;
    /// The code that stands for 0, where the coding is centred.
    const CENTRE: i32 = 0;
    /// The decoder's scales are this much too small, so that no block's sum overflows under them. The activations'
    /// scales make up for it.
    const HEADROOM: f32 = 1.0;
    /// Whether the decoder reads its codes with [`Rows::codes`], and treats all of their bytes alike.
    const BYTEWISE: bool = false;

    /// Gives the sink one block of each row: its codes and sub-minimums in any order, and then its scale.
    ///
    /// # Safety
    /// As for [`Rows`].
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>);
}

/// Takes a decoded block, with a row in each lane. The contract is that of `Vector`.
pub trait Sink<F: Floats> {
    /// Codes, a byte each and in order, and the signed word that scales them, in both words of its lane.
    unsafe fn sub_block<const STEPS: usize>(&mut self, sub: usize, codes: [F::Ints; STEPS], sub_scale: F::Ints);
    /// The integers that scale the minimum in sub-blocks `2 * pair` and `2 * pair + 1`, a word each.
    unsafe fn sub_mins(&mut self, pair: usize, mins: F::Ints);
    unsafe fn scale_and_min(&mut self, scale: F, min: F);

    inline_fns! {
        /// The codes of a block that has no sub-blocks.
        unsafe fn codes(&mut self, codes: [F::Ints; 8]) { self.sub_block(0, codes, Ints::splat_words(1)) }
        unsafe fn scale(&mut self, scale: F) { self.scale_and_min(scale, F::zero()) }
    }
}

/// A tier's product of codes and signed bytes. The contract is that of `Vector`.
pub trait CodeDot: Isa {
    /// Whether the partial sums are two words to a lane, which wrap, and not the whole lane.
    const SUMS_IN_WORDS: bool = false;

    /// Whether it takes codes that are signed bytes as they are. If not, it gets them with 128 added.
    const TAKES_SIGNED: bool = Self::SUMS_IN_WORDS;

    /// The registers that a step needs for its activations and products.
    const WORKING_REGISTERS: usize = 2;

    /// Adds to each lane its four products. In words, the first two go to the low word, and codes are below 128.
    /// Otherwise every lane has the same activations.
    unsafe fn add_products(sums: IntsOf<Self>, codes: IntsOf<Self>, activations: IntsOf<Self>) -> IntsOf<Self>;
}
