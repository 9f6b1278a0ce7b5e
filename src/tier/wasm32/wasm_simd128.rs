//! `wasm-simd128`: WebAssembly's 128-bit vectors, which have no FMA. A module can't probe, so the build chooses.

use core::arch::wasm32::*;

use crate::simd::{CodeDot, Floats, Ints, Isa, Lane, LaneKind, Tile, Vector, Vectors, Words};
use crate::tier::short;

target!(WasmSimd128, "wasm-simd128", []);
register!(V128, v128);

impl Vectors for WasmSimd128 {
    type F32 = V128<f32>;
    type F64 = V128<f64>;
    type Narrow = Self;
    // An engine on x86 has 16 registers and keeps a few: 8 sums, 2 of the panel, a broadcast and a product.
    const TILE: Tile =
        Tile { registers: 14, rows: 4, vectors: 2, chains: 8, dot_columns: &[4, 4, 3], code_vectors: 2, tuned: true };
}

impl Isa for WasmSimd128 {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Words<V128<i32>>;
    type Codes = Self;
}

impl<T: Lane> Vector for V128<T> {
    type Lane = T;
    const LANES: usize = 16 / size_of::<T>();

    inline_fns! {
        unsafe fn splat(lane: T) -> Self {
            let lane = (&raw const lane).cast::<u8>();
            Self::of(if size_of::<T>() == 8 { u64x2_splat(*lane.cast()) } else { u32x4_splat(*lane.cast()) })
        }
        unsafe fn load_part(from: *const u8, lanes: usize) -> Self {
            Self::of(short::read(from, lanes * size_of::<T>()))
        }
        unsafe fn store_part(self, to: *mut u8, lanes: usize) { short::write(self.bits(), to, lanes * size_of::<T>()) }
        unsafe fn add(self, other: Self) -> Self { by_lane!(f32x4_add, f64x2_add, i32x4_add; self, other) }
        unsafe fn mul(self, other: Self) -> Self { by_lane!(f32x4_mul, f64x2_mul, i32x4_mul; self, other) }
        unsafe fn mul_add(self, factor: Self, addend: Self) -> Self { self.mul(factor).add(addend) }
        unsafe fn unzip(self, other: Self) -> (Self, Self) {
            let (a, b) = (self.0, other.0);
            if size_of::<T>() == 8 {
                (Self::of(i64x2_shuffle::<0, 2>(a, b)), Self::of(i64x2_shuffle::<1, 3>(a, b)))
            } else {
                (Self::of(i32x4_shuffle::<0, 2, 4, 6>(a, b)), Self::of(i32x4_shuffle::<1, 3, 5, 7>(a, b)))
            }
        }
    }
}

impl Ints for V128<i32> {
    inline_fns! {
        unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self {
            let bytes = u64::from(from.cast::<u32>().read_unaligned());
            Self::of(i32x4_extend_low_i16x8(Self::bytes_to_words::<SIGNED>((&raw const bytes).cast()).0))
        }
        unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self {
            Self::of(if SIGNED { i16x8_load_extend_i8x8(from.cast()) } else { i16x8_load_extend_u8x8(from) })
        }
        unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self { Self::of(short::read(from, bytes)) }
        unsafe fn words_to_lanes(from: *const u8) -> Self { Self::of(i32x4_load_extend_u16x4(from.cast())) }
        unsafe fn store_bytes(self, to: *mut u8) {
            let lowest = i8x16_swizzle(self.0, u32x4_splat(u32::from_le_bytes([0, 4, 8, 12])));
            to.cast::<u32>().write_unaligned(u32x4_extract_lane::<0>(lowest));
        }
        unsafe fn and(self, other: Self) -> Self { Self::of(v128_and(self.0, other.0)) }
        unsafe fn or(self, other: Self) -> Self { Self::of(v128_or(self.0, other.0)) }
        unsafe fn xor(self, other: Self) -> Self { Self::of(v128_xor(self.0, other.0)) }
        unsafe fn shift_left(self, bits: u32) -> Self { Self::of(u32x4_shl(self.0, bits)) }
        unsafe fn shift_right(self, bits: u32) -> Self { Self::of(u32x4_shr(self.0, bits)) }
        unsafe fn shift_right_signed(self, bits: u32) -> Self { Self::of(i32x4_shr(self.0, bits)) }
        unsafe fn add_words(self, other: Self) -> Self { Self::of(i16x8_add(self.0, other.0)) }
        unsafe fn max(self, other: Self) -> Self { Self::of(i32x4_max(self.0, other.0)) }
        unsafe fn min_bytes(self, other: Self) -> Self { Self::of(u8x16_min(self.0, other.0)) }
        unsafe fn lookup(self, table: &[i8; 16]) -> Self { Self::of(i8x16_swizzle(Self::of(*table).0, self.0)) }
        unsafe fn pick_bytes(self, places: [u8; 4]) -> Self {
            let firsts = Self::of([[0_u8; 4], [4; 4], [8; 4], [12; 4]]);
            Self::of(i8x16_swizzle(self.0, firsts.or(Self::splat(i32::from_le_bytes(places))).0))
        }
        unsafe fn add_word_products(self, a: Self, b: Self) -> Self { self.add(Self::of(i32x4_dot_i16x8(a.0, b.0))) }
    }
}

impl Floats for V128<f32> {
    type Ints = V128<i32>;

    inline_fns! {
        unsafe fn from_ints(ints: V128<i32>) -> Self { Self::of(f32x4_convert_i32x4(ints.0)) }
        unsafe fn from_bits(bits: V128<i32>) -> Self { Self::of(bits) }
        unsafe fn to_bits(self) -> V128<i32> { V128::of(self) }
        // There is no instruction for it. Subnormals are converted as integers, which no CPU is slow at.
        unsafe fn from_halves(halves: V128<i32>) -> Self {
            let (magnitude, rebias) = (v128_and(halves.0, i32x4_splat(0x7fff)), i32x4_splat((127 - 15) << 23));
            let not_finite = v128_and(i32x4_ge(magnitude, i32x4_splat(0x7c00)), rebias);
            let normal = i32x4_add(i32x4_add(i32x4_shl(magnitude, 13), rebias), not_finite);
            let subnormal = f32x4_mul(f32x4_convert_i32x4(magnitude), f32x4_splat(1.0 / (1 << 24) as f32));
            let unsigned = v128_bitselect(subnormal, normal, i32x4_lt(magnitude, i32x4_splat(0x400)));
            Self::of(v128_or(unsigned, i32x4_shl(v128_xor(halves.0, magnitude), 16)))
        }
        unsafe fn load_halves(from: *const u8) -> Self { Self::from_halves(Ints::words_to_lanes(from)) }
    }
}

impl CodeDot for WasmSimd128 {
    const WORKING_REGISTERS: usize = 4;

    #[inline(always)]
    unsafe fn add_products(sums: V128<i32>, codes: V128<i32>, activations: V128<i32>) -> V128<i32> {
        let even = i32x4_dot_i16x8(v128_and(codes.0, u16x8_splat(0xff)), i16x8_shr(i16x8_shl(activations.0, 8), 8));
        let odd = i32x4_dot_i16x8(u16x8_shr(codes.0, 8), i16x8_shr(activations.0, 8));
        sums.add(V128::of(i32x4_add(even, odd)))
    }
}
