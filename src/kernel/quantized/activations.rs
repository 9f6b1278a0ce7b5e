//! Quantizes activations to bytes, with the sums that each format's arithmetic needs beside them.

use core::marker::PhantomData;

use super::coding::MAX_BLOCK_LEN;
use super::outliers::{Outlier, take_out, threshold};
use super::record::{Record, RecordSums, SHORT_RUN};
use crate::simd::{BaseInts, Floats, Ints, Kernel, LaneKind, ROUNDER, Vector, Vectors, across_lanes, vectors_in};

/// A kernel's caller promises that `groups` whole groups of floats are readable, and as many records writable; and
/// that `outliers` holds the end of a list with room for theirs, which the kernel moves on.
pub struct QuantizeArgs {
    pub floats: *const f32,
    pub groups: usize,
    /// The place of the first float in its piece.
    pub first: usize,
    pub records: *mut u8,
    pub outliers: *mut *mut Outlier,
    pub record: Record,
    pub centre: i32,
}

/// No float step is fused, so all tiers agree.
pub struct Quantize<B>(PhantomData<B>);

/// Every sub-block is one or two of these.
const RUN: usize = 16;
/// How many bytes beyond its loads the kernel prefetches.
const AHEAD: isize = 2048;
/// The least magnitude that 127 can be divided by.
const INVERTIBLE: f32 = f32::from_bits(0x02fe_0001);

impl<B: Vectors> Kernel for Quantize<B> {
    type Args = QuantizeArgs;
    const HOT_LANES: Option<LaneKind> = Some(LaneKind::I32);

    #[inline(always)]
    unsafe fn run(&QuantizeArgs { floats, groups, first, records, outliers, record, centre }: &QuantizeArgs) {
        let mut changed = core::mem::MaybeUninit::<[f32; MAX_BLOCK_LEN]>::uninit();
        let changed = changed.as_mut_ptr().cast::<f32>();
        // No scale from here on could take the headroom.
        let too_large = if record.headroom == 1.0 { f32::INFINITY } else { f32::MAX / record.headroom * 64.0 };
        for group in 0..groups {
            let (mut floats, to) = (floats.add(group * record.len), records.add(group * record.bytes));
            let mut largest = largest_magnitude::<BaseInts<B>>(floats, record.len);
            if largest.is_finite() {
                let threshold = threshold::<BaseInts<B>>(floats, record.len, largest).unwrap_or(too_large);
                if largest >= threshold {
                    let place = (first + group * record.len, outliers);
                    take_out::<BaseInts<B>>((floats, record.len), threshold.min(too_large), changed, place);
                    (floats, largest) = (changed, largest_magnitude::<BaseInts<B>>(changed, record.len));
                }
            }
            let (mut scale, mut factor) = (largest / 127.0, 1.0);
            if (INVERTIBLE..=f32::MAX).contains(&largest) {
                factor = 127.0 / largest;
            } else {
                (floats, scale) = (changed, rescale(floats, record.len, largest, changed));
            }
            to.add(record.scale_at).cast::<f32>().write(scale * record.headroom);
            let factor = B::F32::splat(factor);
            for sub in 0..if record.sub_len > RUN { record.len / (2 * RUN) } else { record.len / RUN } {
                let first = sub * record.sub_len;
                let mut sums = Self::write_run(&record, floats.add(first), factor, to.add(first));
                if record.sub_len > RUN {
                    sums = sums.add(Self::write_run(&record, floats.add(first + RUN), factor, to.add(first + RUN)));
                }
                Self::write_sum(&record, centre, to.add(record.sums_at), sub, sums);
            }
            if record.has_other_sums {
                write_other_sums(&record, centre, to);
            }
        }
    }
}

impl<B: Vectors> Quantize<B> {
    /// Writes the nearest codes, ties to even. Returns lanes that add up to the run's sum: for a centre, with the
    /// last two of every four codes in the high word.
    #[inline(always)]
    unsafe fn write_run(record: &Record, floats: *const f32, factor: B::F32, to: *mut u8) -> BaseInts<B> {
        const PLACES: [[i32; 4]; RUN / 4] = [[1, 1, 1 << 16, 1 << 16]; RUN / 4];
        let mut sums = BaseInts::<B>::zero();
        for vector in 0..vectors_in::<B::F32>(RUN) {
            let first = vector * B::F32::LANES;
            let rounded = B::F32::load(floats.add(first).cast()).mul(factor).add(Vector::splat(ROUNDER));
            let mut codes = rounded.to_bits().add(Vector::splat(-(ROUNDER.to_bits() as i32)));
            let terms = match record.sums {
                RecordSums::Signs => {
                    let masks = codes.shift_right_signed(31);
                    masks.store_bytes(to.add(record.len + first));
                    codes = codes.add(masks).xor(masks);
                    codes.and(masks)
                }
                RecordSums::Centre { in_words: true } => {
                    codes.mul(Vector::load(PLACES.as_ptr().cast::<i32>().add(first).cast()))
                }
                _ => codes,
            };
            codes.store_bytes(to.add(first));
            sums = sums.add(terms);
        }
        sums
    }

    #[inline(always)]
    unsafe fn write_sum(record: &Record, centre: i32, to: *mut u8, sub: usize, sums: BaseInts<B>) {
        let sum = across_lanes::<_, false>(sums);
        let word = to.cast::<i32>().wrapping_add(sub);
        match record.sums {
            RecordSums::None => {}
            RecordSums::Signs => word.write(sum),
            RecordSums::Centre { in_words } => {
                let start = sum.wrapping_mul(-centre);
                // A negative low word has borrowed from the high one.
                word.write(if in_words { start.wrapping_add((start & 0x8000) << 1) } else { start });
            }
            RecordSums::Floats => word.cast::<f32>().write(sum as f32),
            RecordSums::Words => to.cast::<i16>().add(sub ^ usize::from(cfg!(target_endian = "big"))).write(sum as i16),
        }
    }
}

/// Makes from a record's codes the sums that few codings need: those of runs that are not sub-blocks, or floats after another kind.
#[inline(never)]
unsafe fn write_other_sums(record: &Record, centre: i32, to: *mut u8) {
    let codes = to.cast::<i8>();
    if record.run_len == SHORT_RUN {
        for run in 0..record.len / SHORT_RUN {
            let [a, b, c, d, e, f, g, h] = codes.cast::<[i8; SHORT_RUN]>().add(run).read().map(i16::from);
            let words = [a + b + e + f, c + d + g + h].map(|sum| sum.wrapping_mul(-centre as i16));
            to.add(record.sums_at).cast::<[i16; 2]>().add(run).write(words);
        }
        return;
    } else if record.run_len > record.sub_len {
        let sums =
            core::slice::from_raw_parts_mut(to.add(record.sums_at).cast::<[i16; 2]>(), record.len / record.sub_len);
        sums[0] = [0, 1].map(|word| sums.iter().fold(0, |all: i16, sum| all.wrapping_add(sum[word])));
        return;
    }
    for sub in 0..record.len / record.sub_len {
        let terms = (0..record.sub_len).map(|at| i32::from(*codes.add(sub * record.sub_len + at)));
        // These are then magnitudes, and the negative ones have been summed.
        let negative =
            if record.sums == RecordSums::Signs { *to.add(record.sums_at).cast::<i32>().add(sub) } else { 0 };
        to.add(record.floats_at).cast::<f32>().add(sub).write((terms.sum::<i32>() - 2 * negative) as f32);
    }
}

/// NaN if there is one: as integers, magnitudes keep their order and NaN is above them all.
#[inline(always)]
unsafe fn largest_magnitude<V: Ints>(floats: *const f32, len: usize) -> f32 {
    let mut largest = V::zero();
    for pair in 0..len / (2 * RUN) {
        for run in 0..2 {
            V::prefetch(floats.add((2 * pair + run) * RUN).cast(), AHEAD);
        }
        for vector in 0..vectors_in::<V>(2 * RUN) {
            let bits = V::load(floats.add(2 * RUN * pair + vector * V::LANES).cast());
            largest = largest.max(bits.and(V::splat(i32::MAX)));
        }
    }
    f32::from_bits(across_lanes::<V, true>(largest) as u32)
}

/// The scale of a group whose largest magnitude has no inverse, with the group in its units in `to`.
///
/// A subnormal scale is rounded up, and the codes follow it, so that its lack of bits costs them none.
#[cold]
unsafe fn rescale(floats: *const f32, len: usize, largest: f32, to: *mut f32) -> f32 {
    let scale = largest / 127.0;
    let scale = if f64::from(scale) * 127.0 < f64::from(largest) { scale.next_up() } else { scale };
    let usable = largest.is_finite() && largest != 0.0;
    for index in 0..len {
        to.add(index).write(if usable { *floats.add(index) / scale } else { 0.0 });
    }
    // A NaN scale spoils exactly the outputs that use this group.
    if largest.is_finite() { scale } else { f32::NAN }
}
