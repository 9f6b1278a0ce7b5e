//! All that a format's file needs. The fields that several share are read from one block, or with a row in each lane.

pub use core::ops::Range;

pub use super::weight::{ScalarDecode, Weight};
pub use crate::kernel::quantized::{Decode, Rows, Sink, coding};
use crate::simd::ZERO_BYTE;
pub use crate::simd::{Floats, Ints, Vector};
use crate::tier::portable::halves::half_to_f32;

/// An array of `$count` values, without the closure that could lose a tier's target features.
macro_rules! each {
    ($count:literal, |$index:ident| $value:expr) => {{
        let mut vectors = [crate::simd::Vector::zero(); $count];
        for $index in 0..$count {
            vectors[$index] = $value;
        }
        vectors
    }};
}

/// Eight steps of codes, from four pairs of them.
macro_rules! each_pair {
    (|$index:ident| $pair:expr) => {{
        let mut steps = [crate::simd::Vector::zero(); 8];
        unrolled!(for $index in 0..4 => { [steps[2 * $index], steps[2 * $index + 1]] = $pair });
        steps
    }};
}

/// A loop that stays one copy of its long body.
macro_rules! rolled {
    (for $index:ident in 0..$count:literal => $body:block) => {{
        let mut next = 0;
        while next < $count {
            let $index = next % $count;
            $body
            next = crate::simd::opaque(next + 1);
        }
    }};
}

/// The `u16` at `offset`.
#[inline]
pub fn word(block: &[u8], offset: usize) -> usize {
    u16::from_le_bytes([block[offset], block[offset + 1]]).into()
}

/// The f16 at `offset`.
#[inline]
pub fn half(block: &[u8], offset: usize) -> f32 {
    half_to_f32(word(block, offset) as u32)
}

/// `bits` bits of a byte, from bit `first` up.
#[inline]
pub fn field(byte: u8, first: usize, bits: u32) -> i32 {
    i32::from(byte >> first) & ((1 << bits) - 1)
}

/// Code `index` of 32 in 16 bytes: first the low nibbles, then the high ones.
#[inline]
pub fn nibble(bytes: &[u8], index: usize) -> i32 {
    field(bytes[index % 16], index / 16 * 4, 4)
}

/// The same with a fifth bit, from the four bytes before the nibbles.
#[inline]
pub fn five_bits(bytes: &[u8], index: usize) -> i32 {
    nibble(&bytes[4..], index) | field(bytes[index / 8], index % 8, 1) << 4
}

/// `COUNT` words from `offset` on, which are a multiple of four.
#[inline(always)]
pub unsafe fn all_words<R: Rows, const COUNT: usize>(rows: R, offset: usize) -> [R::Ints; COUNT] {
    let mut all = [R::Ints::zero(); COUNT];
    for four in 0..COUNT / 4 {
        all.as_mut_ptr().add(4 * four).cast::<[R::Ints; 4]>().write(rows.words(offset + 16 * four));
    }
    all
}

/// `bits` bits of each lane, from bit `first` up.
#[inline(always)]
pub unsafe fn lane_field<V: Ints>(lanes: V, first: usize, bits: u32) -> V {
    lanes.shift_right(first as u32).and(V::splat((1 << bits) - 1))
}

/// In each byte of a lane, bit 4 to 7 in turn of that lane's byte `index`: `value` if it is set, and else 0.
#[inline(always)]
pub unsafe fn high_bits<V: Ints>(lanes: V, index: usize, value: u8) -> V {
    lanes.pick_bytes([index as u8; 4]).and(V::splat(0x8040_2010_u32 as i32)).min_bytes(V::splat_bytes(value))
}

/// In every byte, moves `bits` bits from bit `from` to bit `to` and clears the rest.
#[inline(always)]
pub unsafe fn fields<V: Ints>(bytes: V, from: usize, bits: u32, to: usize) -> V {
    let moved = if from >= to { bytes.shift_right((from - to) as u32) } else { bytes.shift_left((to - from) as u32) };
    moved.and(V::splat_bytes((((1 << bits) - 1) << to) as u8))
}

/// Of the four pairs of bits in every byte, the even (0) or odd (1) ones, each at the bottom of its nibble.
#[inline(always)]
pub unsafe fn pairs_apart<V: Ints>(bytes: V, odd: usize) -> V {
    bytes.shift_right(2 * odd as u32).and(V::splat_bytes(0x33))
}

/// Byte `index` of a run of words, as both halves of each lane.
#[inline(always)]
pub unsafe fn byte_twice<V: Ints>(words: &[V], index: usize) -> V {
    words[index / 4].pick_bytes([index as u8 % 4, ZERO_BYTE, index as u8 % 4, ZERO_BYTE])
}

/// Bytes `2 * pair` and `2 * pair + 1` of a run of words, as the two halves of each lane.
#[inline(always)]
pub unsafe fn byte_pair<V: Ints>(words: &[V], pair: usize) -> V {
    let first = pair as u8 % 2 * 2;
    words[pair / 2].pick_bytes([first, ZERO_BYTE, first + 1, ZERO_BYTE])
}

/// All 32 codes of [`nibble`].
#[inline(always)]
pub unsafe fn nibbles<V: Ints>(words: [V; 4]) -> [V; 8] {
    each!(8, |step| fields(words[step % 4], step / 4 * 4, 4, 0))
}

/// All 32 codes of [`five_bits`].
#[inline(always)]
pub unsafe fn with_fifth_bits<V: Ints>(words: [V; 4], fifth_bits: V) -> [V; 8] {
    let low = nibbles(words);
    each!(8, |step| {
        // Byte i keeps bit 4 + i of a copy of the four bits that it shares, and any of those is at least 16.
        let copies = fifth_bits.pick_bytes([step as u8 / 2; 4]).shift_left(4 - step as u32 % 2 * 4);
        let own = copies.and(Vector::splat(0x8040_2010_u32 as i32));
        low[step].or(own.min_bytes(V::splat_bytes(16)))
    })
}

/// The entries of a table for all 32 codes of [`nibble`].
#[inline(always)]
pub unsafe fn looked_up<V: Ints>(words: [V; 4], table: &[i8; 16]) -> [V; 8] {
    let indices = nibbles(words);
    each!(8, |step| indices[step].lookup(table))
}
