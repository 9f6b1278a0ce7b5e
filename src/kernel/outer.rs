//! Outer-product tiles: each step multiplies one element of every row by a few vectors of columns.
//!
//! A sum takes its terms in the order of depth whatever the tile's shape, so all of these give the same bits.

use core::marker::PhantomData;

use super::layout::PanelLayout;
use super::scaling::Scaling;
use super::source::{LaneOf, Source};
use crate::simd::{Kernel, Lane, MAX_ACCUMULATORS, MAX_ROWS, Multiply, Vector, Vectors, opaque};
use crate::support::CACHE_LINE;

/// A few rows of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that `depth` is not 0; and that, for the kernel's rows, all its steps of `left` and
/// `right` are readable and all `columns` of `sums` are writable, and readable too unless beta is 0.
#[derive(Clone, Copy)]
pub struct OuterArgs {
    pub left: *const u8,
    pub left_stride: isize,
    /// From one step of depth to the next. [`Main`] needs it to be one lane.
    pub left_step: isize,
    /// Consecutive elements are consecutive columns, up to the width of a panel.
    pub right: *const u8,
    pub right_step: isize,
    pub panel_stride: isize,
    /// For a shifted source: a lane for each column, padded to whole vectors.
    pub shifts: *const u8,
    pub sums: *mut u8,
    pub sums_stride: isize,
    pub depth: usize,
    pub columns: usize,
    pub scaling: Scaling,
    /// [`Main`] prefetches `left` by it, and the [others](super::fetching) `right`.
    pub ahead: Ahead,
}

/// How many bytes beyond its loads a kernel prefetches. Only `Wide` changes that as it goes.
#[derive(Clone, Copy)]
pub struct Ahead {
    pub offset: isize,
    pub each_step: isize,
    pub each_turn: isize,
}

impl Ahead {
    /// Steps in a turn.
    pub const TURN: usize = 4;

    #[inline]
    pub const fn by(offset: isize) -> Self {
        Self { offset, each_step: 0, each_turn: 0 }
    }

    /// One of several `passes` over `steps` rows of a panel fetches its share of the like part at `next`.
    ///
    /// It takes a stream for each step of a turn, since memory serves several far faster than one.
    #[inline]
    pub fn shared(next: isize, steps: usize, step_bytes: isize, pass: usize, passes: usize) -> Self {
        let (turn, turns) = (Self::TURN as isize, (steps / Self::TURN) as isize);
        let (stream, advance) = (turns * step_bytes, step_bytes.unsigned_abs().div_ceil(passes) as isize);
        let offset = next.wrapping_add(pass as isize * turns * advance);
        Self { offset, each_step: stream - step_bytes, each_turn: advance - turn * stream }
    }
}

/// How every tile here wants the left operand and the right one: in rows, and in panels of NR columns.
pub const fn layouts<I: Vectors, M: Multiply>() -> [PanelLayout; 2] {
    let rows = PanelLayout { lines: 1, group: M::GROUP, group_bytes: size_of::<M::Vector>() / M::Vector::LANES };
    [rows, PanelLayout { lines: I::TILE.vectors * M::Vector::LANES, ..rows }]
}

/// The full tile, repeated over a whole number of packed panels. They share prefetching the next strip.
pub struct Main<I, M, S>(PhantomData<(I, M, S)>);

/// One tile of `ROWS` by `VECTORS`, whose last vector may be partly filled.
pub struct Edge<I, M, S, const ROWS: usize, const VECTORS: usize>(PhantomData<(I, M, S)>);

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>> Shape<M, S> for Main<I, M, S> {
    const ROWS: usize = I::TILE.rows;
    const VECTORS: usize = I::TILE.vectors;
    const PANEL_VECTORS: usize = I::TILE.vectors;
    const PINS: bool = false;
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>> Main<I, M, S> {
    const UNROLL: usize = 2 * MAX_ACCUMULATORS / (Self::ROWS * Self::VECTORS);
    /// The panel comes from the second-level cache, so a few steps' notice is enough.
    const RIGHT_AHEAD: usize = 512;

    #[inline(always)]
    unsafe fn turn(sums: &mut Accumulators<M>, at: &mut Position, strip: &OuterArgs) {
        for _ in 0..Self::UNROLL {
            for line in 0..Self::VECTORS * size_of::<M::Vector>() / CACHE_LINE {
                M::Vector::prefetch(at.right, (Self::RIGHT_AHEAD + line * CACHE_LINE) as isize);
            }
            Self::step(sums, at, strip, Self::LANE, None);
        }
        at.left = opaque(at.left as usize) as isize;
    }
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>> Kernel for Main<I, M, S> {
    type Args = OuterArgs;

    #[inline(always)]
    unsafe fn run(strip: &OuterArgs) {
        let width = Self::VECTORS * size_of::<M::Vector>();
        // With the rows' starts unrelated, as far as LLVM knows, one index serves them all.
        let rows = core::hint::black_box(Self::start(strip, 0).1.rows);
        let strip = &OuterArgs { right_step: width as isize, ..*strip };
        let (panels, turns) = (strip.columns / (Self::VECTORS * M::Vector::LANES), strip.depth / Self::UNROLL);
        // Bursts of prefetches would stall the panel's own loads. So each row gets a stretch of the turns, which
        // fetches its sums and this panel's share of the next strip's row.
        let stretch = turns.div_ceil(Self::ROWS);
        let advance = (Self::ROWS * Self::UNROLL * Self::LANE as usize).div_ceil(panels.max(1));
        for panel in 0..panels {
            let (mut sums, at) = Self::start(strip, panel);
            let (mut at, to) = (Position { rows, ..at }, strip.sums.add(panel * width));
            let (mut row, mut to_do) = (0, turns);
            while to_do > 0 {
                for line in 0..width.div_ceil(CACHE_LINE) {
                    M::Vector::prefetch(to.offset(row * strip.sums_stride), (width - 1 - line * CACHE_LINE) as isize);
                }
                let mut next = strip.left.offset(row * strip.left_stride).wrapping_add(panel * stretch * advance);
                next = next.wrapping_offset(strip.ahead.offset);
                for _ in 0..stretch.min(to_do) {
                    M::Vector::prefetch_far(next, 0);
                    next = next.wrapping_add(advance);
                    Self::turn(&mut sums, &mut at, strip);
                }
                (row, to_do) = (row + 1, to_do.saturating_sub(stretch));
            }
            for _ in 0..opaque(strip.depth % Self::UNROLL) {
                Self::step(&mut sums, &mut at, strip, Self::LANE, None);
            }
            Self::finish(&mut sums, to, strip, None);
        }
    }
}

impl<I, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize, const VECTORS: usize> Shape<M, S>
    for Edge<I, M, S, ROWS, VECTORS>
{
    const ROWS: usize = ROWS;
    const VECTORS: usize = VECTORS;
    const PANEL_VECTORS: usize = VECTORS;
}

impl<I, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize, const VECTORS: usize> Kernel
    for Edge<I, M, S, ROWS, VECTORS>
{
    type Args = OuterArgs;

    #[inline(always)]
    unsafe fn run(strip: &OuterArgs) {
        let last_lanes = Some(strip.columns - (VECTORS - 1) * M::Vector::LANES);
        let (mut sums, mut at) = Self::start(strip, 0);
        at.rows = core::hint::black_box(at.rows);
        let mut steps = strip.depth;
        loop {
            Self::step(&mut sums, &mut at, strip, strip.left_step, last_lanes);
            steps = opaque(steps) - 1;
            if steps == 0 {
                break;
            }
        }
        // A row at a time, since partial loads and stores take much code.
        let (mut tile, mut row) = ([[M::Vector::zero(); VECTORS]; ROWS], 0);
        for index in 0..ROWS * VECTORS {
            tile[index / VECTORS][index % VECTORS] = sums[index];
        }
        while row < ROWS {
            sums[..VECTORS].copy_from_slice(&tile[row]);
            let to = strip.sums.offset(row as isize * strip.sums_stride);
            Edge::<I, M, S, 1, VECTORS>::finish(&mut sums, to, strip, last_lanes);
            row = opaque(row + 1);
        }
    }
}

/// How far a tile has got in each operand.
#[derive(Clone, Copy)]
pub struct Position {
    rows: [*const u8; MAX_ROWS],
    pub left: isize,
    pub right: *const u8,
    shifts: *const u8,
}

pub type Accumulators<M> = [<M as Multiply>::Vector; MAX_ACCUMULATORS];

/// A tile in registers. Its sizes are constants, which unrolls every loop here.
pub trait Shape<M: Multiply, S: Source<Vector = M::Vector>> {
    const ROWS: usize;
    const VECTORS: usize;
    const PANEL_VECTORS: usize;
    /// Whether the steps keep their written order. In a loop of one step LLVM would load all rows first, and spill.
    const PINS: bool = true;
    const LANE: isize = size_of::<LaneOf<S>>() as isize;

    #[inline(always)]
    unsafe fn start(strip: &OuterArgs, panel: usize) -> (Accumulators<M>, Position) {
        let right = strip.right.offset(panel as isize * strip.panel_stride);
        let mut rows = [strip.left; MAX_ROWS];
        for row in 1..Self::ROWS {
            rows[row] = strip.left.offset(row as isize * strip.left_stride);
        }
        let shifts = strip.shifts.wrapping_add(panel * Self::PANEL_VECTORS * size_of::<M::Vector>());
        ([Vector::zero(); MAX_ACCUMULATORS], Position { rows, left: 0, right, shifts })
    }

    #[inline(always)]
    unsafe fn right_at(at: Position, strip: &OuterArgs, vector: usize) -> *const u8 {
        let panel = at.right.offset((vector / Self::PANEL_VECTORS) as isize * strip.panel_stride);
        panel.add(vector % Self::PANEL_VECTORS * M::Vector::LANES * S::BYTES)
    }

    #[inline(always)]
    unsafe fn load_right(at: Position, strip: &OuterArgs, vector: usize, last_lanes: Option<usize>) -> M::Vector {
        let right = match last_lanes {
            // Integers only come in panels, which are padded, and whose lanes a tier may have rearranged.
            Some(lanes) if LaneOf::<S>::IS_FLOAT && vector + 1 == Self::VECTORS => {
                S::load_part(Self::right_at(at, strip, vector), lanes)
            }
            _ => S::load(Self::right_at(at, strip, vector)),
        };
        if S::SHIFTED { right.add(Vector::load(at.shifts.add(vector * size_of::<M::Vector>()))) } else { right }
    }

    /// Adds one step of depth. The shorter side stays in registers while the longer passes through one.
    #[inline(always)]
    unsafe fn step(
        sums: &mut Accumulators<M>,
        at: &mut Position,
        strip: &OuterArgs,
        left_step: isize,
        last_lanes: Option<usize>,
    ) {
        let mut held = [Vector::zero(); MAX_ROWS];
        if const { Self::VECTORS <= Self::ROWS } {
            for vector in 0..Self::VECTORS {
                held[vector] = Self::load_right(*at, strip, vector, last_lanes);
            }
            for row in 0..Self::ROWS {
                let left = M::spread(at.rows[row].offset(at.left));
                for vector in 0..Self::VECTORS {
                    let sum = &mut sums[row * Self::VECTORS + vector];
                    *sum = M::accumulate_spread(*sum, left, held[vector]);
                    if Self::PINS {
                        *sum = sum.pinned();
                    }
                }
            }
        } else {
            for row in 0..Self::ROWS {
                held[row] = M::spread(at.rows[row].offset(at.left));
            }
            for vector in 0..Self::VECTORS {
                let right = Self::load_right(*at, strip, vector, last_lanes);
                for row in 0..Self::ROWS {
                    let sum = &mut sums[row * Self::VECTORS + vector];
                    *sum = M::accumulate_spread(*sum, held[row], right);
                }
            }
        }
        at.left = at.left.wrapping_add(left_step);
        at.right = at.right.wrapping_offset(strip.right_step);
    }

    #[inline(always)]
    unsafe fn finish(sums: &mut Accumulators<M>, to: *mut u8, strip: &OuterArgs, last_lanes: Option<usize>) {
        let (Scaling { alpha, beta }, count) = (strip.scaling, Self::ROWS * Self::VECTORS);
        if LaneOf::<S>::IS_FLOAT && alpha != 1.0 {
            let alpha = Vector::splat(Lane::from_f64(alpha));
            for index in 0..count {
                sums[index] = sums[index].mul(alpha);
            }
        }
        if beta != 0.0 {
            let beta = Vector::splat(Lane::from_f64(beta));
            for index in 0..count {
                let old: M::Vector = match Self::place(to, strip, index, last_lanes) {
                    (from, Some(lanes)) => Vector::load_part(from, lanes),
                    (from, None) => Vector::load(from),
                };
                sums[index] = if LaneOf::<S>::IS_FLOAT { old.mul_add(beta, sums[index]) } else { old.add(sums[index]) };
            }
        }
        for index in 0..count {
            match Self::place(to, strip, index, last_lanes) {
                (to, Some(lanes)) => sums[index].store_part(to, lanes),
                (to, None) => sums[index].store(to),
            }
        }
    }

    /// Where an accumulator belongs, and its lanes if it is the last of an edge.
    #[inline(always)]
    unsafe fn place(
        tile: *mut u8,
        strip: &OuterArgs,
        index: usize,
        last_lanes: Option<usize>,
    ) -> (*mut u8, Option<usize>) {
        let (row, vector) = (index / Self::VECTORS, index % Self::VECTORS);
        let address = tile.offset(row as isize * strip.sums_stride).add(vector * size_of::<M::Vector>());
        (address, if vector + 1 == Self::VECTORS { last_lanes } else { None })
    }
}
