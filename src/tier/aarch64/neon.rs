//! `neon`: 128-bit FMA by lane, and widening multiplies for integers.

use core::arch::aarch64::*;
use core::arch::asm;

use super::halves::widen_four;
use crate::simd::{CodeDot, Floats, Ints, Isa, Lane, LaneKind, Tile, Vector, Vectors, Words};
use crate::tier::short;

target!(Neon, "neon", []);
register!(Quad, int32x4_t);

impl Vectors for Neon {
    type F32 = Quad<f32>;
    type F64 = Quad<f64>;
    type Narrow = Self;
    // 24 sums, 4 of the panel, and the rest for the left operand's lanes.
    const TILE: Tile = Tile {
        registers: 32,
        rows: 6,
        vectors: 4,
        chains: 16,
        dot_columns: &[8, 6, 6, 6],
        code_vectors: 3,
        tuned: true,
    };
}

impl Isa for Neon {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Words<Quad<i32>>;
    type Codes = Self;
}

/// Reads a scalar into a vector register, out of LLVM's sight. It then multiplies by that lane, where it would
/// otherwise load with `ld1r`, which takes a slot from the multipliers.
#[inline(always)]
unsafe fn load_lane<T: Lane>(from: *const u8) -> Quad<T> {
    macro_rules! hidden {
        ($float:ty) => {{
            let mut lane = from.cast::<$float>().read_unaligned();
            asm!("/* {:v} */", inout(vreg) lane, options(pure, nomem, nostack, preserves_flags));
            lane
        }};
    }
    if size_of::<T>() == 8 { Quad::of(vdupq_n_f64(hidden!(f64))) } else { Quad::of(vdupq_n_f32(hidden!(f32))) }
}

impl<T: Lane> Vector for Quad<T> {
    type Lane = T;
    const LANES: usize = 16 / size_of::<T>();

    inline_fns! {
        unsafe fn splat(lane: T) -> Self {
            let lane = (&raw const lane).cast::<u8>();
            match T::KIND {
                LaneKind::F32 => Self::of(vdupq_n_f32(*lane.cast())),
                LaneKind::F64 => Self::of(vdupq_n_f64(*lane.cast())),
                LaneKind::I32 => Self::of(vdupq_n_s32(*lane.cast())),
            }
        }
        unsafe fn broadcast(from: *const u8) -> Self { load_lane(from) }
        unsafe fn load_part(from: *const u8, lanes: usize) -> Self {
            Self::of(short::read(from, lanes * size_of::<T>()))
        }
        unsafe fn store_part(self, to: *mut u8, lanes: usize) { short::write(self.bits(), to, lanes * size_of::<T>()) }
        unsafe fn add(self, other: Self) -> Self { by_lane!(vaddq_f32, vaddq_f64, vaddq_s32; self, other) }
        unsafe fn mul(self, other: Self) -> Self { by_lane!(vmulq_f32, vmulq_f64, vmulq_s32; self, other) }
        unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
            by_lane!(vfmaq_f32, vfmaq_f64, vmlaq_s32; addend, self, factor)
        }
        unsafe fn unzip(self, other: Self) -> (Self, Self) {
            (
                by_lane!(vuzp1q_f32, vuzp1q_f64, vuzp1q_s32; self, other),
                by_lane!(vuzp2q_f32, vuzp2q_f64, vuzp2q_s32; self, other),
            )
        }
        unsafe fn pinned(mut self) -> Self {
            asm!("/* {:v} */", inout(vreg) self.0, options(nomem, nostack, preserves_flags));
            self
        }
        unsafe fn prefetch(base: *const u8, offset: isize) {
            asm!("prfm pldl1keep, [{}, {}]", in(reg) base, in(reg) offset, options(readonly, nostack, preserves_flags));
        }
    }
}

impl Ints for Quad<i32> {
    inline_fns! {
        unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self {
            let bytes = u64::from(from.cast::<u32>().read_unaligned());
            let words = Self::bytes_to_words::<SIGNED>((&raw const bytes).cast());
            Self::of(vmovl_s16(vget_low_s16(words.bits())))
        }
        unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self {
            if SIGNED { Self::of(vmovl_s8(vld1_s8(from.cast()))) } else { Self::of(vmovl_u8(vld1_u8(from))) }
        }
        unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self { Self::of(short::read(from, bytes)) }
        unsafe fn words_to_lanes(from: *const u8) -> Self { Self::of(vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)))) }
        unsafe fn store_bytes(self, to: *mut u8) {
            let lowest = vqtbl1_u8(self.bits(), vcreate_u8(u32::from_le_bytes([0, 4, 8, 12]).into()));
            to.cast::<u32>().write_unaligned(vget_lane_u32::<0>(vreinterpret_u32_u8(lowest)));
        }
        unsafe fn and(self, other: Self) -> Self { Self::of(vandq_s32(self.0, other.0)) }
        unsafe fn or(self, other: Self) -> Self { Self::of(vorrq_s32(self.0, other.0)) }
        unsafe fn xor(self, other: Self) -> Self { Self::of(veorq_s32(self.0, other.0)) }
        unsafe fn shift_left(self, bits: u32) -> Self { Self::of(vshlq_s32(self.0, vdupq_n_s32(bits as i32))) }
        unsafe fn shift_right(self, bits: u32) -> Self { Self::of(vshlq_u32(self.bits(), vdupq_n_s32(-(bits as i32)))) }
        unsafe fn shift_right_signed(self, bits: u32) -> Self { Self::of(vshlq_s32(self.0, vdupq_n_s32(-(bits as i32)))) }
        unsafe fn add_words(self, other: Self) -> Self { Self::of(vaddq_s16(self.bits(), other.bits())) }
        unsafe fn max(self, other: Self) -> Self { Self::of(vmaxq_s32(self.0, other.0)) }
        unsafe fn min_bytes(self, other: Self) -> Self { Self::of(vminq_u8(self.bits(), other.bits())) }
        unsafe fn lookup(self, table: &[i8; 16]) -> Self { Self::of(vqtbl1q_s8(Self::of(*table).bits(), self.bits())) }
        unsafe fn pick_bytes(self, places: [u8; 4]) -> Self {
            let firsts = Self::of([[0_u8; 4], [4; 4], [8; 4], [12; 4]]);
            Self::of(vqtbl1q_u8(self.bits(), firsts.or(Self::splat(i32::from_le_bytes(places))).bits()))
        }
        // `smlal` and `smlal2` add words `i` and `i + 4` to lane `i`.
        unsafe fn add_word_products(self, a: Self, b: Self) -> Self {
            let low = vmlal_s16(self.0, vget_low_s16(b.bits()), vget_low_s16(a.bits()));
            Self::of(vmlal_high_s16(low, b.bits(), a.bits())).pinned()
        }
        unsafe fn word_panel_order(self) -> Self {
            let (low, high) = (vget_low_s16(self.bits()), vget_high_s16(self.bits()));
            Self::of(vcombine_s16(vuzp1_s16(low, high), vuzp2_s16(low, high)))
        }
        unsafe fn spread_words(from: *const u8) -> Self {
            let words = Self::broadcast(from).bits();
            Self::of(vcombine_s16(vdup_laneq_s16::<0>(words), vdup_laneq_s16::<1>(words)))
        }
    }
}

impl Floats for Quad<f32> {
    type Ints = Quad<i32>;

    inline_fns! {
        unsafe fn from_ints(ints: Quad<i32>) -> Self { Self::of(vcvtq_f32_s32(ints.0)) }
        unsafe fn from_bits(bits: Quad<i32>) -> Self { Self::of(bits) }
        unsafe fn to_bits(self) -> Quad<i32> { Quad::of(self) }
        unsafe fn from_halves(halves: Quad<i32>) -> Self { Self::of(widen_four(vmovn_u32(halves.bits()))) }
        unsafe fn load_halves(from: *const u8) -> Self { Self::of(widen_four(vreinterpret_u16_u8(vld1_u8(from)))) }
    }
}

impl CodeDot for Neon {
    const TAKES_SIGNED: bool = true;
    const WORKING_REGISTERS: usize = 6;

    /// In assembly, or LLVM starts many multiplications early and spills.
    #[inline(always)]
    unsafe fn add_products(mut sums: Quad<i32>, codes: Quad<i32>, activations: Quad<i32>) -> Quad<i32> {
        // Two products fit a word, since no activation is -128.
        asm!(
            "smull {low:v}.8h, {codes:v}.8b, {activations:v}.8b",
            "smull2 {high:v}.8h, {codes:v}.16b, {activations:v}.16b",
            "addp {low:v}.8h, {low:v}.8h, {high:v}.8h",
            "sadalp {sums:v}.4s, {low:v}.8h",
            sums = inout(vreg) sums.0,
            codes = in(vreg) codes.0,
            activations = in(vreg) activations.0,
            low = out(vreg) _,
            high = out(vreg) _,
            options(nomem, nostack, preserves_flags),
        );
        sums
    }
}
