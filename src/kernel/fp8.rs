//! Products of `f32`s and packed 8-bit floats, which are widened by way of f16.
//!
//! A panel is two vectors wide, and is cut along the depth into blocks: the columns' scales, then a 16-bit word for each
//! column and pair of steps. The first step's bits lie where an f16 has them, and the second's in those that are left.

use core::marker::PhantomData;

use crate::simd::{Floats, Ints, Kernel};

/// The steps that share a scale.
pub const FP8_BLOCK_LEN: usize = 128;
/// A column's share of a block.
pub const FP8_BLOCK_BYTES: usize = size_of::<f32>() + FP8_BLOCK_LEN;
/// Read as an f16, an E4M3 is this much too small.
pub const E4M3_REBIAS: f32 = 256.0;
/// How far the kernels prefetch: a panel is one stream.
const AHEAD: isize = 4096;

/// The word for two steps of a column.
#[inline(always)]
pub fn pair(is_e4m3: bool, codes: [u8; 2]) -> u16 {
    let [first, second] = codes.map(u16::from);
    match is_e4m3 {
        true => (first & 0x80) << 8 | (first & 0x7f) << 7 | (second & 0x80) << 7 | second & 0x7f,
        false => first << 8 | second,
    }
}

/// The f16s of the first step in each word, or of the second. The contract is that of `Vector`.
#[inline(always)]
pub unsafe fn halves<V: Ints, const IS_E4M3: bool>(words: V, second: bool) -> V {
    let mask = |bits: u16| bits as i16;
    match (IS_E4M3, second) {
        (true, false) => words.and(V::splat_words(mask(0xbf80))),
        (true, true) => {
            words.shift_left(7).and(V::splat_words(0x3f80)).or(words.add(words).and(V::splat_words(mask(0x8000))))
        }
        (false, false) => words.and(V::splat_words(mask(0xff00))),
        (false, true) => words.shift_left(8).and(V::splat_words(mask(0xff00))),
    }
}

/// One step of a panel, whose pair is at `words`.
#[inline(always)]
unsafe fn step<V: Floats, const IS_E4M3: bool>(words: *const u8, second: bool) -> [V; 2] {
    // Each half by itself: extracting one from a register, or through memory, takes longer than the steps that it saves.
    let mut floats = [V::zero(); 2];
    for vector in 0..2 {
        let words = V::Ints::load_bytes(words.add(vector * 2 * V::LANES), 2 * V::LANES);
        let halves = halves::<_, IS_E4M3>(words, second);
        floats[vector] = V::load_halves((&raw const halves).cast());
    }
    floats
}

/// `sums += left · panelᵀ`. Strides are in bytes.
///
/// A kernel's caller promises `depth` contiguous floats in each of its rows, a panel as deep, and all of the tile's sums.
pub struct Fp8TileArgs {
    pub left: *const u8,
    pub left_stride: isize,
    pub panel: *const u8,
    pub depth: usize,
    pub sums: *mut u8,
    pub sums_stride: isize,
}

pub struct Fp8Tile<V, const IS_E4M3: bool, const ROWS: usize>(PhantomData<V>);

impl<V: Floats, const IS_E4M3: bool, const ROWS: usize> Fp8Tile<V, IS_E4M3, ROWS> {
    /// A few rows would wait for their own sums, so each step of a pair has a set.
    const SETS: usize = if ROWS <= 2 { 2 } else { 1 };

    #[inline(always)]
    unsafe fn add(sums: &mut [[[V; 2]; ROWS]; 2], left: *const u8, stride: isize, words: *const u8, second: usize) {
        let weights = step::<V, IS_E4M3>(words, second == 1);
        for row in 0..ROWS {
            let factor = V::broadcast(left.offset(row as isize * stride).add(4 * second));
            for vector in 0..2 {
                let sum = &mut sums[second % Self::SETS][row][vector];
                *sum = weights[vector].mul_add(factor, *sum).pinned();
            }
        }
    }
}

impl<V: Floats, const IS_E4M3: bool, const ROWS: usize> Kernel for Fp8Tile<V, IS_E4M3, ROWS> {
    type Args = Fp8TileArgs;

    #[inline(always)]
    unsafe fn run(&Fp8TileArgs { mut left, left_stride, panel, depth, sums, sums_stride }: &Fp8TileArgs) {
        for block in 0..depth.div_ceil(FP8_BLOCK_LEN) {
            let scales = panel.add(block * 2 * V::LANES * FP8_BLOCK_BYTES);
            let (mut words, mut partial) = (scales.add(2 * size_of::<V>()), [[[V::zero(); 2]; ROWS]; 2]);
            let steps = (depth - block * FP8_BLOCK_LEN).min(FP8_BLOCK_LEN);
            for _ in 0..steps / 2 {
                V::prefetch(words, AHEAD);
                Self::add(&mut partial, left, left_stride, words, 0);
                Self::add(&mut partial, left, left_stride, words, 1);
                (left, words) = (left.add(8), words.add(size_of::<V>()));
            }
            if steps % 2 == 1 {
                Self::add(&mut partial, left, left_stride, words, 0);
            }
            for row in 0..ROWS {
                for vector in 0..2 {
                    let ([sum, other], offset) =
                        ([partial[0][row][vector], partial[1][row][vector]], vector * size_of::<V>());
                    let (sum, place) = (
                        if Self::SETS > 1 { sum.add(other) } else { sum },
                        sums.offset(row as isize * sums_stride).add(offset),
                    );
                    sum.mul_add(V::load(scales.add(offset)), V::load(place)).store(place);
                }
            }
        }
    }
}

/// A kernel's caller promises a panel of that `depth`; and for each of its two vectors, one that is writable at every
/// `step` bytes from its `floats`, to an even depth.
pub struct Fp8WidenArgs {
    pub panel: *const u8,
    pub depth: usize,
    pub floats: [*mut u8; 2],
    pub step: usize,
}

/// Turns a panel into scaled `f32`s.
pub struct Fp8Widen<V, const IS_E4M3: bool>(PhantomData<V>);

impl<V: Floats, const IS_E4M3: bool> Kernel for Fp8Widen<V, IS_E4M3> {
    type Args = Fp8WidenArgs;

    #[inline(always)]
    unsafe fn run(&Fp8WidenArgs { panel, depth, floats, step: bytes }: &Fp8WidenArgs) {
        for pair in 0..depth.div_ceil(2) {
            let scales = panel.add(2 * pair / FP8_BLOCK_LEN * 2 * V::LANES * FP8_BLOCK_BYTES);
            let words = scales.add((2 + pair % (FP8_BLOCK_LEN / 2)) * size_of::<V>());
            V::prefetch(words, AHEAD);
            for second in 0..2 {
                let weights = step::<V, IS_E4M3>(words, second == 1);
                for vector in 0..2 {
                    let scale = V::load(scales.add(vector * size_of::<V>()));
                    weights[vector].mul(scale).store(floats[vector].add((2 * pair + second) * bytes));
                }
            }
        }
    }
}
