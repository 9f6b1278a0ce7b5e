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
pub mod panel;
pub mod rows;
mod sums;
pub mod table;
pub mod tile;

pub use coding::Coding;
pub use rows::Rows;

use super::vector::{Floats, Vector};
use super::{Isa, Vectors};

pub type FloatsOf<I> = <<I as Isa>::Base as Vectors>::F32;
pub type IntsOf<I> = <FloatsOf<I> as Floats>::Ints;

/// A format's vector decoder.
pub trait Decode: 'static {
    type Coding: Coding;
    /// The size of a block. At least 16.
    const BYTES: usize;
    /// The code that stands for 0, where the coding is centred.
    const CENTRE: i32 = 0;

    /// Gives the sink one block of each row: its codes and sub-minimums in any order, and then its scale.
    ///
    /// # Safety
    /// As for [`Rows`].
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>);
}

/// Takes a decoded block, with a row in each lane. The contract is that of [`Vector`].
pub trait Sink<F: Floats> {
    /// Codes, a byte each and in order, and the integer that scales them.
    unsafe fn sub_block<const STEPS: usize>(&mut self, sub: usize, codes: [F::Ints; STEPS], sub_scale: F::Ints);
    /// The integers that scale the minimum in sub-blocks `2 * pair` and `2 * pair + 1`, a word each.
    unsafe fn sub_mins(&mut self, pair: usize, mins: F::Ints);
    unsafe fn scale_and_min(&mut self, scale: F, min: F);

    inline_fns! {
        /// The codes of a block that has no sub-blocks.
        unsafe fn codes(&mut self, codes: [F::Ints; 8]) { self.sub_block(0, codes, Vector::splat(1)) }
        unsafe fn scale(&mut self, scale: F) { self.scale_and_min(scale, F::zero()) }
    }
}

/// A tier's product of codes and signed bytes. The contract is that of [`Vector`].
pub trait CodeDot: Isa {
    /// Whether the partial sums are two words to a lane, which wrap, and not the whole lane.
    const SUMS_IN_WORDS: bool = false;

    /// Whether it takes codes that are signed bytes as they are. If not, it gets them with 128 added.
    const TAKES_SIGNED: bool = Self::SUMS_IN_WORDS;

    /// Adds to each lane its four products. In words, the first two go to the low word, and codes are below 128.
    unsafe fn add_products(sums: IntsOf<Self>, codes: IntsOf<Self>, activations: IntsOf<Self>) -> IntsOf<Self>;

    /// The products of signed codes, in the form of the partial sums. No activation is −128.
    #[inline(always)]
    unsafe fn signed_products(codes: IntsOf<Self>, activations: IntsOf<Self>) -> IntsOf<Self> {
        Self::add_products(Vector::zero(), codes, activations)
    }
}
