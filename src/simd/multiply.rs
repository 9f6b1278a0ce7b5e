//! The multiply-accumulate steps that the kernels are generic over.
//!
//! An integer instruction multiplies a *group* of two words or four bytes in each lane and adds the products.
//! Taking a group as one element makes an int8 product the same loop as a float one, over a shorter depth.

use core::marker::PhantomData;

use super::vector::{Ints, Vector};

/// What an instruction takes in each lane: a group of elements that follow each other along the depth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneGroup {
    Float,
    TwoWords,
    FourBytes,
}

impl LaneGroup {
    #[inline]
    pub const fn elements(self) -> usize {
        1 << self as usize
    }
}

/// One multiply-accumulate instruction. The contract is that of [`Vector`].
pub trait Multiply: 'static {
    type Vector: Vector;
    const GROUP: LaneGroup;
    unsafe fn accumulate(sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector;

    inline_fns! {
        /// Reads one group of the left operand, for multiplying by a vector of a panel.
        unsafe fn spread(from: *const u8) -> Self::Vector { Self::Vector::broadcast(from) }
        /// For a `left` that has been [`spread`](Self::spread).
        unsafe fn accumulate_spread(sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
            Self::accumulate(sums, left, right)
        }
    }
}

/// A [`Multiply`] that is exact on 8-bit operands. The left operand keeps its own signedness.
pub trait ByteMultiply: Multiply<Vector: Ints> {
    /// Whether it takes the right operand's elements as signed.
    const RIGHT_SIGNED: bool;
}

/// Floats, lane by lane.
pub struct Lanewise<V>(PhantomData<V>);

impl<V: Vector> Multiply for Lanewise<V> {
    type Vector = V;
    const GROUP: LaneGroup = LaneGroup::Float;
    inline_fns! {
        unsafe fn accumulate(sums: V, left: V, right: V) -> V { right.mul_add(left, sums) }
    }
}

/// Bytes widened to words, for tiers whose byte multiply would saturate.
pub struct Words<V>(PhantomData<V>);

impl<V: Ints> Multiply for Words<V> {
    type Vector = V;
    const GROUP: LaneGroup = LaneGroup::TwoWords;
    inline_fns! {
        unsafe fn accumulate(sums: V, left: V, right: V) -> V { sums.add_word_products(left, right) }
        unsafe fn spread(from: *const u8) -> V { V::spread_words(from) }
    }
}

impl<V: Ints> ByteMultiply for Words<V> {
    const RIGHT_SIGNED: bool = true;
}
