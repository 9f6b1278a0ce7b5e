//! How each element type gets from memory into registers.

use core::marker::PhantomData;

use crate::simd::{Floats, Ints, Vector};

pub type LaneOf<S> = <<S as Source>::Vector as Vector>::Lane;

/// Loads of one stored type. The contract is that of [`Vector`].
pub trait Source: 'static {
    type Vector: Vector;
    /// The size of a stored element.
    const BYTES: usize;
    /// Elements that go into one lane.
    const GROUP: usize = 1;

    /// Whether the elements are lanes already, whose partial loads are short enough to write out many times.
    const NATIVE: bool = Self::BYTES == size_of::<LaneOf<Self>>();

    /// Whether the kernels add each column's shift to what they have loaded.
    const SHIFTED: bool = false;

    /// Reads `LANES * GROUP` consecutive elements.
    unsafe fn load(from: *const u8) -> Self::Vector;
    /// Reads from one to that many, as if zeros followed.
    unsafe fn load_part(from: *const u8, elements: usize) -> Self::Vector;

    inline_fns! {
        /// Reads `1..=LANES` consecutive elements from each of `1..=GROUP` rows, a column into each lane.
        unsafe fn load_across(from: *const u8, _stride: isize, _rows: usize, lanes: usize) -> Self::Vector {
            Self::load_part(from, lanes)
        }
        /// The last step before a vector with one column in each lane is stored in a panel.
        unsafe fn panel_order(vector: Self::Vector) -> Self::Vector { vector }
    }
}

/// The `load_part` of a source whose elements are narrower than its lanes.
#[inline(always)]
pub unsafe fn load_padded<S: Source, V: Ints>(from: *const u8, elements: usize) -> S::Vector {
    let padded = V::load_bytes(from, elements * S::BYTES);
    S::load((&raw const padded).cast())
}

/// Lanes stored as the multiplier takes them: floats of the sum type, and everything packed.
pub struct Native<V>(PhantomData<V>);

impl<V: Vector> Source for Native<V> {
    type Vector = V;
    const BYTES: usize = size_of::<V::Lane>();
    inline_fns! {
        unsafe fn load(from: *const u8) -> V { V::load(from) }
        unsafe fn load_part(from: *const u8, elements: usize) -> V { V::load_part(from, elements) }
    }
}

/// A narrow type that converts to `f32` exactly.
pub trait Widen: 'static {
    /// Reads `V::LANES` elements. The contract is that of [`Vector`].
    unsafe fn widen<V: Floats>(from: *const u8) -> V;
}

#[cfg(feature = "half")]
impl Widen for half::f16 {
    inline_fns! {
        unsafe fn widen<V: Floats>(from: *const u8) -> V { V::load_halves(from) }
    }
}

#[cfg(feature = "half")]
impl Widen for half::bf16 {
    inline_fns! {
        unsafe fn widen<V: Floats>(from: *const u8) -> V { V::from_bits(V::Ints::words_to_lanes(from).shift_left(16)) }
    }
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

/// Elements of type `T`, widened to `f32`.
pub struct Widened<V, T, const SHIFTED: bool = false>(PhantomData<(V, T)>);

impl<V: Floats, T: Widen, const SHIFTED: bool> Source for Widened<V, T, SHIFTED> {
    type Vector = V;
    const SHIFTED: bool = SHIFTED;
    const BYTES: usize = size_of::<T>();
    inline_fns! {
        unsafe fn load(from: *const u8) -> V { T::widen(from) }
        unsafe fn load_part(from: *const u8, elements: usize) -> V { load_padded::<Self, V::Ints>(from, elements) }
    }
}

/// Bytes widened to words, two to a lane.
pub struct WordPairs<V, const SIGNED: bool>(PhantomData<V>);

impl<V: Ints, const SIGNED: bool> Source for WordPairs<V, SIGNED> {
    type Vector = V;
    const BYTES: usize = 1;
    const GROUP: usize = 2;
    inline_fns! {
        unsafe fn load(from: *const u8) -> V { V::bytes_to_words::<SIGNED>(from) }
        unsafe fn load_part(from: *const u8, elements: usize) -> V { load_padded::<Self, V>(from, elements) }
        unsafe fn load_across(from: *const u8, stride: isize, rows: usize, lanes: usize) -> V {
            interleave_rows::<V, SIGNED>(from, stride, rows, lanes, 16)
        }
        unsafe fn panel_order(vector: V) -> V { vector.word_panel_order() }
    }
}

/// Bytes, four to a lane. `FLIP` turns their top bits over, which trades signed for unsigned.
pub struct ByteQuads<V, const FLIP: bool>(PhantomData<V>);

impl<V: Ints, const FLIP: bool> ByteQuads<V, FLIP> {
    #[inline(always)]
    unsafe fn flip(bytes: V) -> V {
        if FLIP { bytes.xor(V::splat_bytes(0x80)) } else { bytes }
    }
}

impl<V: Ints, const FLIP: bool> Source for ByteQuads<V, FLIP> {
    type Vector = V;
    const BYTES: usize = 1;
    const GROUP: usize = 4;
    inline_fns! {
        unsafe fn load(from: *const u8) -> V { Self::flip(V::load(from)) }
        unsafe fn load_part(from: *const u8, elements: usize) -> V { load_padded::<Self, V>(from, elements) }
        unsafe fn load_across(from: *const u8, stride: isize, rows: usize, lanes: usize) -> V {
            Self::flip(interleave_rows::<V, false>(from, stride, rows, lanes, 8))
        }
    }
}

/// Puts each row's bytes into the next `bits` of the lanes.
#[inline(always)]
unsafe fn interleave_rows<V: Ints, const SIGNED: bool>(
    from: *const u8,
    stride: isize,
    rows: usize,
    lanes: usize,
    bits: u32,
) -> V {
    let mut groups = V::zero();
    for row in 0..rows {
        let padded = V::load_bytes(from.offset(row as isize * stride), lanes);
        let values = V::bytes_to_lanes::<SIGNED>((&raw const padded).cast());
        groups = groups.or(values.and(V::splat((1 << bits) - 1)).shift_left(row as u32 * bits));
    }
    groups
}
