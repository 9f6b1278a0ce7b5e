//! Tiles of dot products, for operands that both run along the depth. The right one is read in place.

use core::marker::PhantomData;

use super::multiply::{MAX_ACCUMULATORS, MAX_DOT_COLUMNS, Multiply};
use super::shuffle::totals;
use super::source::{LaneOf, Source};
use super::vector::{Lane, MAX_LANES, Vector};
use super::{CACHE_LINE, Kernel, Scaling, Vectors, opaque};

/// A few rows of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that `depth` elements are readable in each of the kernel's rows of `left`, as
/// whole lanes padded with zeros, and in each of the tiles' columns of `right`; and that those sums are writable,
/// and readable too unless beta is 0.
#[derive(Clone, Copy)]
pub struct Dots {
    pub left: *const u8,
    pub left_stride: isize,
    pub right: *const u8,
    pub right_stride: isize,
    pub sums: *mut u8,
    pub sums_stride: isize,
    pub sums_step: isize,
    pub depth: usize,
    /// Column `c` of tile `t` is column `t + c * spacing` of the operand.
    pub tiles: usize,
    pub spacing: usize,
    /// The columns in each tile. One that isn't full repeats its last, which costs less code than narrower tiles.
    pub columns: usize,
    pub scaling: Scaling,
    /// Where each column's prefetching starts, relative to the column.
    pub ahead: isize,
    /// How far it moves on for each cache line read, so that passes over the same columns can share it.
    pub ahead_step: usize,
}

pub struct Dot<I, M, S, const ROWS: usize>(PhantomData<(I, M, S)>);

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Dot<I, M, S, ROWS> {
    const COLUMNS: usize = I::TILE.dot_columns(ROWS);
    /// Elements in a vector.
    const STEP: usize = M::Vector::LANES * S::GROUP;
    const UNROLL: usize = if I::TILE.tuned && Self::STEP * S::BYTES < CACHE_LINE { 2 } else { 1 };

    /// Adds the products of the left operand's vector at `index`, or of its first `lanes`.
    #[inline(always)]
    unsafe fn step(
        sums: &mut [M::Vector; MAX_ACCUMULATORS],
        dots: &Dots,
        right: &[M::Vector; MAX_DOT_COLUMNS],
        index: usize,
        lanes: Option<usize>,
    ) {
        for row in 0..ROWS {
            let from = dots.left.offset(row as isize * dots.left_stride).add(index * size_of::<M::Vector>());
            let left = if let Some(lanes) = lanes { Vector::load_part(from, lanes) } else { Vector::load(from) };
            for column in 0..Self::COLUMNS {
                let sum = &mut sums[row * Self::COLUMNS + column];
                *sum = M::accumulate(*sum, left, right[column]);
            }
        }
    }

    #[inline(always)]
    unsafe fn finish(sums: &[M::Vector; MAX_ACCUMULATORS], dots: &Dots, first: usize) {
        let (count, lanes) = (ROWS * Self::COLUMNS, M::Vector::LANES);
        let mut values = [LaneOf::<S>::ZERO; MAX_ACCUMULATORS + MAX_LANES];
        for group in 0..count.div_ceil(lanes) {
            let mut vectors = [Vector::zero(); MAX_LANES];
            for lane in 0..lanes {
                vectors[lane] = sums[(group * lanes + lane).min(count - 1)];
            }
            let mut total: M::Vector = totals(vectors, lanes.min(count - group * lanes));
            if LaneOf::<S>::IS_FLOAT {
                total = total.mul(Vector::splat(Lane::from_f64(dots.scaling.alpha)));
            }
            total.store(values.as_mut_ptr().add(group * lanes).cast());
        }
        let beta = LaneOf::<S>::from_f64(dots.scaling.beta);
        let mut column = 0;
        while column < dots.columns {
            let top = dots.sums.offset((first + column * dots.spacing) as isize * dots.sums_step);
            for row in 0..ROWS {
                let to = top.offset(row as isize * dots.sums_stride).cast::<LaneOf<S>>();
                let value = values[row * Self::COLUMNS + column % MAX_DOT_COLUMNS];
                to.write(if dots.scaling.beta == 0.0 { value } else { value.plus(to.read().times(beta)) });
            }
            column = opaque(column + 1);
        }
    }
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Kernel for Dot<I, M, S, ROWS> {
    type Args = Dots;

    #[inline(always)]
    unsafe fn run(dots: &Dots) {
        let turns = dots.depth / (Self::STEP * Self::UNROLL);
        let ahead_step = dots.ahead_step * Self::UNROLL * Self::STEP * S::BYTES / CACHE_LINE;
        let (live, gap) = (dots.columns, dots.right_stride * dots.spacing as isize);
        for first in 0..dots.tiles {
            let tile = dots.right.offset(first as isize * dots.right_stride);
            let mut columns = [tile; MAX_DOT_COLUMNS];
            for column in 1..Self::COLUMNS {
                columns[column] = tile.offset(column.min(live - 1) as isize * gap);
            }
            let mut sums = [Vector::zero(); MAX_ACCUMULATORS];
            let mut ahead = dots.ahead;
            for turn in 0..turns {
                for column in 0..Self::COLUMNS {
                    M::Vector::prefetch(columns[column].wrapping_offset(ahead));
                }
                ahead = ahead.wrapping_add_unsigned(ahead_step);
                for within in 0..Self::UNROLL {
                    let (index, mut right) = (turn * Self::UNROLL + within, [Vector::zero(); MAX_DOT_COLUMNS]);
                    for column in 0..Self::COLUMNS {
                        right[column] = S::load(columns[column].add(index * Self::STEP * S::BYTES));
                    }
                    Self::step(&mut sums, dots, &right, index, None);
                }
            }
            let mut index = turns * Self::UNROLL;
            while index * Self::STEP < dots.depth {
                let elements = Self::STEP.min(dots.depth - index * Self::STEP);
                let mut right = [Vector::zero(); MAX_DOT_COLUMNS];
                let offset = index * Self::STEP * S::BYTES;
                if const { S::NATIVE && I::TILE.tuned } {
                    for column in 0..Self::COLUMNS {
                        right[column] = S::load_part(columns[column].add(offset), elements);
                    }
                } else {
                    let mut column = 0;
                    while column < live {
                        right[column % MAX_DOT_COLUMNS] =
                            S::load_part(tile.offset(column as isize * gap).add(offset), elements);
                        column = opaque(column + 1);
                    }
                }
                Self::step(&mut sums, dots, &right, index, Some(elements.div_ceil(S::GROUP)));
                index = opaque(index + 1);
            }
            Self::finish(&sums, dots, first);
        }
    }
}
