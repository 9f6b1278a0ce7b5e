//! Vectors as plain arrays, for the compiler to vectorise as far as the target lets it.

#![allow(clippy::needless_range_loop, reason = "indexed loops vectorise where iterator adapters may not")]

use core::ptr::copy_nonoverlapping;

use crate::kernel::vector::{Floats, Ints, Lane, Vector};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Portable<T, const N: usize>([T; N]);

/// The vector whose lane `$lane` is `$value`.
macro_rules! lanewise {
    (|$lane:ident| $value:expr) => {{
        let mut lanes = [Lane::ZERO; N];
        for $lane in 0..N {
            lanes[$lane] = $value;
        }
        Portable(lanes)
    }};
}

impl<T: Lane, const N: usize> Vector for Portable<T, N> {
    type Lane = T;
    const LANES: usize = N;

    inline_fns! {
        unsafe fn splat(lane: T) -> Self { Self([lane; N]) }
        unsafe fn load_part(from: *const u8, lanes: usize) -> Self {
            lanewise!(|i| if i == 0 || i < lanes { from.cast::<T>().add(i).read_unaligned() } else { T::ZERO })
        }
        unsafe fn store_part(self, to: *mut u8, lanes: usize) {
            copy_nonoverlapping(self.0.as_ptr().cast(), to, size_of::<T>() * if N == 1 { 1 } else { lanes });
        }
        unsafe fn add(self, other: Self) -> Self { lanewise!(|i| self.0[i].plus(other.0[i])) }
        unsafe fn mul(self, other: Self) -> Self { lanewise!(|i| self.0[i].times(other.0[i])) }
        unsafe fn mul_add(self, factor: Self, addend: Self) -> Self { self.mul(factor).add(addend) }
        unsafe fn unzip(self, other: Self) -> (Self, Self) {
            let both = [self.0, other.0];
            (lanewise!(|i| both[2 * i / N][2 * i % N]), lanewise!(|i| both[(2 * i + 1) / N][(2 * i + 1) % N]))
        }
    }
}

#[inline(always)]
unsafe fn byte<const SIGNED: bool>(from: *const u8, index: usize) -> i32 {
    if SIGNED { i32::from(*from.add(index) as i8) } else { i32::from(*from.add(index)) }
}

impl<const N: usize> Ints for Portable<i32, N> {
    inline_fns! {
        unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self {
            lanewise!(|i| byte::<SIGNED>(from, i))
        }
        unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self {
            lanewise!(|i| byte::<SIGNED>(from, 2 * i) & 0xffff | byte::<SIGNED>(from, 2 * i + 1) << 16)
        }
        unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self {
            let mut padded = Self::zero();
            copy_nonoverlapping(from, padded.0.as_mut_ptr().cast(), bytes);
            padded
        }
        unsafe fn and(self, other: Self) -> Self { lanewise!(|i| self.0[i] & other.0[i]) }
        unsafe fn or(self, other: Self) -> Self { lanewise!(|i| self.0[i] | other.0[i]) }
        unsafe fn xor(self, other: Self) -> Self { lanewise!(|i| self.0[i] ^ other.0[i]) }
        unsafe fn shift_left(self, bits: u32) -> Self { lanewise!(|i| self.0[i].wrapping_shl(bits)) }
        unsafe fn add_word_products(self, a: Self, b: Self) -> Self {
            let low = lanewise!(|i| i32::from(a.0[i] as i16).wrapping_mul(i32::from(b.0[i] as i16)));
            self.add(low.add(lanewise!(|i| (a.0[i] >> 16).wrapping_mul(b.0[i] >> 16))))
        }
    }
}

impl<const N: usize> Floats for Portable<f32, N> {
    type Ints = Portable<i32, N>;

    inline_fns! {
        unsafe fn from_ints(ints: Self::Ints) -> Self { lanewise!(|i| ints.0[i] as f32) }
    }
}
