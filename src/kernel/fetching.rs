//! Outer-product tiles that prefetch their right operand, for products with too few rows to repay packing it.

use core::marker::PhantomData;

use super::outer::{Accumulators, Ahead, OuterArgs, Position, Shape};
use super::source::{LaneOf, Source};
use crate::simd::{Kernel, Lane, LaneKind, Multiply, Vector, Vectors, opaque};
use crate::support::CACHE_LINE;

/// Rows of the right operand that [`Streamed`] reads side by side: no more than prefetchers follow.
pub const STREAMS: usize = 6;

/// `ROWS` rows over a whole number of [`panels`](crate::simd::Tile::panels), which it prefetches.
pub struct Wide<I, M, S, const ROWS: usize>(PhantomData<(I, M, S)>);

/// `ROWS` rows and [`STREAMS`] steps of a right operand that lies in rows, over a whole number of its `COLUMNS`.
///
/// It takes a cache line from each step in turn, each by its own instruction, as prefetchers like them.
pub struct Streamed<I, M, S, const ROWS: usize>(PhantomData<(I, M, S)>);

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Shape<M, S> for Wide<I, M, S, ROWS> {
    const ROWS: usize = ROWS;
    const VECTORS: usize = match I::TILE.panels(ROWS) * I::TILE.vectors {
        // An integer product may need a register of its own.
        wide if !LaneOf::<S>::IS_FLOAT && ROWS * (wide + 1) + 2 > I::TILE.registers => I::TILE.vectors,
        wide => wide,
    };
    const PANEL_VECTORS: usize = I::TILE.vectors;
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Wide<I, M, S, ROWS> {
    pub const COLUMNS: usize = Self::VECTORS * M::Vector::LANES;
    /// Large tiles hide the loop's cost, and have no registers to spare for overlapping their steps.
    const UNROLLS: bool = I::TILE.tuned && ROWS * Self::VECTORS <= if LaneOf::<S>::IS_FLOAT { 12 } else { 10 };

    #[inline(always)]
    unsafe fn fetch_and_step(sums: &mut Accumulators<M>, at: &mut Position, strip: &OuterArgs, ahead: &mut isize) {
        let vectors_per_line = const { CACHE_LINE.div_ceil(M::Vector::LANES * S::BYTES) };
        for line in 0..Self::VECTORS.div_ceil(vectors_per_line) {
            M::Vector::prefetch(Self::right_at(*at, strip, line * vectors_per_line), *ahead);
        }
        Self::step(sums, at, strip, strip.left_step, None);
        // Hidden, or LLVM keeps a pointer for each step of a turn.
        *ahead = opaque(ahead.wrapping_add(strip.ahead.each_step) as usize) as isize;
        at.left = opaque(at.left as usize) as isize;
    }
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Kernel for Wide<I, M, S, ROWS> {
    type Args = OuterArgs;
    const HOT_LANES: Option<LaneKind> = Some(LaneOf::<S>::KIND);

    #[inline(always)]
    unsafe fn run(strip: &OuterArgs) {
        for tile in 0..strip.columns / Self::COLUMNS {
            let (mut sums, mut at) = Self::start(strip, tile * Self::VECTORS / Self::PANEL_VECTORS);
            let mut ahead = strip.ahead.offset;
            for _ in 0..if Self::UNROLLS { strip.depth / Ahead::TURN } else { 0 } {
                unrolled!(for _step in 0..Ahead::TURN => { Self::fetch_and_step(&mut sums, &mut at, strip, &mut ahead) });
                ahead = ahead.wrapping_add(strip.ahead.each_turn);
            }
            let (mut step, steps) = (0, if Self::UNROLLS { strip.depth % Ahead::TURN } else { strip.depth });
            while step < steps {
                Self::fetch_and_step(&mut sums, &mut at, strip, &mut ahead);
                step = opaque(step + 1);
                ahead = ahead.wrapping_add(if step % Ahead::TURN == 0 { strip.ahead.each_turn } else { 0 });
            }
            Self::finish(&mut sums, strip.sums.add(tile * Self::VECTORS * size_of::<M::Vector>()), strip, None);
        }
    }
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Shape<M, S>
    for Streamed<I, M, S, ROWS>
{
    const ROWS: usize = ROWS;
    const VECTORS: usize = match CACHE_LINE / (M::Vector::LANES * S::BYTES) {
        0..=2 => 2,
        line if line * ROWS <= 8 => line,
        _ => 8 / ROWS,
    };
    const PANEL_VECTORS: usize = Self::VECTORS;
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Streamed<I, M, S, ROWS> {
    pub const COLUMNS: usize = Self::VECTORS * M::Vector::LANES;
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Kernel for Streamed<I, M, S, ROWS> {
    type Args = OuterArgs;

    #[inline(always)]
    unsafe fn run(&strip: &OuterArgs) {
        // A copy that the sums can't overlap stays in registers.
        let mut left = [[LaneOf::<S>::ZERO; STREAMS]; ROWS];
        for index in 0..ROWS * STREAMS {
            let (row, step) = (index / STREAMS, index % STREAMS);
            left[row][step] =
                *strip.left.offset(row as isize * strip.left_stride + step as isize * strip.left_step).cast();
        }
        let (left, left_stride) = (left.as_ptr().cast(), STREAMS as isize * Self::LANE);
        let strip = &OuterArgs { left, left_stride, panel_stride: (Self::COLUMNS * S::BYTES) as isize, ..strip };
        for tile in 0..strip.columns / Self::COLUMNS {
            let (mut sums, mut at) = Self::start(strip, tile);
            unrolled!(for _step in 0..STREAMS => {
                M::Vector::prefetch(at.right, strip.ahead.offset);
                Self::step(&mut sums, &mut at, strip, Self::LANE, None);
            });
            Self::finish(&mut sums, strip.sums.add(tile * Self::VECTORS * size_of::<M::Vector>()), strip, None);
        }
    }
}
