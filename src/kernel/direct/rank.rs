//! Products of so few steps that writing the output takes the time: a scaled vector, an outer product.

use core::marker::PhantomData;

use super::args::DirectArgs;
use crate::kernel::scaling::Scaling;
use crate::simd::{CornerKernel, Lane, Vector, opaque};

pub const MAX_RANK_DEPTH: usize = 4;

/// Writes a row at a time, as one stream of aligned vectors. Each sum is the same wherever those start.
///
/// A repeat is one row. The columns follow each other in `right` and in the sums. If it scales, they are at least a vector.
pub struct RankUpdate<V, const DEPTH: usize>(PhantomData<V>);

impl<V: Vector, const DEPTH: usize> RankUpdate<V, DEPTH> {
    /// The vector that starts `offset` bytes into the row at `to`.
    #[inline(always)]
    unsafe fn sums(
        left: &[V; DEPTH],
        right: &[*const u8; DEPTH],
        to: *const u8,
        offset: usize,
        scaling: Option<Scaling>,
    ) -> V {
        let mut sums = V::zero();
        for step in 0..DEPTH {
            sums = V::load(right[step].add(offset)).mul_add(left[step], sums);
        }
        let Some(Scaling { alpha, beta }) = scaling else { return sums };
        let sums = sums.mul(V::splat(Lane::from_f64(alpha)));
        if beta == 0.0 { sums } else { V::load(to.add(offset)).pinned().mul_add(V::splat(Lane::from_f64(beta)), sums) }
    }

    /// For at most a vector of columns, which stay in registers.
    #[inline(always)]
    unsafe fn short_rows(args: &DirectArgs, mut left: *const u8, right: *const u8, mut to: *mut u8) {
        let (&DirectArgs { columns, left_step, repeats, .. }, mut held) = (args, [V::zero(); DEPTH]);
        for step in 0..DEPTH {
            held[step] = V::load_part(right.offset(step as isize * args.right_step), columns);
        }
        let mut count = repeats.count;
        while count > 0 {
            let mut sums = V::zero();
            for step in 0..DEPTH {
                sums = held[step].mul_add(V::broadcast(left.offset(step as isize * left_step)), sums);
            }
            sums.store_part(to, columns);
            (left, to, count) =
                (left.wrapping_offset(repeats.left), to.wrapping_offset(repeats.sums), opaque(count) - 1);
        }
    }

    #[inline(always)]
    unsafe fn rows(args: &DirectArgs, left: *const u8, right: *const u8, to: *mut u8, scaling: Option<Scaling>) {
        let (vector, mut steps) = (size_of::<V>(), [right; DEPTH]);
        for step in 1..DEPTH {
            steps[step] = right.offset(step as isize * args.right_step);
        }
        let (&DirectArgs { left_step, repeats, sums_ahead: ahead, .. }, last) =
            (args, args.columns * size_of::<V::Lane>() - vector);
        for row in 0..repeats.count as isize {
            let (mut factors, to) = ([V::zero(); DEPTH], to.offset(row * repeats.sums));
            for step in 0..DEPTH {
                factors[step] = V::broadcast(left.offset(row * repeats.left + step as isize * left_step));
            }
            // These two overlap the rest, so they are read first and written last.
            let ends = [Self::sums(&factors, &steps, to, 0, scaling), Self::sums(&factors, &steps, to, last, scaling)];
            let mut offset = vector - to.addr() % vector;
            while scaling.is_none() && offset + vector < last {
                for half in [offset, offset + vector] {
                    V::prefetch(to.add(half), ahead);
                    Self::sums(&factors, &steps, to, half, None).store(to.add(half));
                }
                offset = opaque(offset + 2 * vector);
            }
            while offset < last {
                Self::sums(&factors, &steps, to, offset, scaling).store(to.add(offset));
                offset = opaque(offset + vector);
            }
            ends[0].store(to);
            ends[1].store(to.add(last));
        }
    }
}

impl<V: Vector, const DEPTH: usize> CornerKernel for RankUpdate<V, DEPTH> {
    type Args = DirectArgs;

    #[inline(always)]
    unsafe fn run(args: &DirectArgs, left: *const u8, right: *const u8, to: *mut u8) {
        match args.scaling() {
            None if args.columns <= V::LANES => Self::short_rows(args, left, right, to),
            None => Self::rows(args, left, right, to, None),
            scaling => Self::rows(args, left, right, to, scaling),
        }
    }
}
