//! Reads the same field from several rows of blocks, a row into each lane.

use core::marker::PhantomData;

use super::decode::{Decode, Rows, Sink};
use crate::simd::{Floats, Ints, MAX_LANES, Vector, opaque};
use crate::support::CACHE_LINE;

/// Where some rows of blocks lie.
///
/// A kernel's caller promises that `blocks` blocks are readable in each of the `rows` rows, of which there is
/// at least one.
#[derive(Clone, Copy)]
pub struct Weights {
    pub start: *const u8,
    pub stride: isize,
    pub rows: usize,
    pub blocks: usize,
    /// From a vector's first row to the memory to prefetch, straight through, while its blocks are read.
    pub ahead: isize,
}

/// Walks along a vector's worth of rows. The contract is that of [`Weights`].
pub trait Reader: Sized + 'static {
    type Floats: Floats;
    type Format: Decode;
    /// Whether the codes come as [`load_sections`](Ints::load_sections) leaves them, and not a row in each lane.
    const CODES_IN_SECTIONS: bool = false;

    /// At the first block of the rows from `first` on, which is a multiple of the lanes if they are packed.
    unsafe fn new(weights: &Weights, first: usize) -> Self;
    unsafe fn decode_next(&mut self, sink: &mut impl Sink<Self::Floats>);
}

/// Rows as the file has them, transposed in registers. `LATE` leaves the codes for the sink to transpose, where
/// the format allows: there is less to shuffle once they have been multiplied and added.
pub struct Borrowed<V, F, const LATE: bool> {
    rows: [*const u8; MAX_LANES],
    offset: usize,
    ahead: *const u8,
    types: PhantomData<(V, F)>,
}

impl<V: Floats, F: Decode, const LATE: bool> Borrowed<V, F, LATE> {
    /// Prefetching all of a long block at once would stall, so its codes prefetch their own share.
    const IS_LONG: bool = F::BYTES > CACHE_LINE;

    /// Prefetches as much as these bytes of every row's block.
    #[inline(always)]
    unsafe fn prefetch(&self, offset: usize, bytes: usize) {
        for line in 0..(V::LANES * bytes).div_ceil(CACHE_LINE) {
            V::prefetch_far(self.ahead, (offset * V::LANES + line * CACHE_LINE) as isize);
        }
    }

    #[inline(always)]
    unsafe fn prefetch_share(&self, offset: usize) {
        if Self::IS_LONG {
            self.prefetch(offset, 16);
        }
    }

    /// A field that no word boundary cuts. Neighbours are taken from the same 16 bytes, to share their loads.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn within_word(&self, offset: usize, bytes: usize) -> V::Ints {
        let (aligned, last, end) = (offset / 16 * 16, F::BYTES - 16, offset + bytes);
        let start = if aligned <= last { aligned } else { last - last.wrapping_sub(end) % 4 };
        let word = V::Ints::gather_words(&self.rows, self.offset + start)[(offset - start) / 4]
            .shift_right((offset - start) as u32 % 4 * 8);
        word.and(Vector::splat((u32::MAX >> (32 - 8 * bytes)) as i32))
    }
}

impl<V: Floats, F: Decode, const LATE: bool> Reader for Borrowed<V, F, LATE> {
    type Floats = V;
    type Format = F;
    const CODES_IN_SECTIONS: bool = LATE && F::BYTEWISE;

    /// Lanes beyond the last row repeat it.
    #[inline(always)]
    unsafe fn new(weights: &Weights, first: usize) -> Self {
        let mut rows = [weights.start; MAX_LANES];
        for lane in 0..V::LANES {
            rows[lane] = weights.start.offset((first + lane).min(weights.rows - 1) as isize * weights.stride);
        }
        Self { rows, offset: 0, ahead: rows[0].wrapping_offset(weights.ahead), types: PhantomData }
    }

    #[inline(always)]
    unsafe fn decode_next(&mut self, sink: &mut impl Sink<V>) {
        F::decode(&*self, sink);
        if Self::IS_LONG {
            self.prefetch(0, 16);
            self.prefetch(F::BYTES - 16, 16);
        } else {
            self.prefetch(0, F::BYTES);
        }
        self.ahead = self.ahead.wrapping_add(V::LANES * F::BYTES);
        // Hidden, or LLVM moves every row's pointer on.
        self.offset = opaque(self.offset + F::BYTES);
    }
}

impl<V: Floats, F: Decode, const LATE: bool> Rows for &Borrowed<V, F, LATE> {
    type Ints = V::Ints;
    type Floats = V;

    #[inline(always)]
    unsafe fn words(self, offset: usize) -> [V::Ints; 4] {
        self.prefetch_share(offset);
        Ints::gather_words(&self.rows, self.offset + offset)
    }

    #[inline(always)]
    unsafe fn codes(self, offset: usize) -> [V::Ints; 4] {
        if !Borrowed::<V, F, LATE>::CODES_IN_SECTIONS {
            return self.words(offset);
        }
        self.prefetch_share(offset);
        Ints::load_sections(&self.rows, self.offset + offset)
    }

    #[inline(always)]
    unsafe fn lone_half(self, offset: usize) -> V {
        let mut halves = [0; MAX_LANES];
        for lane in 0..V::LANES {
            halves[lane] = u16::from_le_bytes(*self.rows[lane].add(self.offset + offset).cast());
        }
        V::load_halves(halves.as_ptr().cast())
    }

    #[inline(always)]
    unsafe fn field(self, offset: usize, bytes: usize) -> V::Ints {
        if offset % 4 + bytes > 4 {
            self.within_word(offset, 2).or(self.within_word(offset + 2, 2).shift_left(16))
        } else {
            self.within_word(offset, bytes)
        }
    }
}
