//! Outer-product tiles. The last of several vectors steps back to end at the last column, so only a tile of one vector
//! has partial loads and stores.

use core::marker::PhantomData;

use super::args::DirectArgs;
use crate::kernel::scaling::Scaling;
use crate::simd::{CornerKernel, Lane, MAX_LANES, Vector, hidden, opaque};
use crate::support::CACHE_LINE;

pub const MAX_TILE_VECTORS: usize = 4;
/// The rows of a tile of one vector: enough sums to keep the multipliers busy.
pub const MAX_TILE_ROWS: usize = 8;

/// The most rows and columns of a narrow tile. Its width is a constant, it reads `right` lane by lane, and it
/// never scales.
pub const NARROW: usize = 4;

/// The columns end in its last vector, and follow each other in the sums and, unless it is narrow, in `right`.
///
/// `COLUMNS` is 0 unless it is narrow. Up to `CHAINS` sets of sums take steps in turn, where one would wait for itself.
pub struct OuterTile<V, const ROWS: usize, const VECTORS: usize, const CHAINS: usize, const COLUMNS: usize = 0>(
    PhantomData<V>,
);

impl<V: Vector, const ROWS: usize, const VECTORS: usize, const CHAINS: usize, const COLUMNS: usize>
    OuterTile<V, ROWS, VECTORS, CHAINS, COLUMNS>
{
    /// Where a vector starts within a row.
    #[inline(always)]
    fn offset(vector: usize, columns: usize) -> usize {
        size_of::<V::Lane>() * if vector > 0 && vector + 1 == VECTORS { columns - V::LANES } else { vector * V::LANES }
    }

    #[inline(always)]
    unsafe fn load(row: *const u8, vector: usize, columns: usize) -> V {
        if VECTORS == 1 { V::load_part(row, columns) } else { V::load(row.add(Self::offset(vector, columns))) }
    }

    #[inline(always)]
    unsafe fn gather(row: *const u8, stride: isize) -> V {
        let mut lanes = [V::Lane::ZERO; MAX_LANES];
        for column in 0..COLUMNS {
            lanes[column] = row.offset(column as isize * stride).cast::<V::Lane>().read_unaligned();
        }
        V::load(lanes.as_ptr().cast())
    }

    /// `thirds` reach three rows each, in an addressing mode.
    #[inline(always)]
    unsafe fn step(
        sums: &mut [[V; VECTORS]; ROWS],
        args: &DirectArgs,
        thirds: &mut [*const u8; 3],
        right: &mut *const u8,
    ) {
        let mut held = [V::zero(); VECTORS];
        for vector in 0..VECTORS {
            held[vector] = if COLUMNS > 0 {
                Self::gather(*right, args.right_stride)
            } else {
                Self::load(*right, vector, args.columns)
            };
        }
        for row in 0..ROWS {
            let left = V::broadcast(thirds[row / 3].offset((row % 3) as isize * args.left_stride));
            for vector in 0..VECTORS {
                let sum = held[vector].mul_add(left, sums[row][vector]);
                sums[row][vector] = if VECTORS > 2 { sum.pinned() } else { sum };
            }
        }
        for third in 0..ROWS.div_ceil(3) {
            thirds[third] = thirds[third].wrapping_offset(args.left_step);
        }
        *right = right.wrapping_offset(args.right_step);
    }

    #[inline(always)]
    unsafe fn multiply(args: &DirectArgs, left: *const u8, mut right: *const u8) -> [[V; VECTORS]; ROWS] {
        let (mut sums, mut steps) = ([[V::zero(); VECTORS]; ROWS], args.depth);
        let mut thirds = [left; 3];
        for third in 1..ROWS.div_ceil(3) {
            thirds[third] = hidden(thirds[third - 1].wrapping_offset(args.left_stride.wrapping_mul(3)));
        }
        let chains = const {
            if ROWS * VECTORS > 5 {
                1
            } else if ROWS * VECTORS > 2 {
                CHAINS.div_ceil(2)
            } else {
                CHAINS
            }
        };
        if chains > 1 && steps > 16 {
            let mut each = [sums; CHAINS];
            while steps > chains {
                for chain in 0..chains {
                    Self::step(&mut each[chain], args, &mut thirds, &mut right);
                    (thirds[0], right) = (hidden(thirds[0]), hidden(right));
                }
                steps = opaque(steps) - chains;
            }
            sums = each[0];
            for index in ROWS * VECTORS..chains * ROWS * VECTORS {
                let (chain, row, vector) = (index / VECTORS / ROWS, index / VECTORS % ROWS, index % VECTORS);
                sums[row][vector] = sums[row][vector].add(each[chain][row][vector]);
            }
        }
        core::hint::assert_unchecked(steps > 0);
        while steps > 0 {
            Self::step(&mut sums, args, &mut thirds, &mut right);
            steps = opaque(steps) - 1;
        }
        sums
    }

    #[inline(always)]
    unsafe fn fetch(mut row: *const u8, stride: isize, bytes: usize) {
        for _ in 0..opaque(ROWS) {
            for line in 0..bytes.div_ceil(CACHE_LINE) {
                V::prefetch(row, (line * CACHE_LINE) as isize);
            }
            row = row.wrapping_offset(stride);
        }
    }

    /// Reads all the old sums before any is written, since vectors overlap.
    #[inline(always)]
    unsafe fn scale(
        sums: &mut [[V; VECTORS]; ROWS],
        Scaling { alpha, beta }: Scaling,
        mut old: *const u8,
        args: &DirectArgs,
    ) {
        let alpha = V::splat(Lane::from_f64(alpha));
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                sums[row][vector] = sums[row][vector].mul(alpha);
            }
        }
        if beta != 0.0 {
            let beta = V::splat(Lane::from_f64(beta));
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    sums[row][vector] = Self::load(old, vector, args.columns).mul_add(beta, sums[row][vector]);
                }
                old = hidden(old.wrapping_offset(args.sums_stride));
            }
        }
    }

    #[inline(always)]
    unsafe fn store(sums: &[[V; VECTORS]; ROWS], mut to: *mut u8, stride: isize, columns: usize) {
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                match VECTORS {
                    1 => sums[row][0].store_part(to, columns),
                    _ => sums[row][vector].store(to.add(Self::offset(vector, columns))),
                }
            }
            to = to.wrapping_offset(stride);
        }
    }
}

impl<V: Vector, const ROWS: usize, const VECTORS: usize, const CHAINS: usize, const COLUMNS: usize> CornerKernel
    for OuterTile<V, ROWS, VECTORS, CHAINS, COLUMNS>
{
    type Args = DirectArgs;

    #[inline(always)]
    unsafe fn run(mut args: &DirectArgs, mut left: *const u8, mut right: *const u8, mut to: *mut u8) {
        let mut count = args.repeats.count;
        loop {
            let mut sums = Self::multiply(args, left, right);
            args = &*hidden(args);
            if let (0, Some(scaling)) = (COLUMNS, args.scaling()) {
                Self::scale(&mut sums, scaling, to, args);
            }
            if COLUMNS == 0 && VECTORS > 1 && args.sums_ahead != 0 {
                Self::fetch(to.wrapping_offset(args.sums_ahead), args.sums_stride, VECTORS * size_of::<V>());
            }
            Self::store(&sums, to, args.sums_stride, if COLUMNS > 0 { COLUMNS } else { args.columns });
            count -= 1;
            if count == 0 {
                return;
            }
            (left, right) = (left.offset(args.repeats.left), right.offset(args.repeats.right));
            to = to.offset(args.repeats.sums);
        }
    }
}
