//! How operands become pairs of bf16, two steps of depth to a lane.

use core::marker::PhantomData;

use crate::kernel::{Source, load_padded};
use crate::simd::{Ints, ToBf16, Vector};

/// Weights, bit for bit.
pub struct Bf16Pairs<V>(PhantomData<V>);

impl<V: Ints> Source for Bf16Pairs<V> {
    type Vector = V;
    const BYTES: usize = 2;
    const GROUP: usize = 2;
    inline_fns! {
        unsafe fn load(from: *const u8) -> V { V::load(from) }
        unsafe fn load_part(from: *const u8, elements: usize) -> V { load_padded::<Self, V>(from, elements) }
        unsafe fn load_across(from: *const u8, stride: isize, rows: usize, lanes: usize) -> V {
            let mut pairs = V::zero();
            for row in 0..rows {
                let padded = V::load_bytes(from.offset(row as isize * stride), 2 * lanes);
                pairs = pairs.or(V::words_to_lanes((&raw const padded).cast()).shift_left(16 * row as u32));
            }
            pairs
        }
    }
}

/// Activations in `f32`, rounded.
pub struct Narrowed<N>(PhantomData<N>);

impl<N: ToBf16> Source for Narrowed<N> {
    type Vector = N::Floats;
    const BYTES: usize = 4;
    const GROUP: usize = 2;
    const NATIVE: bool = false;
    inline_fns! {
        unsafe fn load(from: *const u8) -> N::Floats {
            N::narrow(Vector::load(from), Vector::load(from.add(size_of::<N::Floats>())))
        }
        unsafe fn load_part(from: *const u8, elements: usize) -> N::Floats {
            let second = match elements.saturating_sub(N::Floats::LANES) {
                0 => Vector::zero(),
                rest => Vector::load_part(from.add(size_of::<N::Floats>()), rest),
            };
            N::narrow(Vector::load_part(from, elements.min(N::Floats::LANES)), second)
        }
    }
}
