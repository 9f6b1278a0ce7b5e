//! `avx2`: 256-bit FMA, two registers to the 16 lanes of a tile, and `vpmaddwd` for integers.

use core::arch::asm;
use core::arch::x86_64::*;

use crate::simd::{CodeDot, Floats, Ints, Isa, Lane, LaneKind, MAX_LANES, Tile, Vector, Vectors, Words};
use crate::tier::short;

target!(Avx2, "avx2", ["avx2", "fma", "f16c"]);
register!(Ymm, __m256i);

impl Vectors for Avx2 {
    type F32 = Ymm<f32>;
    type F64 = Ymm<f64>;
    type Narrow = Self;
    // Of 16 registers: 12 sums, 2 of the panel, a broadcast, and a mask or an integer product.
    const TILE: Tile = Tile {
        registers: 16,
        rows: 6,
        vectors: 2,
        chains: 8,
        dot_columns: &[6, 4, 3, 3],
        code_vectors: 2,
        tuned: true,
    };
}

impl Isa for Avx2 {
    type Base = Self;
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool> = Words<Ymm<i32>>;
    type Codes = Self;
}

/// This carries the feature itself, so that the operand's register class exists.
#[inline]
#[target_feature(enable = "avx")]
unsafe fn pin(mut value: __m256i) -> __m256i {
    asm!("/* {} */", inout(ymm_reg) value, options(nomem, nostack, preserves_flags));
    value
}

impl<T: Lane> Vector for Ymm<T> {
    type Lane = T;
    const LANES: usize = 32 / size_of::<T>();
    const SECTION_LANES: usize = Self::LANES / 2;

    inline_fns! {
        unsafe fn splat(lane: T) -> Self {
            let lane = (&raw const lane).cast::<u8>();
            match T::KIND {
                LaneKind::F32 => Self::of(_mm256_set1_ps(*lane.cast())),
                LaneKind::F64 => Self::of(_mm256_set1_pd(*lane.cast())),
                LaneKind::I32 => Self::of(_mm256_set1_epi32(*lane.cast())),
            }
        }
        unsafe fn load_part(from: *const u8, lanes: usize) -> Self {
            let words = _mm256_set1_epi32((lanes * size_of::<T>() / 4) as i32);
            let mask = _mm256_cmpgt_epi32(words, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
            Self::of(_mm256_maskload_ps(from.cast(), mask))
        }
        // Split, because a masked store takes several times as long on AMD.
        unsafe fn store_part(self, to: *mut u8, lanes: usize) {
            let (bytes, [low, high]) = (lanes * size_of::<T>(), self.bits::<[[u64; 2]; 2]>());
            if lanes == Self::LANES {
                self.store(to);
            } else if bytes >= 16 {
                _mm_storeu_si128(to.cast(), _mm256_castsi256_si128(self.0));
                short::write(high, to.add(16), bytes & 15);
            } else {
                short::write(low, to, bytes);
            }
        }
        unsafe fn add(self, other: Self) -> Self {
            by_lane!(_mm256_add_ps, _mm256_add_pd, _mm256_add_epi32; self, other)
        }
        unsafe fn mul(self, other: Self) -> Self {
            by_lane!(_mm256_mul_ps, _mm256_mul_pd, _mm256_mullo_epi32; self, other)
        }
        unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
            match T::KIND {
                LaneKind::F32 => Self::of(_mm256_fmadd_ps(self.bits(), factor.bits(), addend.bits())),
                LaneKind::F64 => Self::of(_mm256_fmadd_pd(self.bits(), factor.bits(), addend.bits())),
                LaneKind::I32 => self.mul(factor).add(addend),
            }
        }
        unsafe fn unzip(self, other: Self) -> (Self, Self) {
            if size_of::<T>() == 8 {
                (Self::of(_mm256_unpacklo_epi64(self.0, other.0)), Self::of(_mm256_unpackhi_epi64(self.0, other.0)))
            } else {
                let (a, b) = (self.bits(), other.bits());
                (Self::of(_mm256_shuffle_ps::<0x88>(a, b)), Self::of(_mm256_shuffle_ps::<0xdd>(a, b)))
            }
        }
        unsafe fn unzip_sections(self, other: Self) -> (Self, Self) {
            let (a, b) = (self.0, other.0);
            (Self::of(_mm256_permute2x128_si256::<0x20>(a, b)), Self::of(_mm256_permute2x128_si256::<0x31>(a, b)))
        }
        unsafe fn add_pairs(self, other: Self) -> Self {
            let (even, odd) = self.unzip(other);
            Self::of(_mm256_permute4x64_epi64::<0xd8>(even.add(odd).0))
        }
        unsafe fn permute(self, indices: &[i32; MAX_LANES]) -> Self {
            Self::of(_mm256_permutevar8x32_epi32(self.0, Self::load(indices.as_ptr().cast()).0))
        }
        unsafe fn pinned(self) -> Self { Self::of(pin(self.0)) }
        unsafe fn prefetch(base: *const u8, offset: isize) {
            _mm_prefetch::<_MM_HINT_T0>(base.wrapping_offset(offset).cast())
        }
    }
}

impl Ints for Ymm<i32> {
    inline_fns! {
        unsafe fn bytes_to_lanes<const SIGNED: bool>(from: *const u8) -> Self {
            let bytes = _mm_loadl_epi64(from.cast());
            Self::of(if SIGNED { _mm256_cvtepi8_epi32(bytes) } else { _mm256_cvtepu8_epi32(bytes) })
        }
        unsafe fn bytes_to_words<const SIGNED: bool>(from: *const u8) -> Self {
            let bytes = _mm_loadu_si128(from.cast());
            Self::of(if SIGNED { _mm256_cvtepi8_epi16(bytes) } else { _mm256_cvtepu8_epi16(bytes) })
        }
        unsafe fn load_bytes(from: *const u8, bytes: usize) -> Self {
            Self::of(if bytes > 16 {
                [short::read(from, 16), short::read(from.add(16), bytes - 16)]
            } else {
                [short::read(from, bytes), [0; 2]]
            })
        }
        unsafe fn words_to_lanes(from: *const u8) -> Self {
            Self::of(_mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast())))
        }
        unsafe fn load_sections(rows: &[*const u8; MAX_LANES], offset: usize) -> [Self; 4] {
            let mut sections = [Self::zero(); 4];
            for row in 0..4 {
                let (low, high) = (rows[row].add(offset), rows[row + 4].add(offset));
                sections[row] = Self::of(_mm256_loadu2_m128i(high.cast(), low.cast()));
            }
            sections
        }
        unsafe fn broadcast_section(from: *const u8) -> Self {
            Self::of(_mm256_broadcastsi128_si256(_mm_loadu_si128(from.cast())))
        }
        unsafe fn store_bytes(self, to: *mut u8) {
            let lowest = _mm256_shuffle_epi8(self.0, _mm256_set1_epi32(i32::from_le_bytes([0, 4, 8, 12])));
            let [low, high] = Self::of(lowest).bits();
            _mm_storel_epi64(to.cast(), _mm_unpacklo_epi32(low, high));
        }
        unsafe fn and(self, other: Self) -> Self { Self::of(_mm256_and_si256(self.0, other.0)) }
        unsafe fn or(self, other: Self) -> Self { Self::of(_mm256_or_si256(self.0, other.0)) }
        unsafe fn xor(self, other: Self) -> Self { Self::of(_mm256_xor_si256(self.0, other.0)) }
        unsafe fn shift_left(self, bits: u32) -> Self {
            Self::of(_mm256_sll_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        unsafe fn shift_right(self, bits: u32) -> Self {
            Self::of(_mm256_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        unsafe fn shift_right_signed(self, bits: u32) -> Self {
            Self::of(_mm256_sra_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        unsafe fn add_words(self, other: Self) -> Self { Self::of(_mm256_add_epi16(self.0, other.0)) }
        unsafe fn max(self, other: Self) -> Self { Self::of(_mm256_max_epi32(self.0, other.0)) }
        unsafe fn min_bytes(self, other: Self) -> Self { Self::of(_mm256_min_epu8(self.0, other.0)) }
        unsafe fn lookup(self, table: &[i8; 16]) -> Self {
            Self::of(_mm256_shuffle_epi8(Self::of([*table; 2]).0, self.0))
        }
        unsafe fn pick_bytes(self, places: [u8; 4]) -> Self {
            let firsts = Self::of([[[0_u8; 4], [4; 4], [8; 4], [12; 4]]; 2]);
            Self::of(_mm256_shuffle_epi8(self.0, firsts.or(Self::splat(i32::from_le_bytes(places))).0))
        }
        unsafe fn add_word_products(self, a: Self, b: Self) -> Self {
            self.add(Self::of(_mm256_madd_epi16(a.0, b.0))).pinned()
        }
    }
}

impl Floats for Ymm<f32> {
    type Ints = Ymm<i32>;

    inline_fns! {
        unsafe fn from_ints(ints: Ymm<i32>) -> Self { Self::of(_mm256_cvtepi32_ps(ints.0)) }
        unsafe fn from_bits(bits: Ymm<i32>) -> Self { Self::of(bits) }
        unsafe fn to_bits(self) -> Ymm<i32> { Ymm::of(self) }
        unsafe fn from_halves(halves: Ymm<i32>) -> Self {
            let [low, high] = halves.bits();
            Self::of(_mm256_cvtph_ps(_mm_packus_epi32(low, high)))
        }
        unsafe fn load_halves(from: *const u8) -> Self { Self::of(_mm256_cvtph_ps(_mm_loadu_si128(from.cast()))) }
    }
}

impl CodeDot for Avx2 {
    const SUMS_IN_WORDS: bool = true;

    #[inline(always)]
    unsafe fn add_products(sums: Ymm<i32>, codes: Ymm<i32>, activations: Ymm<i32>) -> Ymm<i32> {
        sums.add_words(Ymm::of(_mm256_maddubs_epi16(codes.0, activations.0))).pinned()
    }
}
