//! What a format's vector decoder reads, and what it feeds.

use core::ops::Range;

use super::coding::Coding;
use crate::simd::{CodeDot, Floats, Ints};

pub const MAX_BLOCK_BYTES: usize = 256;

/// One block in each of a vector's worth of rows. Fields are little-endian, and `offset`s are in bytes.
///
/// The contract is that of `Vector`: the blocks are readable, and a field lies within its block.
pub trait Rows: Copy {
    type Ints: Ints;
    type Floats: Floats<Ints = Self::Ints>;

    /// Sixteen bytes, as four words.
    unsafe fn words(self, offset: usize) -> [Self::Ints; 4];
    /// An unsigned integer of 1, 2 or 4 bytes. `offset` is a constant.
    unsafe fn field(self, offset: usize, bytes: usize) -> Self::Ints;

    inline_fns! {
        /// Sixteen bytes of codes, for a decoder that is [`BYTEWISE`](Decode::BYTEWISE).
        unsafe fn codes(self, offset: usize) -> [Self::Ints; 4] { self.words(offset) }
        /// An f16 next to other fields that are read.
        unsafe fn half(self, offset: usize) -> Self::Floats { Floats::from_halves(self.field(offset, 2)) }
        /// An f16 with none next to it.
        unsafe fn lone_half(self, offset: usize) -> Self::Floats { self.half(offset) }
    }
}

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
    /// The size of a block: 16 to [`MAX_BLOCK_BYTES`].
    const BYTES: usize;
    /// Where a block has its float scale, and any float minimum. The rest are its codes.
    const SCALES: Range<usize> = 0..2;
    /// The code that stands for 0, where the coding is centred.
    const CENTRE: i32 = 0;
    /// The decoder's scales are this much too small, so that no block's sum overflows under them. The activations'
    /// scales make up for it.
    const HEADROOM: f32 = 1.0;
    /// Whether the decoder reads its codes with [`Rows::codes`], and treats all of their bytes alike.
    const BYTEWISE: bool = false;
    /// Whether the decoder takes so long that a matvec needs no second copy of it for blocks without outliers.
    const IS_SLOW: bool = false;

    /// Gives the sink one block of each row: its codes and sub-minimums in any order, and then its scale.
    ///
    /// # Safety
    /// As for [`Rows`].
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>);
}

/// Takes a decoded block, with a row in each lane. The contract is that of `Vector`.
pub trait Sink<F: Floats> {
    /// Codes, a byte each and in order, and what scales them: a signed word in both words of its lane, or an `f32`'s bits.
    unsafe fn sub_block<const STEPS: usize>(&mut self, sub: usize, codes: [F::Ints; STEPS], sub_scale: F::Ints);
    /// The integers that scale the minimum in sub-blocks `2 * pair` and `2 * pair + 1`, a word each.
    unsafe fn sub_mins(&mut self, pair: usize, mins: F::Ints);
    /// What is added to the codes of a sub-block with a float scale. It comes just before them.
    unsafe fn offset(&mut self, sub: usize, offset: F);
    unsafe fn scale_and_min(&mut self, scale: F, min: F);

    inline_fns! {
        /// The codes of a block of 32.
        unsafe fn codes(&mut self, codes: [F::Ints; 8]) { self.unscaled(0, codes) }
        /// Those of a sub-block that has no scale.
        unsafe fn unscaled(&mut self, sub: usize, codes: [F::Ints; 8]) { self.sub_block(sub, codes, Ints::splat_words(1)) }
        unsafe fn scale(&mut self, scale: F) { self.scale_and_min(scale, F::zero()) }
    }
}
