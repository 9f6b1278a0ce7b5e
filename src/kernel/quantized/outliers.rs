//! Activations so large that rounding beside them would erase the rest of their group. They stay in `f32`.
//!
//! A token's outliers are summed apart, in the order of depth, and join its other terms at the end of a piece. So
//! the bits don't depend on how the depth is cut into panels.

use core::marker::PhantomData;

use super::coding::Coding;
use super::decode::{Adjustment, Decode};
use super::panel::Decoded;
use super::record::Record;
use super::sums::MAX_VECTORS;
use crate::simd::{
    CodeDot, FloatsOf, Ints, IntsOf, Kernel, MAX_LANES, Vector, Vectors, across_lanes, opaque, transpose_sections,
    vectors_in,
};

/// An outlier's binary exponent is at least this far above that of its group's typical value.
const GAP: i32 = 4;
/// The typical value is the largest after this share of the group, or its least nonzero one if that is larger. So no
/// more than that are outliers.
const SHARE: usize = 8;
/// The activations that one mask covers.
const RUN: usize = 32;

const EXPONENT_SHIFT: u32 = f32::MANTISSA_DIGITS - 1;

#[derive(Clone, Copy)]
pub struct Outlier {
    /// Within the piece.
    index: u16,
    /// A bit for each run of its group that has any.
    runs: u16,
    value: f32,
}

impl Outlier {
    /// Ends a list: it lies beyond every piece.
    pub const END: Self = Self { index: u16::MAX, runs: 0, value: 0.0 };

    inline_fns! {
        pub fn block<C: Coding>(&self) -> usize { usize::from(self.index) / C::LEN }
        pub fn ends_list(&self) -> bool { self.index == Self::END.index }
        /// Whether a sub-block of its block meets any.
        pub fn shares<C: Coding>(&self, sub: usize) -> bool { C::SUBS == 1 || self.runs >> (sub * C::SUB_LEN / RUN) & 1 != 0 }
    }
}

/// What precedes a token's list, and carries its sums from one panel to the next.
pub struct Progress {
    sums: [[f32; MAX_LANES]; MAX_VECTORS],
    next: *const Outlier,
}

impl Progress {
    /// Its size with a list of the most outliers at that depth.
    #[inline]
    pub fn bytes_with_list(record: &Record, depth: usize) -> usize {
        let outliers = if record.headroom == 1.0 { depth / SHARE } else { depth };
        size_of::<Self>() + (outliers + 1) * size_of::<Outlier>()
    }
}

/// The values whose magnitudes have at least these bits.
#[inline(always)]
unsafe fn count_from<V: Ints>(floats: *const f32, len: usize, least: i32) -> usize {
    let mut count = V::zero();
    for run in 0..len / RUN {
        for vector in 0..vectors_in::<V>(RUN) {
            let bits = V::load(floats.add(run * RUN + vector * V::LANES).cast()).and(V::splat(i32::MAX));
            count = count.add(bits.add(V::splat(-least)).shift_right(31));
        }
    }
    len - across_lanes::<V, false>(count) as usize
}

/// The least magnitude of an outlier, if a group of finite values has any.
#[inline(always)]
pub unsafe fn threshold<V: Ints>(floats: *const f32, len: usize, largest: f32) -> Option<f32> {
    let near = (largest.to_bits() >> EXPONENT_SHIFT) as i32 - (GAP - 1);
    let near_largest = count_from::<V>(floats, len, near.max(0) << EXPONENT_SHIFT);
    if near_largest > len / SHARE {
        return None;
    }
    let most = (len / SHARE).min(count_from::<V>(floats, len, 1).saturating_sub(1));
    if near_largest > most {
        return None;
    }
    let (mut typical, mut bit) = (0, 128);
    while bit > 0 {
        typical |= if count_from::<V>(floats, len, (typical | bit) << EXPONENT_SHIFT) > most { bit } else { 0 };
        bit = opaque(bit as usize / 2) as i32;
    }
    Some(f32::from_bits(((typical + GAP) as u32) << EXPONENT_SHIFT))
}

/// Appends the values from `threshold` up to the list that ends at `*end`, and copies the group to `rest` with zeros
/// in their places. `first` is the group's place in the piece.
#[inline(always)]
pub unsafe fn take_out<V: Ints>(
    (floats, len): (*const f32, usize),
    threshold: f32,
    rest: *mut f32,
    (first, end): (usize, *mut *mut Outlier),
) {
    const BITS: [i32; RUN] = {
        let (mut bits, mut index) = ([0; RUN], 0);
        while index < RUN {
            (bits[index], index) = (1 << index, index + 1);
        }
        bits
    };
    let (start, mut runs) = (*end, 0);
    for run in 0..len / RUN {
        let mut kept = V::zero();
        for vector in 0..vectors_in::<V>(RUN) {
            let at = run * RUN + vector * V::LANES;
            let bits = V::load(floats.add(at).cast());
            let keeps =
                bits.and(V::splat(i32::MAX)).add(V::splat(-(threshold.to_bits() as i32))).shift_right_signed(31);
            bits.and(keeps).store(rest.add(at).cast());
            kept = kept.or(keeps.and(V::load(BITS[vector * V::LANES..].as_ptr().cast())));
        }
        let mut taken = !across_lanes::<V, false>(kept) as u32;
        runs |= u16::from(taken != 0) << run;
        while taken != 0 {
            let at = run * RUN + taken.trailing_zeros() as usize;
            (*end).write(Outlier { index: (first + at) as u16, runs: 0, value: *floats.add(at) });
            (*end, taken) = ((*end).add(1), taken & (taken - 1));
        }
    }
    // Kernels ask only a group's first.
    (*start).runs = runs;
}

/// Adds an outlier times the weights that it meets in a decoded block.
#[cfg_attr(not(unoptimised), inline(always))]
pub unsafe fn add_term<D: CodeDot, F: Decode>(
    sum: FloatsOf<D>,
    block: &Decoded<D::Base, F::Coding>,
    in_sections: bool,
    &Outlier { index, mut value, .. }: &Outlier,
) -> FloatsOf<D> {
    let Adjustment { flip, sub_scale_shift } = const { Adjustment::new::<D, F::Coding>() };
    let index = usize::from(index) % F::Coding::LEN;
    let codes = block.codes_at(0).cast::<IntsOf<D>>();
    let four = if in_sections {
        transpose_sections(codes.add(index / 16 * 4).cast::<[IntsOf<D>; 4]>().read_unaligned())[index / 4 % 4]
    } else {
        codes.add(index / 4).read_unaligned()
    };
    let code = four.shift_left(24 - 8 * (index as u32 % 4));
    let code = if F::Coding::SIGNED && flip == 0 { code.shift_right_signed(24) } else { code.shift_right(24) };
    let sub = index / F::Coding::SUB_LEN;
    let code = block.moved(sub, code.add(Vector::splat(-F::CENTRE - i32::from(flip))));
    let (scale, min) = block.scale_and_min_of(sub, 16 - sub_scale_shift);
    let mut weight = if F::Coding::MINS { code.mul_add(scale, min) } else { code.mul(scale) };
    // The headroom goes back into whichever factor it can't overflow before the term does.
    if F::HEADROOM != 1.0 && value.abs() < 1.0 {
        value *= F::HEADROOM;
    } else if F::HEADROOM != 1.0 {
        weight = weight.mul(Vector::splat(F::HEADROOM));
    }
    weight.mul_add(Vector::splat(value), sum)
}

/// The outliers of some tokens times a panel of decoded blocks. Strides are in bytes.
///
/// A kernel's caller promises each token's [`Progress`] and list; the piece's `blocks` in the panel, which come in
/// order; and all of the tile's sums, which the other kernels have finished with if the panel is the last.
pub struct OutlierArgs {
    pub progress: *mut u8,
    pub stride: isize,
    pub tokens: usize,
    pub panel: *mut u8,
    pub vector_stride: usize,
    pub blocks: core::ops::Range<usize>,
    pub last: bool,
    pub sums: *mut u8,
    pub sums_stride: isize,
}

pub struct AddOutliers<D, F>(PhantomData<(D, F)>);

impl<D: CodeDot, F: Decode> Kernel for AddOutliers<D, F> {
    type Args = OutlierArgs;

    #[inline(always)]
    unsafe fn run(lists: &OutlierArgs) {
        let (vectors, vector_bytes) = (D::Base::TILE.code_vectors, size_of::<FloatsOf<D>>());
        for token in 0..lists.tokens as isize {
            let progress = lists.progress.offset(token * lists.stride).cast::<Progress>();
            let mut next = progress.add(1).cast::<Outlier>().cast_const();
            if (*next).ends_list() {
                continue;
            }
            let (mut sums, carried) = ([FloatsOf::<D>::zero(); MAX_VECTORS], (&raw mut (*progress).sums).cast::<u8>());
            if lists.blocks.start > 0 {
                next = (*progress).next;
                for vector in 0..vectors {
                    sums[vector] = Vector::load(carried.add(vector * vector_bytes));
                }
            }
            while (*next).block::<F::Coding>() < lists.blocks.end {
                let block = (*next).block::<F::Coding>() - lists.blocks.start;
                let start = lists.panel.add(block * Decoded::<D::Base, F::Coding>::BYTES);
                for vector in 0..vectors {
                    let block = Decoded::new(start.add(vector * lists.vector_stride));
                    sums[vector] = add_term::<D, F>(sums[vector], &block, false, &*next);
                }
                next = next.add(1);
            }
            (&raw mut (*progress).next).write(next);
            for vector in 0..vectors {
                if lists.last {
                    let place = lists.sums.offset(token * lists.sums_stride).add(vector * vector_bytes);
                    sums[vector].add(Vector::load(place)).store(place);
                } else {
                    sums[vector].store(carried.add(vector * vector_bytes));
                }
            }
        }
    }
}
