//! Quantizes activations to bytes, with the sums that each format's arithmetic needs beside them.

use core::marker::PhantomData;

use super::{CodeDot, Coding};
use crate::kernel::Kernel;

/// How one group of a token's activations is stored: codes, a word for each sum, and an `f32` scale.
#[derive(Clone, Copy)]
pub struct Record {
    pub len: usize,
    sub_len: usize,
    /// Whether each sub-block has the partial sum to start from, which cancels the codes' centre.
    pub centred: bool,
    sums_in_words: bool,
    /// Whether it has each sub-block's sum, for the minimums: a word each, or one `f32` for a whole block.
    mins: bool,
    pub scale_at: usize,
    pub bytes: usize,
}

impl Record {
    pub const fn new<D: CodeDot, C: Coding>() -> Self {
        let centred = !(C::MINS || C::SIGNED && D::TAKES_SIGNED);
        let scale_at = C::LEN + 4 * if centred { C::SUBS } else { C::SUBS.div_ceil(2) * C::MINS as usize };
        let (len, sub_len, sums_in_words) = (C::LEN, C::SUB_LEN, D::SUMS_IN_WORDS);
        Self { len, sub_len, centred, sums_in_words, mins: C::MINS, scale_at, bytes: scale_at + 4 }
    }
}

/// A kernel's caller promises that `groups` whole groups of floats are readable, and as many records writable.
pub struct Activations {
    pub floats: *const f32,
    pub groups: usize,
    pub records: *mut u8,
    pub record: Record,
    pub centre: i32,
}

/// Plain loops, which the compiler vectorises for the tier `B`. Rust never fuses them, so all tiers agree.
pub struct Quantize<B>(PhantomData<B>);

const RUN: usize = 32;

impl<B> Kernel for Quantize<B> {
    type Args = Activations;

    #[inline(always)]
    unsafe fn run(&Activations { floats, groups, records, record, centre }: &Activations) {
        for group in 0..groups {
            let (floats, to) = (floats.add(group * record.len).cast::<[f32; RUN]>(), records.add(group * record.bytes));
            let largest = largest_magnitude(floats, record.len / RUN);
            // A NaN scale spoils exactly the outputs that use this group.
            let scale = if largest.is_finite() { largest / 127.0 } else { f32::NAN };
            to.add(record.scale_at).cast::<f32>().write(scale);
            for run in 0..record.len / RUN {
                write_run(&record, centre, to, run, &round(floats.add(run).read(), largest));
            }
        }
    }
}

/// NaN if there is one: as integers, magnitudes keep their order and NaN is above them all.
#[inline(always)]
unsafe fn largest_magnitude(floats: *const [f32; RUN], runs: usize) -> f32 {
    let mut largest = [0; RUN / 2];
    for run in 0..runs {
        for index in 0..RUN {
            let magnitude = (*floats.add(run))[index].to_bits() as i32 & i32::MAX;
            largest[index % (RUN / 2)] = largest[index % (RUN / 2)].max(magnitude);
        }
    }
    let mut most = 0;
    for index in 0..RUN / 2 {
        most = most.max(largest[index]);
    }
    f32::from_bits(most as u32)
}

/// The nearest codes, ties to even, with `largest` at 127.
#[inline(always)]
fn round(mut floats: [f32; RUN], largest: f32) -> [i32; RUN] {
    /// Adding it leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    /// The least magnitude that 127 can be divided by.
    const INVERTIBLE: f32 = f32::from_bits(0x02fe_0001);
    let mut codes = [0; RUN];
    let mut factor = 127.0;
    if !largest.is_finite() || largest == 0.0 {
        return codes;
    } else if largest >= INVERTIBLE {
        factor /= largest;
    } else {
        for index in 0..RUN {
            floats[index] /= largest;
        }
    }
    for index in 0..RUN {
        codes[index] = (floats[index] * factor + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    }
    codes
}

#[inline(always)]
unsafe fn write_run(record: &Record, centre: i32, to: *mut u8, run: usize, values: &[i32; RUN]) {
    let mut bytes = [0; RUN];
    // For each half of the run, the sums of the values that go to a lane's low word and to its high word.
    let mut sums = [[0; 2]; 2];
    for index in 0..RUN {
        bytes[index] = values[index] as i8;
    }
    for half in 0..2 {
        let mut by_byte = [0; 4];
        for step in 0..4 {
            for byte in 0..4 {
                by_byte[byte] += values[16 * half + 4 * step + byte];
            }
        }
        sums[half] = [by_byte[0] + by_byte[1], by_byte[2] + by_byte[3]];
    }
    to.add(run * RUN).cast::<[i8; RUN]>().write(bytes);

    let subs = if record.sub_len == RUN { 1 } else { 2 };
    if subs == 1 {
        sums[0] = [sums[0][0] + sums[1][0], sums[0][1] + sums[1][1]];
    }
    let words = to.add(record.len).cast::<i32>();
    for within in 0..subs {
        let (sub, [low, high]) = (run * subs + within, sums[within]);
        if record.centred {
            let in_words = (-centre * low) & 0xffff | (-centre * high) << 16;
            words.add(sub).write(if record.sums_in_words { in_words } else { -centre * (low + high) });
        } else if record.mins && record.len == RUN {
            words.cast::<f32>().write((low + high) as f32);
        } else if record.mins {
            let word = if cfg!(target_endian = "little") { sub } else { sub ^ 1 };
            words.cast::<i16>().add(word).write((low + high) as i16);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_magnitude_gets_127_on_either_side_of_where_its_inverse_overflows() {
        for bits in 0x02fd_fff0..0x02fe_0010 {
            let largest = f32::from_bits(bits);
            assert_eq!(round([-largest; RUN], largest), [-127; RUN], "{largest:e}");
        }
    }
}
