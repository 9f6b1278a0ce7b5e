//! How each element type gets from memory into a multiplier's registers.

use core::marker::PhantomData;

use super::multiply::{ByteMultiply, Lanewise, Multiply};
use super::vector::{Floats, Ints, Vector};

pub type VectorOf<S> = <<S as Source>::Multiply as Multiply>::Vector;
pub type LaneOf<S> = <VectorOf<S> as Vector>::Lane;

/// Loads of one stored type. The contract is that of [`Vector`].
pub trait Source: 'static {
    type Multiply: Multiply;
    /// The size of a stored element.
    const BYTES: usize;
    /// Elements that go into one lane.
    const GROUP: usize = 1;
    /// What loading adds to each value, by flipping its sign bit.
    const OFFSET: i32 = 0;

    /// Reads `LANES * GROUP` consecutive elements.
    unsafe fn load(from: *const u8) -> VectorOf<Self>;
    /// Reads from one to that many, as if zeros followed.
    unsafe fn load_part(from: *const u8, elements: usize) -> VectorOf<Self>;

    inline_fns! {
        /// Reads `1..=LANES` consecutive elements from each of `1..=GROUP` rows, a column into each lane.
        unsafe fn load_across(from: *const u8, _stride: isize, _rows: usize, lanes: usize) -> VectorOf<Self> {
            Self::load_part(from, lanes)
        }
        /// The last step before a vector is stored in scratch.
        unsafe fn arrange(vector: VectorOf<Self>) -> VectorOf<Self> { vector }
    }
}

/// Lanes stored as the multiplier takes them: floats of the sum type, and everything packed.
pub struct Native<M>(PhantomData<M>);

impl<M: Multiply> Source for Native<M> {
    type Multiply = M;
    const BYTES: usize = size_of::<LaneOf<Self>>();
    inline_fns! {
        unsafe fn load(from: *const u8) -> M::Vector { Vector::load(from) }
        unsafe fn load_part(from: *const u8, elements: usize) -> M::Vector { Vector::load_part(from, elements) }
    }
}

/// A narrow type that converts to `f32` exactly.
pub trait Widen: 'static {
    /// Reads `V::LANES` elements. The contract is that of [`Vector`].
    unsafe fn widen<V: Floats>(from: *const u8) -> V;
}

impl Widen for u8 {
    inline_fns! {
        unsafe fn widen<V: Floats>(from: *const u8) -> V { V::from_ints(V::Ints::bytes_to_lanes::<false>(from)) }
    }
}

impl Widen for i8 {
    inline_fns! {
        unsafe fn widen<V: Floats>(from: *const u8) -> V { V::from_ints(V::Ints::bytes_to_lanes::<true>(from)) }
    }
}

/// Elements of type `T`, widened to `f32` in registers.
pub struct Widened<V, T>(PhantomData<(V, T)>);

impl<V: Floats, T: Widen> Source for Widened<V, T> {
    type Multiply = Lanewise<V>;
    const BYTES: usize = size_of::<T>();
    inline_fns! {
        unsafe fn load(from: *const u8) -> V { T::widen(from) }
        unsafe fn load_part(from: *const u8, elements: usize) -> V {
            let padded = V::Ints::load_bytes(from, elements * Self::BYTES);
            T::widen((&raw const padded).cast())
        }
    }
}

/// Bytes gathered into groups for an integer multiplier, as its left or its right operand.
pub struct Grouped<M, const SIGNED: bool, const RIGHT: bool>(PhantomData<M>);

impl<M: ByteMultiply, const SIGNED: bool, const RIGHT: bool> Grouped<M, SIGNED, RIGHT> {
    #[inline(always)]
    unsafe fn flip(bytes: M::Vector) -> M::Vector {
        if Self::OFFSET == 0 { bytes } else { bytes.xor(Vector::splat(0x8080_8080_u32 as i32)) }
    }
}

impl<M: ByteMultiply, const SIGNED: bool, const RIGHT: bool> Source for Grouped<M, SIGNED, RIGHT> {
    type Multiply = M;
    const BYTES: usize = 1;
    const GROUP: usize = if M::RIGHT_SIGNED.is_some() { 4 } else { 2 };
    const OFFSET: i32 = match (RIGHT, SIGNED, M::RIGHT_SIGNED) {
        (true, false, Some(true)) => -128,
        (true, true, Some(false)) => 128,
        _ => 0,
    };

    #[inline(always)]
    unsafe fn load(from: *const u8) -> M::Vector {
        if Self::GROUP == 2 { Ints::bytes_to_words::<SIGNED>(from) } else { Self::flip(Vector::load(from)) }
    }

    #[inline(always)]
    unsafe fn load_part(from: *const u8, elements: usize) -> M::Vector {
        let padded = M::Vector::load_bytes(from, elements);
        Self::load((&raw const padded).cast())
    }

    #[inline(always)]
    unsafe fn load_across(from: *const u8, stride: isize, rows: usize, lanes: usize) -> M::Vector {
        let bits = 32 / Self::GROUP as u32;
        let mut groups = M::Vector::zero();
        for row in 0..rows {
            let padded = M::Vector::load_bytes(from.offset(row as isize * stride), lanes);
            let bytes = (&raw const padded).cast();
            let values = if Self::GROUP == 2 && SIGNED {
                M::Vector::bytes_to_lanes::<true>(bytes).and(Vector::splat(0xffff))
            } else {
                M::Vector::bytes_to_lanes::<false>(bytes)
            };
            groups = groups.or(values.shift_left(row as u32 * bits));
        }
        Self::flip(groups)
    }

    #[inline(always)]
    unsafe fn arrange(vector: M::Vector) -> M::Vector {
        if RIGHT { M::panel_order(vector) } else { vector }
    }
}
