//! Outer-product tiles: each step multiplies one element of every row by a few vectors of columns.
//!
//! A sum takes its terms in the order of depth whatever the tile's shape, so all of these give the same bits.

use core::marker::PhantomData;

use super::multiply::{MAX_ACCUMULATORS, MAX_ROWS, Multiply};
use super::source::{LaneOf, Source, VectorOf};
use super::vector::{Lane, Vector};
use super::{CACHE_LINE, Kernel, Scaling, Vectors};

/// A few rows of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that, for the kernel's rows, all `depth` steps of `left` and `right` are
/// readable and all `columns` of `sums` are writable, and readable too unless beta is 0.
#[derive(Clone, Copy)]
pub struct Strip {
    pub left: *const u8,
    pub left_stride: isize,
    /// From one step of depth to the next. Only [`Edge`] reads it: the others need consecutive lanes.
    pub left_step: isize,
    /// Consecutive elements are consecutive columns, up to the width of a panel.
    pub right: *const u8,
    pub right_step: isize,
    pub panel_stride: isize,
    pub sums: *mut u8,
    pub sums_stride: isize,
    pub depth: usize,
    pub columns: usize,
    pub scaling: Scaling,
    /// How far beyond its loads of `right` [`Wide`] prefetches.
    pub ahead: isize,
}

/// The full tile, repeated over a whole number of panels that are in cache. It prefetches the next strip.
pub struct Main<I, S>(PhantomData<(I, S)>);

/// `ROWS` rows over a whole number of [`panels`](super::Tile::panels), which it prefetches.
pub struct Wide<I, S, const ROWS: usize>(PhantomData<(I, S)>);

/// One tile of `ROWS` by `VECTORS`, whose last vector may be partly filled.
pub struct Edge<I, S, const ROWS: usize, const VECTORS: usize>(PhantomData<(I, S)>);

const UNROLL: usize = 4;

impl<I: Vectors, S: Source> Kernel for Main<I, S> {
    type Args = Strip;

    #[inline(always)]
    unsafe fn run(strip: &Strip) {
        let (rows, vectors) = (I::TILE.rows, I::TILE.vectors);
        let (width, lane) = (vectors * VectorOf::<S>::LANES, size_of::<LaneOf<S>>());
        for panel in 0..strip.columns / width {
            let mut tile = Accumulators::<I, S>::new(strip, panel, rows, vectors);
            let sums = strip.sums.add(panel * width * lane);
            for row in 0..rows {
                for line in 0..(width * lane).div_ceil(CACHE_LINE) {
                    let start = sums.offset(row as isize * strip.sums_stride);
                    VectorOf::<S>::prefetch(start.add(width * lane - 1 - line * CACHE_LINE));
                }
            }
            // Successive tiles share out the next strip's rows, half a strip each.
            let next = strip.left_stride * (rows + panel % 2 * rows / 2) as isize;
            for _ in 0..strip.depth / UNROLL {
                for row in 0..rows / 2 {
                    VectorOf::<S>::prefetch(
                        tile.left.wrapping_offset(next + row as isize * strip.left_stride),
                    );
                }
                for _ in 0..UNROLL {
                    tile.step(lane as isize, None);
                }
            }
            for _ in 0..strip.depth % UNROLL {
                tile.step(lane as isize, None);
            }
            tile.finish(sums, None);
        }
    }
}

impl<I: Vectors, S: Source, const ROWS: usize> Kernel for Wide<I, S, ROWS> {
    type Args = Strip;

    #[inline(always)]
    unsafe fn run(strip: &Strip) {
        let panels = const { I::TILE.panels(ROWS) };
        let (vectors, lane) = (panels * I::TILE.vectors, size_of::<LaneOf<S>>());
        let width = vectors * VectorOf::<S>::LANES;
        let vectors_per_line = (CACHE_LINE / (VectorOf::<S>::LANES * S::BYTES)).max(1);
        for index in 0..strip.columns / width {
            let mut tile = Accumulators::<I, S>::new(strip, index * panels, ROWS, vectors);
            for _ in 0..strip.depth {
                for line in 0..vectors.div_ceil(vectors_per_line) {
                    VectorOf::<S>::prefetch(
                        tile.right_at(line * vectors_per_line).wrapping_offset(strip.ahead),
                    );
                }
                tile.step(lane as isize, None);
            }
            tile.finish(strip.sums.add(index * width * lane), None);
        }
    }
}

impl<I: Vectors, S: Source, const ROWS: usize, const VECTORS: usize> Kernel for Edge<I, S, ROWS, VECTORS> {
    type Args = Strip;

    #[inline(always)]
    unsafe fn run(strip: &Strip) {
        let last_lanes = Some(strip.columns - (VECTORS - 1) * VectorOf::<S>::LANES);
        let mut tile = Accumulators::<I, S>::new(strip, 0, ROWS, VECTORS);
        for _ in 0..strip.depth {
            tile.step(strip.left_step, last_lanes);
        }
        tile.finish(strip.sums, last_lanes);
    }
}

/// A tile in registers. `rows` and `vectors` are constants once inlined, which unrolls every loop here.
struct Accumulators<'a, I, S: Source> {
    sums: [VectorOf<S>; MAX_ACCUMULATORS],
    rows: usize,
    vectors: usize,
    left: *const u8,
    right: *const u8,
    strip: &'a Strip,
    tier: PhantomData<I>,
}

impl<'a, I: Vectors, S: Source> Accumulators<'a, I, S> {
    #[inline(always)]
    unsafe fn new(strip: &'a Strip, panel: usize, rows: usize, vectors: usize) -> Self {
        let right = strip.right.offset(panel as isize * strip.panel_stride);
        let sums = [Vector::zero(); MAX_ACCUMULATORS];
        Self { sums, rows, vectors, left: strip.left, right, strip, tier: PhantomData }
    }

    #[inline(always)]
    unsafe fn right_at(&self, vector: usize) -> *const u8 {
        let panel = self.right.offset((vector / I::TILE.vectors) as isize * self.strip.panel_stride);
        panel.add(vector % I::TILE.vectors * VectorOf::<S>::LANES * S::BYTES)
    }

    #[inline(always)]
    unsafe fn load_right(&self, vector: usize, last_lanes: Option<usize>) -> VectorOf<S> {
        match last_lanes {
            Some(lanes) if vector + 1 == self.vectors => S::load_part(self.right_at(vector), lanes),
            _ => S::load(self.right_at(vector)),
        }
    }

    #[inline(always)]
    unsafe fn load_left(&self, row: usize) -> VectorOf<S> {
        S::Multiply::spread(self.left.offset(row as isize * self.strip.left_stride))
    }

    /// Adds one step of depth. The shorter side stays in registers while the longer passes through one.
    #[inline(always)]
    unsafe fn step(&mut self, left_step: isize, last_lanes: Option<usize>) {
        let mut held = [Vector::zero(); MAX_ROWS];
        if self.vectors <= self.rows {
            for vector in 0..self.vectors {
                held[vector] = self.load_right(vector, last_lanes);
            }
            for row in 0..self.rows {
                let left = self.load_left(row);
                for vector in 0..self.vectors {
                    let sum = &mut self.sums[row * self.vectors + vector];
                    *sum = S::Multiply::accumulate(*sum, left, held[vector]);
                }
            }
        } else {
            for row in 0..self.rows {
                held[row] = self.load_left(row);
            }
            for vector in 0..self.vectors {
                let right = self.load_right(vector, last_lanes);
                for row in 0..self.rows {
                    let sum = &mut self.sums[row * self.vectors + vector];
                    *sum = S::Multiply::accumulate(*sum, held[row], right);
                }
            }
        }
        self.left = self.left.wrapping_offset(left_step);
        self.right = self.right.wrapping_offset(self.strip.right_step);
    }

    #[inline(always)]
    unsafe fn finish(mut self, to: *mut u8, last_lanes: Option<usize>) {
        let Scaling { alpha, beta } = self.strip.scaling;
        if LaneOf::<S>::IS_FLOAT && alpha != 1.0 {
            let alpha = Vector::splat(Lane::from_f64(alpha));
            for index in 0..self.rows * self.vectors {
                self.sums[index] = self.sums[index].mul(alpha);
            }
        }
        if beta != 0.0 {
            let beta = Vector::splat(Lane::from_f64(beta));
            for index in 0..self.rows * self.vectors {
                let old: VectorOf<S> = match self.place(to, index, last_lanes) {
                    (from, Some(lanes)) => Vector::load_part(from, lanes),
                    (from, None) => Vector::load(from),
                };
                let new = self.sums[index];
                self.sums[index] = if LaneOf::<S>::IS_FLOAT { old.mul_add(beta, new) } else { old.add(new) };
            }
        }
        for index in 0..self.rows * self.vectors {
            match self.place(to, index, last_lanes) {
                (to, Some(lanes)) => self.sums[index].store_part(to, lanes),
                (to, None) => self.sums[index].store(to),
            }
        }
    }

    /// Where an accumulator belongs, and its lanes if it is the last of an edge.
    #[inline(always)]
    unsafe fn place(
        &self,
        tile: *mut u8,
        index: usize,
        last_lanes: Option<usize>,
    ) -> (*mut u8, Option<usize>) {
        let (row, vector) = (index / self.vectors, index % self.vectors);
        let address =
            tile.offset(row as isize * self.strip.sums_stride).add(vector * size_of::<VectorOf<S>>());
        (address, if vector + 1 == self.vectors { last_lanes } else { None })
    }
}
