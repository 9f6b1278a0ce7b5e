//! Packed blocks: each field of a vector's worth of rows side by side, so that a plain load puts a row in each lane.

use core::cell::Cell;
use core::marker::PhantomData;

use super::decode::{Decode, MAX_BLOCK_BYTES, Rows, Sink};
use super::rows::{Reader, Weights};
use crate::simd::{Floats, Ints, Vector};
use crate::support::CACHE_LINE;
use crate::tier::portable::lanes::Portable;

/// A field at `offset` in a block starts at `offset * LANES`, in the machine's byte order.
pub struct Interleaved<V, F>(*const u8, PhantomData<(V, F)>);

impl<V: Floats, F: Decode> Interleaved<V, F> {
    /// One stream is all there is, so it is fetched well ahead.
    const AHEAD: usize = 8192;

    #[inline(always)]
    unsafe fn at(&self, offset: usize, bytes: usize) -> *const u8 {
        let field = self.0.add(offset * V::LANES);
        for line in 0..(bytes * V::LANES).div_ceil(CACHE_LINE) {
            V::prefetch(field, (Self::AHEAD + line * CACHE_LINE) as isize);
        }
        field
    }
}

impl<V: Floats, F: Decode> Reader for Interleaved<V, F> {
    type Floats = V;
    type Format = F;

    inline_fns! {
        unsafe fn new(weights: &Weights, first: usize) -> Self {
            Self(weights.start.offset(first as isize * weights.stride), PhantomData)
        }
        unsafe fn decode_next(&mut self, sink: &mut impl Sink<V>) {
            F::decode(&*self, sink);
            self.0 = self.0.add(V::LANES * F::BYTES);
        }
    }
}

impl<V: Floats, F: Decode> Rows for &Interleaved<V, F> {
    type Ints = V::Ints;
    type Floats = V;

    inline_fns! {
        unsafe fn words(self, offset: usize) -> [V::Ints; 4] {
            self.at(offset, 16).cast::<[V::Ints; 4]>().read_unaligned()
        }
        unsafe fn half(self, offset: usize) -> V { V::load_halves(self.at(offset, 2)) }
        unsafe fn field(self, offset: usize, bytes: usize) -> V::Ints {
            match bytes {
                4 => Vector::load(self.at(offset, 4)),
                2 => Ints::words_to_lanes(self.at(offset, 2)),
                _ => Ints::bytes_to_lanes::<false>(self.at(offset, 1)),
            }
        }
    }
}

/// The width of the field that starts at each offset of a block, or 0.
pub type FieldWidths = [u8; MAX_BLOCK_BYTES];

/// Finds a format's fields by watching its decoder read, so that no format has to list them.
pub fn field_widths<F: Decode>() -> FieldWidths {
    const { assert!(16 <= F::BYTES && F::BYTES <= MAX_BLOCK_BYTES, "a block has 16 to 256 bytes") };
    let watcher = Watcher::<Portable<f32, 1>>([const { Cell::new(0) }; MAX_BLOCK_BYTES], PhantomData);
    // SAFETY: the watcher touches no memory but its own, and portable vectors need no features.
    unsafe { F::decode(&watcher, &mut Ignore) };
    watcher.0.map(Cell::into_inner)
}

struct Watcher<V>([Cell<u8>; MAX_BLOCK_BYTES], PhantomData<V>);

impl<V: Floats> Rows for &Watcher<V> {
    type Ints = V::Ints;
    type Floats = V;

    #[inline(never)]
    unsafe fn words(self, offset: usize) -> [V::Ints; 4] {
        [0, 4, 8, 12].map(|word| self.field(offset + word, 4))
    }

    #[inline(never)]
    unsafe fn field(self, offset: usize, bytes: usize) -> V::Ints {
        self.0[offset].set(bytes as u8);
        Vector::zero()
    }
}

struct Ignore;

impl<V: Floats> Sink<V> for Ignore {
    unsafe fn sub_block<const STEPS: usize>(&mut self, _: usize, _: [V::Ints; STEPS], _: V::Ints) {}
    unsafe fn sub_mins(&mut self, _: usize, _: V::Ints) {}
    unsafe fn offset(&mut self, _: usize, _: V) {}
    unsafe fn scale_and_min(&mut self, _: V, _: V) {}
}
