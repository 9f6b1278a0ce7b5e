//! `avx512`: 512-bit FMA with masked edges, and `vpmaddwd` for integers.

use core::arch::asm;
use core::arch::x86_64::*;

use crate::simd::{CodeDot, Floats, Ints, Isa, Lane, LaneKind, MAX_LANES, Tile, Vector, Vectors, Words};

// To the compiler `avx512f` implies AVX2, FMA and F16C, so the probe asks for them too.
target!(Avx512, "avx512", ["avx512f", "avx512bw", "avx512dq", "avx512vl", "avx2", "fma", "f16c"]);
register!(Zmm, __m512i);

impl Vectors for Avx512 {
    type F32 = Zmm<f32>;
    type F64 = Zmm<f64>;
    type Narrow = super::avx2::Avx2;
    // 24 sums, 4 of the panel and a broadcast. 12 × 2 would need twelve pointers into the left operand.
    const TILE: Tile = Tile {
        registers: 32,
        rows: 6,
        vectors: 4,
        chains: 12,
        dot_columns: &[6, 6, 6, 6],
        code_vectors: 3,
        tuned: true,
    };
}

impl Isa for Avx512 {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Words<Zmm<i32>>;
    type Codes = Self;
}

/// This carries the feature itself, so that the operand's register class exists.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn pin(mut value: __m512i) -> __m512i {
    asm!("/* {} */", inout(zmm_reg) value, options(nomem, nostack, preserves_flags));
    value
}

impl<T> Zmm<T> {
    /// A bit for each 32-bit word of the first `lanes`.
    #[inline(always)]
    fn mask(lanes: usize) -> __mmask16 {
        ((1_u32 << (lanes * size_of::<T>() / 4)) - 1) as __mmask16
    }
}

impl<T: Lane> Vector for Zmm<T> {
    type Lane = T;
    const LANES: usize = 64 / size_of::<T>();
    const SECTION_LANES: usize = Self::LANES / 4;

    inline_fns! {
        unsafe fn splat(lane: T) -> Self {
            let lane = (&raw const lane).cast::<u8>();
            match T::KIND {
                LaneKind::F32 => Self::of(_mm512_set1_ps(*lane.cast())),
                LaneKind::F64 => Self::of(_mm512_set1_pd(*lane.cast())),
                LaneKind::I32 => Self::of(_mm512_set1_epi32(*lane.cast())),
            }
        }
        unsafe fn load_part(from: *const u8, lanes: usize) -> Self {
            Self::of(_mm512_maskz_loadu_ps(Self::mask(lanes), from.cast()))
        }
        unsafe fn store_part(self, to: *mut u8, lanes: usize) {
            _mm512_mask_storeu_ps(to.cast(), Self::mask(lanes), self.bits())
        }
        unsafe fn add(self, other: Self) -> Self {
            by_lane!(_mm512_add_ps, _mm512_add_pd, _mm512_add_epi32; self, other)
        }
        unsafe fn mul(self, other: Self) -> Self {
            by_lane!(_mm512_mul_ps, _mm512_mul_pd, _mm512_mullo_epi32; self, other)
        }
        unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
            match T::KIND {
                LaneKind::F32 => Self::of(_mm512_fmadd_ps(self.bits(), factor.bits(), addend.bits())),
                LaneKind::F64 => Self::of(_mm512_fmadd_pd(self.bits(), factor.bits(), addend.bits())),
                LaneKind::I32 => self.mul(factor).add(addend),
            }
        }
        unsafe fn unzip(self, other: Self) -> (Self, Self) {
            if size_of::<T>() == 8 {
                (Self::of(_mm512_unpacklo_epi64(self.0, other.0)), Self::of(_mm512_unpackhi_epi64(self.0, other.0)))
            } else {
                let (a, b) = (self.bits(), other.bits());
                (Self::of(_mm512_shuffle_ps::<0x88>(a, b)), Self::of(_mm512_shuffle_ps::<0xdd>(a, b)))
            }
        }
        unsafe fn unzip_sections(self, other: Self) -> (Self, Self) {
            let (a, b) = (self.0, other.0);
            (Self::of(_mm512_shuffle_i32x4::<0x88>(a, b)), Self::of(_mm512_shuffle_i32x4::<0xdd>(a, b)))
        }
        unsafe fn add_pairs(self, other: Self) -> Self {
            let evens = match size_of::<T>() {
                8 => _mm512_setr_epi32(0, 1, 4, 5, 8, 9, 12, 13, 16, 17, 20, 21, 24, 25, 28, 29),
                _ => _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30),
            };
            let odds = _mm512_add_epi32(evens, _mm512_set1_epi32(size_of::<T>() as i32 / 4));
            let even = Self::of(_mm512_permutex2var_epi32(self.0, evens, other.0));
            even.add(Self::of(_mm512_permutex2var_epi32(self.0, odds, other.0)))
        }
        unsafe fn permute(self, indices: &[i32; MAX_LANES]) -> Self {
            Self::of(_mm512_permutexvar_epi32(Self::of(*indices).0, self.0))
        }
        unsafe fn pinned(self) -> Self { Self::of(pin(self.0)) }
        unsafe fn prefetch(base: *const u8, offset: isize) {
            _mm_prefetch::<_MM_HINT_T0>(base.wrapping_offset(offset).cast())
        }
        unsafe fn prefetch_far(base: *const u8, offset: isize) {
            _mm_prefetch::<_MM_HINT_T1>(base.wrapping_offset(offset).cast())
        }
    }
}

impl Ints for Zmm<i32> {
    inline_fns! {
        unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self {
            let bytes = _mm_loadu_si128(from.cast());
            Self::of(if SIGNED { _mm512_cvtepi8_epi32(bytes) } else { _mm512_cvtepu8_epi32(bytes) })
        }
        unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self {
            let bytes = _mm256_loadu_si256(from.cast());
            Self::of(if SIGNED { _mm512_cvtepi8_epi16(bytes) } else { _mm512_cvtepu8_epi16(bytes) })
        }
        unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self {
            Self::of(_mm512_maskz_loadu_epi8(u64::MAX >> (64 - bytes), from.cast()))
        }
        unsafe fn words_to_lanes(from: *const u8) -> Self {
            Self::of(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast())))
        }
        unsafe fn load_sections(rows: &[*const u8; MAX_LANES], offset: usize) -> [Self; 4] {
            let mut sections = [Self::zero(); 4];
            for row in 0..4 {
                let mut all = _mm512_castsi128_si512(_mm_loadu_si128(rows[row].add(offset).cast()));
                all = _mm512_inserti32x4::<1>(all, _mm_loadu_si128(rows[row + 4].add(offset).cast()));
                all = _mm512_inserti32x4::<2>(all, _mm_loadu_si128(rows[row + 8].add(offset).cast()));
                all = _mm512_inserti32x4::<3>(all, _mm_loadu_si128(rows[row + 12].add(offset).cast()));
                sections[row] = Self::of(all);
            }
            sections
        }
        unsafe fn broadcast_section(from: *const u8) -> Self {
            Self::of(_mm512_broadcast_i32x4(_mm_loadu_si128(from.cast())))
        }
        unsafe fn store_bytes(self, to: *mut u8) { _mm_storeu_si128(to.cast(), _mm512_cvtepi32_epi8(self.0)) }
        unsafe fn and(self, other: Self) -> Self { Self::of(_mm512_and_si512(self.0, other.0)) }
        unsafe fn or(self, other: Self) -> Self { Self::of(_mm512_or_si512(self.0, other.0)) }
        unsafe fn xor(self, other: Self) -> Self { Self::of(_mm512_xor_si512(self.0, other.0)) }
        unsafe fn shift_left(self, bits: u32) -> Self {
            Self::of(_mm512_sll_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        unsafe fn shift_right(self, bits: u32) -> Self {
            Self::of(_mm512_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        unsafe fn shift_right_signed(self, bits: u32) -> Self {
            Self::of(_mm512_sra_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        unsafe fn add_words(self, other: Self) -> Self { Self::of(_mm512_add_epi16(self.0, other.0)) }
        unsafe fn max(self, other: Self) -> Self { Self::of(_mm512_max_epi32(self.0, other.0)) }
        unsafe fn min_bytes(self, other: Self) -> Self { Self::of(_mm512_min_epu8(self.0, other.0)) }
        unsafe fn lookup(self, table: &[i8; 16]) -> Self {
            Self::of(_mm512_shuffle_epi8(Self::of([*table; 4]).0, self.0))
        }
        unsafe fn pick_bytes(self, places: [u8; 4]) -> Self {
            let firsts = Self::of([[[0_u8; 4], [4; 4], [8; 4], [12; 4]]; 4]);
            Self::of(_mm512_shuffle_epi8(self.0, firsts.or(Self::splat(i32::from_le_bytes(places))).0))
        }
        unsafe fn add_word_products(self, a: Self, b: Self) -> Self {
            self.add(Self::of(_mm512_madd_epi16(a.0, b.0))).pinned()
        }
    }
}

impl Floats for Zmm<f32> {
    type Ints = Zmm<i32>;

    inline_fns! {
        unsafe fn from_ints(ints: Zmm<i32>) -> Self { Self::of(_mm512_cvtepi32_ps(ints.0)) }
        unsafe fn from_bits(bits: Zmm<i32>) -> Self { Self::of(bits) }
        unsafe fn to_bits(self) -> Zmm<i32> { Zmm::of(self) }
        unsafe fn from_halves(halves: Zmm<i32>) -> Self { Self::of(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(halves.0))) }
        unsafe fn load_halves(from: *const u8) -> Self { Self::of(_mm512_cvtph_ps(_mm256_loadu_si256(from.cast()))) }
    }
}

impl CodeDot for Avx512 {
    const SUMS_IN_WORDS: bool = true;

    #[inline(always)]
    unsafe fn add_products(sums: Zmm<i32>, codes: Zmm<i32>, activations: Zmm<i32>) -> Zmm<i32> {
        sums.add_words(Zmm::of(_mm512_maddubs_epi16(codes.0, activations.0))).pinned()
    }
}
