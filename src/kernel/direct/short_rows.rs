//! A matvec over rows so short that a vector holds several.

use core::marker::PhantomData;

use super::args::DirectArgs;
use crate::kernel::scaling::Scaling;
use crate::simd::{CornerKernel, Lane, MAX_LANES, Vector, opaque};

/// The longest rows.
pub const MAX_SLOT: usize = 8;

/// Each column of `right` gets a slot of `SLOT` lanes, at most a vector, and neighbouring lanes are added until
/// each has one.
///
/// A repeat is one row. The depth is over half of a slot, both operands run along it, and `right` has no gaps. The
/// columns are whole vectors, and follow each other in the sums.
pub struct ShortRows<V, const SLOT: usize>(PhantomData<V>);

impl<V: Vector, const SLOT: usize> ShortRows<V, SLOT> {
    /// By depth: the permutations that repeat a row in every slot, and that give each row its own. Lanes beyond the depth
    /// take the last, which is 0 after a partial load.
    const SPREADS: [[[i32; MAX_LANES]; 2]; SLOT] = {
        let (mut spreads, words, mut index) = ([[[0; MAX_LANES]; 2]; SLOT], size_of::<V::Lane>() / 4, 0);
        while index < SLOT * 2 * V::LANES * words {
            let (depth, apart, word) = (index % SLOT + 1, index / SLOT % 2, index / SLOT / 2);
            let (slot, step) = (word / words / SLOT, word / words % SLOT);
            let lane = if step < depth { apart * slot * depth + step } else { V::LANES - 1 };
            spreads[depth - 1][apart][word] = (lane * words + word % words) as i32;
            index += 1;
        }
        spreads
    };

    #[inline(always)]
    unsafe fn row<const FULL: bool>(
        args: &DirectArgs,
        left: V,
        mut right: *const u8,
        to: *mut u8,
        spread: &[i32; MAX_LANES],
    ) {
        let (lanes, Scaling { alpha, beta }) = (V::LANES / SLOT * args.depth, args.factors);
        let (mut offset, end, scales) = (0, args.columns * size_of::<V::Lane>(), args.scales);
        while offset < end {
            let mut sums = [V::zero(); SLOT];
            for vector in 0..SLOT {
                let rows = if FULL { V::load(right) } else { V::load_part(right, lanes) };
                sums[vector] = left.mul(if FULL || SLOT == V::LANES { rows } else { rows.permute(spread) });
                right = right.wrapping_add(if FULL { size_of::<V>() } else { lanes * size_of::<V::Lane>() });
            }
            unrolled!(for round in 0..SLOT.ilog2() => {
                for pair in 0..SLOT >> (round + 1) {
                    sums[pair] = sums[2 * pair].add_pairs(sums[2 * pair + 1]);
                }
            });
            if scales {
                sums[0] = sums[0].mul(V::splat(Lane::from_f64(alpha)));
                if beta != 0.0 {
                    sums[0] = V::load(to.add(offset)).pinned().mul_add(V::splat(Lane::from_f64(beta)), sums[0]);
                }
            }
            sums[0].store(to.add(offset));
            offset = opaque(offset + size_of::<V>());
        }
    }
}

impl<V: Vector, const SLOT: usize> CornerKernel for ShortRows<V, SLOT> {
    type Args = DirectArgs;

    #[inline(always)]
    unsafe fn run(args: &DirectArgs, left: *const u8, right: *const u8, to: *mut u8) {
        let [repeat, spread] = (const { &Self::SPREADS }).get_unchecked(args.depth - 1);
        for row in 0..args.repeats.count as isize {
            let left = V::load_part(left.offset(row * args.repeats.left), args.depth).permute(repeat);
            match SLOT == 2 || args.depth == SLOT {
                true => Self::row::<true>(args, left, right, to.offset(row * args.repeats.sums), spread),
                false => Self::row::<false>(args, left, right, to.offset(row * args.repeats.sums), spread),
            }
        }
    }
}
