//! Tiles of dot products, for operands that both run along the depth. The right one is read in place.

use core::marker::PhantomData;

use super::multiply::{MAX_ACCUMULATORS, MAX_DOT_COLUMNS, Multiply};
use super::shuffle::totals;
use super::source::{LaneOf, Source, VectorOf};
use super::vector::{Lane, MAX_LANES, Vector};
use super::{CACHE_LINE, Kernel, Scaling, Vectors};

/// A few rows of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that `depth` elements are readable in each of the kernel's rows of `left`, as
/// whole lanes padded with zeros, and in each of the `columns` of `right`; and that those sums are writable,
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
    pub columns: usize,
    pub scaling: Scaling,
    /// Where each column's prefetching starts, relative to the column.
    pub ahead: isize,
    /// How far it moves on for each cache line read, so that passes over the same columns can share it.
    pub ahead_step: usize,
}

pub struct Dot<I, S, const ROWS: usize>(PhantomData<(I, S)>);

impl<I: Vectors, S: Source, const ROWS: usize> Dot<I, S, ROWS> {
    const COLUMNS: usize = I::TILE.dot_columns[ROWS - 1];
    /// Elements in a vector.
    const STEP: usize = VectorOf::<S>::LANES * S::GROUP;
    const UNROLL: usize = match CACHE_LINE / (Self::STEP * S::BYTES) {
        0 | 1 => 1,
        2 | 3 => 2,
        _ => 4,
    };

    /// Adds the products of the vector at `index`, or of its first `part` elements.
    #[inline(always)]
    unsafe fn step(
        sums: &mut [VectorOf<S>; MAX_ACCUMULATORS],
        dots: &Dots,
        columns: &[*const u8; MAX_DOT_COLUMNS],
        index: usize,
        part: Option<usize>,
    ) {
        let mut right = [Vector::zero(); MAX_DOT_COLUMNS];
        for column in 0..Self::COLUMNS {
            let from = columns[column].add(index * Self::STEP * S::BYTES);
            right[column] =
                if let Some(elements) = part { S::load_part(from, elements) } else { S::load(from) };
        }
        for row in 0..ROWS {
            let from =
                dots.left.offset(row as isize * dots.left_stride).add(index * size_of::<VectorOf<S>>());
            let left = match part {
                Some(elements) => Vector::load_part(from, elements.div_ceil(S::GROUP)),
                None => Vector::load(from),
            };
            for column in 0..Self::COLUMNS {
                let sum = &mut sums[row * Self::COLUMNS + column];
                *sum = S::Multiply::accumulate(*sum, left, right[column]);
            }
        }
    }

    #[inline(always)]
    unsafe fn finish(sums: &[VectorOf<S>; MAX_ACCUMULATORS], dots: &Dots, first: usize, columns: usize) {
        let (count, lanes) = (ROWS * Self::COLUMNS, VectorOf::<S>::LANES);
        let mut values = [LaneOf::<S>::ZERO; MAX_ACCUMULATORS + MAX_LANES];
        for group in 0..count.div_ceil(lanes) {
            let mut vectors = [Vector::zero(); MAX_LANES];
            for lane in 0..lanes {
                vectors[lane] = sums[(group * lanes + lane).min(count - 1)];
            }
            let mut total: VectorOf<S> = totals(vectors, lanes.min(count - group * lanes));
            if LaneOf::<S>::IS_FLOAT {
                total = total.mul(Vector::splat(Lane::from_f64(dots.scaling.alpha)));
            }
            total.store(values.as_mut_ptr().add(group * lanes).cast());
        }
        let beta = LaneOf::<S>::from_f64(dots.scaling.beta);
        for column in 0..columns {
            let top = dots.sums.offset((first + column) as isize * dots.sums_step);
            for row in 0..ROWS {
                let to = top.offset(row as isize * dots.sums_stride).cast::<LaneOf<S>>();
                let value = values[row * Self::COLUMNS + column];
                to.write(if dots.scaling.beta == 0.0 { value } else { value.plus(to.read().times(beta)) });
            }
        }
    }
}

impl<I: Vectors, S: Source, const ROWS: usize> Kernel for Dot<I, S, ROWS> {
    type Args = Dots;

    #[inline(always)]
    unsafe fn run(dots: &Dots) {
        let (vectors, part) = (dots.depth / Self::STEP, dots.depth % Self::STEP);
        let ahead_step = dots.ahead_step * Self::UNROLL * Self::STEP * S::BYTES / CACHE_LINE;
        let mut first = 0;
        while first < dots.columns {
            // A tile that overhangs repeats its last column, which costs less code than narrower tiles.
            let live = Self::COLUMNS.min(dots.columns - first);
            let mut columns = [dots.right; MAX_DOT_COLUMNS];
            for column in 0..Self::COLUMNS {
                columns[column] =
                    dots.right.offset((first + column.min(live - 1)) as isize * dots.right_stride);
            }
            let mut sums = [Vector::zero(); MAX_ACCUMULATORS];
            let mut ahead = dots.ahead;
            for turn in 0..vectors / Self::UNROLL {
                for column in 0..Self::COLUMNS {
                    VectorOf::<S>::prefetch(columns[column].wrapping_offset(ahead));
                }
                ahead = ahead.wrapping_add_unsigned(ahead_step);
                for index in 0..Self::UNROLL {
                    Self::step(&mut sums, dots, &columns, turn * Self::UNROLL + index, None);
                }
            }
            for index in vectors - vectors % Self::UNROLL..vectors {
                Self::step(&mut sums, dots, &columns, index, None);
            }
            if part > 0 {
                Self::step(&mut sums, dots, &columns, vectors, Some(part));
            }
            Self::finish(&sums, dots, first, live);
            first += live;
        }
    }
}
