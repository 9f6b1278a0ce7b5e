//! Vectors as plain arrays, for the compiler to vectorise as far as the target lets it.

use core::ptr::copy_nonoverlapping;

use super::halves::half_to_f32;
use crate::simd::{Floats, Ints, Lane, MAX_LANES, Vector, gather_lanes};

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
            if N == 1 || lanes == N { Self::load(from) } else { padded(from, lanes) }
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

/// Inlined, its branch for each lane would be most of a small kernel.
#[inline(never)]
unsafe fn padded<T: Lane, const N: usize>(from: *const u8, lanes: usize) -> Portable<T, N> {
    lanewise!(|i| if i == 0 || i < lanes { from.cast::<T>().add(i).read_unaligned() } else { T::ZERO })
}

#[inline(always)]
unsafe fn byte<const SIGNED: bool>(from: *const u8, index: usize) -> i32 {
    if SIGNED { i32::from(*from.add(index) as i8) } else { i32::from(*from.add(index)) }
}

/// No portable form of this vectorises, so it is kept to one copy.
#[inline(never)]
fn look_up<const N: usize>(lanes: [i32; N], table: &[i8; 16]) -> [i32; N] {
    lanes.map(|lane| i32::from_ne_bytes(lane.to_ne_bytes().map(|index| table[usize::from(index & 15)] as u8)))
}

/// Every decoder does this many times, and inlining it takes far more code than it saves time.
#[inline(never)]
unsafe fn gather<const N: usize>(rows: &[*const u8; MAX_LANES], offset: usize) -> [Portable<i32, N>; 4] {
    let mut words = [Vector::zero(); 4];
    for word in 0..4 {
        words[word] = lanewise!(|i| i32::from_le_bytes(*rows[i].add(offset + 4 * word).cast()));
    }
    words
}

impl<const N: usize> Portable<i32, N> {
    /// [`CodeDot::add_products`](crate::simd::CodeDot::add_products).
    #[inline(always)]
    pub unsafe fn add_byte_products(mut self, codes: Self, activations: Self) -> Self {
        let bytes = activations.0[0].to_ne_bytes();
        for byte in 0..4 {
            let code = codes.shift_right(8 * byte as u32).and(Self::splat(0xff));
            self = code.mul_add(Self::splat(i32::from(bytes[byte] as i8)), self);
        }
        self
    }
}

/// Only decoders use it, once or twice a block.
#[inline(never)]
fn halves_to_f32<const N: usize>(halves: [i32; N]) -> [f32; N] {
    halves.map(|half| half_to_f32(half as u32))
}

impl<const N: usize> Ints for Portable<i32, N> {
    /// Inlined, these two would be most of a grid's decoder.
    #[inline(never)]
    unsafe fn gather<const WIDE: bool>(indices: &Self, part: usize, table: *const u32) -> Self {
        gather_lanes::<Self, WIDE>(indices, part, table)
    }

    #[inline(never)]
    unsafe fn min_bytes(mut self, other: Self) -> Self {
        let (bytes, others) = ((&raw mut self).cast::<u8>(), (&raw const other).cast::<u8>());
        for i in 0..4 * N {
            *bytes.add(i) = (*bytes.add(i)).min(*others.add(i));
        }
        self
    }

    inline_fns! {
        unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self {
            lanewise!(|i| byte::<SIGNED>(from, i))
        }
        unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self {
            let mut words = Self::zero();
            for i in 0..2 * N {
                let place = i ^ usize::from(cfg!(target_endian = "big"));
                words.0.as_mut_ptr().cast::<i16>().add(place).write(byte::<SIGNED>(from, i) as i16);
            }
            words
        }
        unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self {
            let mut padded = Self::zero();
            copy_nonoverlapping(from, padded.0.as_mut_ptr().cast(), bytes);
            padded
        }
        unsafe fn words_to_lanes(from: *const u8) -> Self {
            lanewise!(|i| from.cast::<u16>().add(i).read_unaligned().into())
        }
        unsafe fn gather_words(rows: &[*const u8; MAX_LANES], offset: usize) -> [Self; 4] { gather(rows, offset) }
        unsafe fn store_bytes(self, to: *mut u8) {
            for i in 0..N {
                *to.add(i) = self.0[i] as u8;
            }
        }
        unsafe fn and(self, other: Self) -> Self { lanewise!(|i| self.0[i] & other.0[i]) }
        unsafe fn or(self, other: Self) -> Self { lanewise!(|i| self.0[i] | other.0[i]) }
        unsafe fn xor(self, other: Self) -> Self { lanewise!(|i| self.0[i] ^ other.0[i]) }
        unsafe fn shift_left(self, bits: u32) -> Self { lanewise!(|i| self.0[i].wrapping_shl(bits)) }
        unsafe fn shift_right(self, bits: u32) -> Self { lanewise!(|i| (self.0[i] as u32).wrapping_shr(bits) as i32) }
        unsafe fn shift_right_signed(self, bits: u32) -> Self { lanewise!(|i| self.0[i].wrapping_shr(bits)) }
        unsafe fn add_words(self, other: Self) -> Self {
            lanewise!(|i| self.0[i].wrapping_add(other.0[i]) & 0xffff | (self.0[i] & !0xffff).wrapping_add(other.0[i] & !0xffff))
        }
        unsafe fn max(self, other: Self) -> Self { lanewise!(|i| self.0[i].max(other.0[i])) }
        unsafe fn lookup(self, table: &[i8; 16]) -> Self { Self(look_up(self.0, table)) }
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
        unsafe fn from_bits(bits: Self::Ints) -> Self { lanewise!(|i| f32::from_bits(bits.0[i] as u32)) }
        unsafe fn to_bits(self) -> Self::Ints { lanewise!(|i| self.0[i].to_bits() as i32) }
        unsafe fn from_halves(halves: Self::Ints) -> Self { Self(halves_to_f32(halves.0)) }
        unsafe fn load_halves(from: *const u8) -> Self {
            lanewise!(|i| half_to_f32(from.cast::<u16>().add(i).read_unaligned().into()))
        }
    }
}
