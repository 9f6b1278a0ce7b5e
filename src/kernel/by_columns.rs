//! A few rows by bytes that run along their columns, read in whole vectors where they lie.
//!
//! A lane holds four columns of one step, but the multipliers add along the depth. So two steps trade words, which
//! needs no shuffle across lanes. Column `4 * lane + j` then has its sum in vector `j`, until the sums are written.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::source::Source;
use crate::simd::{ByteMultiply, Ints, Kernel, LaneGroup, LaneKind, MAX_LANES, ZERO_BYTE, hidden, opaque};
use crate::support::CacheLine;

/// The most sums of a call, with each row's rounded up to whole cache lines of the right operand.
pub const MAX_BY_COLUMNS_SUMS: usize = 4096;
/// The steps that are read side by side.
const STEPS: usize = 8;

/// `sums = left * right`, or `+=`. Strides are in bytes.
///
/// A kernel's caller promises that no size is 0; that `left` is packed, in whole lanes padded with zeros; that `right`
/// is readable; and that the sums have contiguous rows and are writable, and readable if it `adds`.
pub struct ByColumnsArgs {
    pub left: *const u8,
    pub left_stride: isize,
    pub right: *const u8,
    pub right_step: isize,
    pub sums: *mut u8,
    pub sums_stride: isize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub adds: bool,
    /// How many bytes beyond its loads it prefetches.
    pub ahead: isize,
}

/// `SIGNED` is the right operand's type.
pub struct ByColumns<M, S, const SIGNED: bool>(PhantomData<(M, S)>);

impl<V: Ints, M: ByteMultiply<Vector = V>, S: Source<Vector = V>, const SIGNED: bool> ByColumns<M, S, SIGNED> {
    const IN_WORDS: bool = matches!(M::GROUP, LaneGroup::TwoWords);

    /// For each pair of steps: what multiplies the first column of a word, and the second.
    #[inline(always)]
    unsafe fn factors(left: *const u8, steps: usize) -> [[V; 2]; STEPS / 2] {
        let mut factors = [[V::zero(); 2]; STEPS / 2];
        for pair in 0..STEPS / 2 {
            if 2 * pair < steps && Self::IN_WORDS {
                factors[pair] = [M::spread(left.add(4 * pair)); 2];
            } else if 2 * pair < steps {
                let lane = u32::from_le_bytes([*left.add(2 * pair), 0, *left.add(2 * pair + 1), 0]);
                factors[pair] = [V::splat(lane as i32), V::splat((lane << 8) as i32)];
            }
        }
        factors
    }

    #[inline(always)]
    unsafe fn add(to: *mut [V; 4], factors: &[[V; 2]; STEPS / 2], mut from: *const u8, stride: isize, ahead: isize) {
        let (mut sums, low_words) = (to.read(), V::splat(0xffff));
        for pair in 0..STEPS / 2 {
            let mut two = [V::zero(); 2];
            for step in 0..2 {
                V::prefetch(from, ahead);
                two[step] = match Self::IN_WORDS {
                    true => V::load(from).xor(V::splat_bytes(if SIGNED { 0x80 } else { 0 })),
                    false => S::load(from),
                };
                from = hidden(from.wrapping_offset(stride));
            }
            // Pinned, or LLVM makes a slower permutation of each.
            let moved = [two[1].shift_left(16).pinned(), two[0].shift_right(16).pinned()];
            let traded = [two[0].and(low_words).or(moved[0]), two[1].and(V::splat(!0xffff)).or(moved[1])];
            for column in 0..4 {
                let right = match traded[column / 2] {
                    words if !Self::IN_WORDS => words,
                    words if column % 2 == 0 => S::panel_order(words.and(V::splat_words(0xff))),
                    words => S::panel_order(words.pick_bytes([1, ZERO_BYTE, 3, ZERO_BYTE])),
                };
                sums[column] = M::accumulate_spread(sums[column], factors[pair][column % 2], right);
            }
        }
        to.write(sums);
    }

    /// Puts a row's sums in order.
    #[inline(always)]
    unsafe fn write(sums: *const [V; 4], left: *const u8, to: *mut i32, args: &ByColumnsArgs) {
        // Signed bytes went into words with 128 added.
        let depth = if Self::IN_WORDS && SIGNED { args.depth } else { 0 };
        let excess = (0..depth).fold(0_i32, |sum, step| sum.wrapping_add(left.cast::<i16>().add(step).read().into()));
        let (mut ordered, mut first) = ([0_i32; 4 * MAX_LANES], 0);
        while first < args.columns {
            let four = sums.cast::<i32>().add(first);
            for lane in 0..V::LANES {
                for vector in 0..4 {
                    ordered[4 * lane + vector] = four.add(vector * V::LANES + lane).read();
                }
            }
            let count = (args.columns - first).min(4 * V::LANES);
            let new = &ordered[if first == 0 { 0 } else { 4 * V::LANES - count }..];
            for column in 0..count {
                let old = if args.adds { to.add(first + column).read() } else { 0 };
                to.add(first + column).write(old.wrapping_add(new[column]).wrapping_sub(excess.wrapping_mul(128)));
            }
            first = opaque(first + 4 * V::LANES);
        }
    }
}

impl<V: Ints, M: ByteMultiply<Vector = V>, S: Source<Vector = V>, const SIGNED: bool> Kernel
    for ByColumns<M, S, SIGNED>
{
    type Args = ByColumnsArgs;
    const HOT_LANES: Option<LaneKind> = Some(LaneKind::I32);

    #[inline(always)]
    unsafe fn run(args: &ByColumnsArgs) {
        let mut held = MaybeUninit::<[CacheLine; MAX_BY_COLUMNS_SUMS / 16]>::uninit();
        let (held, size, element) = (held.as_mut_ptr().cast::<[V; 4]>(), size_of::<V>(), 4 / M::GROUP.elements());
        let (vectors, ahead) = (args.columns.div_ceil(size), args.ahead);
        invariant!(args.rows * vectors * size <= MAX_BY_COLUMNS_SUMS);
        held.write_bytes(0, args.rows * vectors);
        let (mut padded, last) = ([V::zero(); STEPS], args.columns.saturating_sub(size));
        for first in (0..args.depth).step_by(STEPS) {
            let (right, live) = (args.right.offset(first as isize * args.right_step), STEPS.min(args.depth - first));
            let is_whole = live == STEPS && args.columns >= size;
            for row in 0..args.rows {
                let factors =
                    Self::factors(args.left.offset(row as isize * args.left_stride).add(first * element), live);
                for vector in 0..vectors {
                    // The last vector steps back to end at the last column.
                    let (mut from, mut stride) = (right.add((vector * size).min(last)), args.right_step);
                    if !is_whole {
                        // The steps after these are multiplied by 0.
                        for step in 0..opaque(live) {
                            padded[step % STEPS] =
                                V::load_bytes(from.offset(step as isize * stride), size.min(args.columns));
                        }
                        (from, stride) = (padded.as_ptr().cast(), size as isize);
                    }
                    Self::add(held.add(row * vectors + vector), &factors, from, stride, ahead);
                }
            }
        }
        for row in 0..args.rows as isize {
            let (left, to) = (args.left.offset(row * args.left_stride), args.sums.offset(row * args.sums_stride));
            Self::write(held.add(row as usize * vectors), left, to.cast(), args);
        }
    }
}
