//! Outer-product tiles for tiny float products, whose cost is mostly that of getting in and out.
//!
//! All that a plan can know beforehand is in [`TinyArgs`], and the three pointers come in registers. The last of
//! several vectors steps back to end at the last column, so only a tile of one vector has partial loads and stores.

use core::marker::PhantomData;

use super::scaling::Scaling;
use crate::simd::{CornerKernel, Lane, MAX_LANES, Vector, opaque};

/// Two or three vectors at a time cover any number of them but one.
pub const MAX_TINY_VECTORS: usize = 3;

/// The most rows and columns of a narrow tile. Its width is a constant, it reads `right` lane by lane, and it
/// never scales.
pub const NARROW: usize = 4;

/// Evenly spaced tiles of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that `depth` is not 0 and that the columns end in the kernel's last vector; and that,
/// for the kernel's rows in each repeat, all steps of `left` and `right` are readable and the sums are writable,
/// and readable too unless beta is 0. Consecutive elements of `sums` are consecutive columns.
#[derive(Clone, Copy)]
pub struct TinyArgs {
    pub depth: usize,
    pub columns: usize,
    pub left_stride: isize,
    pub left_step: isize,
    /// From column to column: one lane, unless the tile is narrow.
    pub right_stride: isize,
    pub right_step: isize,
    pub sums_stride: isize,
    /// `None` if it is plain, as it must be for a narrow tile.
    pub scaling: Option<Scaling>,
    pub repeats: Repeats,
}

/// Strips of a product or entries of a batch, at least one, and the strides between them.
#[derive(Clone, Copy)]
pub struct Repeats {
    pub count: usize,
    pub left: isize,
    pub right: isize,
    pub sums: isize,
}

/// `COLUMNS` is 0 unless the tile is narrow.
pub struct TinyTile<V, const ROWS: usize, const VECTORS: usize, const COLUMNS: usize = 0>(PhantomData<V>);

impl<V: Vector, const ROWS: usize, const VECTORS: usize, const COLUMNS: usize> TinyTile<V, ROWS, VECTORS, COLUMNS> {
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

    #[inline(always)]
    unsafe fn multiply(tiles: &TinyArgs, left: *const u8, mut right: *const u8) -> [[V; VECTORS]; ROWS] {
        let mut sums = [[V::zero(); VECTORS]; ROWS];
        // One pointer reaches three rows in an addressing mode.
        let mut thirds = [left, hidden(left.wrapping_offset(tiles.left_stride.wrapping_mul(3)))];
        let mut steps = tiles.depth;
        core::hint::assert_unchecked(steps > 0);
        while steps > 0 {
            let mut held = [V::zero(); VECTORS];
            for vector in 0..VECTORS {
                held[vector] = if COLUMNS > 0 {
                    Self::gather(right, tiles.right_stride)
                } else {
                    Self::load(right, vector, tiles.columns)
                };
            }
            for row in 0..ROWS {
                let left = V::broadcast(thirds[row / 3].offset((row % 3) as isize * tiles.left_stride));
                for vector in 0..VECTORS {
                    let sum = held[vector].mul_add(left, sums[row][vector]);
                    sums[row][vector] = if VECTORS == MAX_TINY_VECTORS { sum.pinned() } else { sum };
                }
            }
            for third in 0..ROWS.div_ceil(3) {
                thirds[third] = thirds[third].wrapping_offset(tiles.left_step);
            }
            right = right.wrapping_offset(tiles.right_step);
            steps = opaque(steps) - 1;
        }
        sums
    }

    /// Reads all the old sums before any is written, since vectors overlap.
    #[inline(always)]
    unsafe fn scale(
        sums: &mut [[V; VECTORS]; ROWS],
        Scaling { alpha, beta }: Scaling,
        mut old: *const u8,
        tiles: &TinyArgs,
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
                    sums[row][vector] = Self::load(old, vector, tiles.columns).mul_add(beta, sums[row][vector]);
                }
                old = hidden(old.wrapping_offset(tiles.sums_stride));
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

/// Keeps LLVM from preparing an address for every row and repeat, which a short loop never repays.
#[inline(always)]
fn hidden<T>(pointer: *const T) -> *const T {
    pointer.map_addr(opaque)
}

impl<V: Vector, const ROWS: usize, const VECTORS: usize, const COLUMNS: usize> CornerKernel
    for TinyTile<V, ROWS, VECTORS, COLUMNS>
{
    type Args = TinyArgs;

    #[inline(always)]
    unsafe fn run(mut tiles: &TinyArgs, mut left: *const u8, mut right: *const u8, mut to: *mut u8) {
        let mut count = tiles.repeats.count;
        loop {
            let mut sums = Self::multiply(tiles, left, right);
            tiles = &*hidden(tiles);
            if let (0, Some(scaling)) = (COLUMNS, tiles.scaling) {
                Self::scale(&mut sums, scaling, to, tiles);
            }
            Self::store(&sums, to, tiles.sums_stride, if COLUMNS > 0 { COLUMNS } else { tiles.columns });
            count -= 1;
            if count == 0 {
                return;
            }
            (left, right) = (left.offset(tiles.repeats.left), right.offset(tiles.repeats.right));
            to = to.offset(tiles.repeats.sums);
        }
    }
}
