//! Tiles of dot products, for operands that both run along the depth. The right one is read in place.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::sync::atomic::{Ordering, compiler_fence};

use super::scaling::Scaling;
use super::source::{LaneOf, Source};
use crate::simd::{
    Kernel, KernelFn, Lane, LaneKind, MAX_ACCUMULATORS, MAX_DOT_COLUMNS, MAX_DOT_ROWS, MAX_LANES, Multiply, Vector,
    Vectors, opaque, totals,
};
use crate::support::CACHE_LINE;

/// A few rows of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that `depth` elements are readable in each of the kernel's rows of `left`, as
/// whole lanes padded with zeros, and in each of the tiles' columns of `right`; and that those sums are writable,
/// and readable too unless beta is 0.
#[derive(Clone, Copy)]
pub struct DotArgs {
    pub left: *const u8,
    pub left_stride: isize,
    pub right: *const u8,
    pub right_stride: isize,
    /// For a shifted source: a lane for each column.
    pub shifts: *const u8,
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

type DotGrid<M> = [[<M as Multiply>::Vector; MAX_DOT_COLUMNS]; MAX_DOT_ROWS];
type Columns = [*const u8; MAX_DOT_COLUMNS];
type Shifts<M> = [<M as Multiply>::Vector; MAX_DOT_COLUMNS];

pub struct Dot<I, M, S, const ROWS: usize>(PhantomData<(I, M, S)>);

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Dot<I, M, S, ROWS> {
    const COLUMNS: usize = I::TILE.dot_columns(ROWS);
    /// Elements in a vector.
    const STEP: usize = M::Vector::LANES * S::GROUP;
    const UNROLL: usize = if I::TILE.tuned && Self::STEP * S::BYTES < CACHE_LINE { 2 } else { 1 };

    /// Whether there are registers to hold a vector of each row. If not, those of the columns are held.
    const HOLDS_ROWS: bool = ROWS * (Self::COLUMNS + 1) + 2 <= I::TILE.registers;

    #[inline(always)]
    unsafe fn shifted(right: M::Vector, shifts: &Shifts<M>, column: usize) -> M::Vector {
        if S::SHIFTED { right.add(shifts[column]) } else { right }
    }

    /// Adds the products of whole vectors.
    #[inline(always)]
    unsafe fn step(
        sums: &mut DotGrid<M>,
        rows: &[*const u8; ROWS],
        (columns, shifts): (&Columns, &Shifts<M>),
        offsets: [usize; 2],
    ) {
        if const { Self::HOLDS_ROWS } {
            Self::step_holding_rows(sums, rows, (columns, shifts), offsets);
        } else if const { LaneOf::<S>::IS_FLOAT } {
            Self::step_holding_columns::<0, MAX_DOT_COLUMNS>(sums, rows, (columns, shifts), offsets);
        } else {
            // An integer product needs a register too, which leaves room for two columns. The fences make the
            // compiler read the rows again for the rest, where it would keep them and spill sums.
            compiler_fence(Ordering::AcqRel);
            Self::step_holding_columns::<0, 2>(sums, rows, (columns, shifts), offsets);
            compiler_fence(Ordering::AcqRel);
            Self::step_holding_columns::<2, MAX_DOT_COLUMNS>(sums, rows, (columns, shifts), offsets);
        }
    }

    #[inline(always)]
    unsafe fn step_holding_rows(
        sums: &mut DotGrid<M>,
        rows: &[*const u8; ROWS],
        (columns, shifts): (&Columns, &Shifts<M>),
        [left, right]: [usize; 2],
    ) {
        let mut held = [M::Vector::zero(); MAX_DOT_ROWS];
        for column in 0..Self::COLUMNS {
            let right = Self::shifted(S::load(columns[column].add(right)), shifts, column);
            for row in 0..ROWS {
                if column == 0 {
                    held[row] = Vector::load(rows[row].add(left));
                }
                sums[row][column] = M::accumulate(sums[row][column], held[row], right).pinned();
            }
        }
    }

    /// For those of the tile's columns that are in `FIRST..END`.
    #[inline(always)]
    unsafe fn step_holding_columns<const FIRST: usize, const END: usize>(
        sums: &mut DotGrid<M>,
        rows: &[*const u8; ROWS],
        (columns, shifts): (&Columns, &Shifts<M>),
        [left, right]: [usize; 2],
    ) {
        let end = const { if END < Self::COLUMNS { END } else { Self::COLUMNS } };
        let mut held = [M::Vector::zero(); MAX_DOT_COLUMNS];
        for column in FIRST..end {
            held[column] = Self::shifted(S::load(columns[column].add(right)), shifts, column);
        }
        for row in 0..ROWS {
            let left = Vector::load(rows[row].add(left));
            for column in FIRST..end {
                let sum = M::accumulate(sums[row][column], left, held[column]);
                sums[row][column] = if matches!(LaneOf::<S>::KIND, LaneKind::F32) { sum } else { sum.pinned() };
            }
        }
    }

    /// Adds the products of the `elements` from vector `index` on, which are at most a vector.
    #[inline(always)]
    unsafe fn last_step(
        sums: &mut DotGrid<M>,
        rows: &[*const u8; ROWS],
        right: &[M::Vector; MAX_DOT_COLUMNS],
        index: usize,
        elements: usize,
    ) {
        for row in 0..ROWS {
            let left = Vector::load_part(rows[row].add(index * size_of::<M::Vector>()), elements.div_ceil(S::GROUP));
            for column in 0..Self::COLUMNS {
                sums[row][column] = M::accumulate(sums[row][column], left, right[column]);
            }
        }
    }

    /// Only floats of the sum type finish inline. The rest share a kernel, since it is half of a tile's code.
    #[inline(always)]
    unsafe fn finish(sums: &DotGrid<M>, dots: &DotArgs, first: usize) {
        let mut listed = [MaybeUninit::uninit(); MAX_ACCUMULATORS];
        for row in 0..ROWS {
            for column in 0..Self::COLUMNS {
                listed[row * Self::COLUMNS + column].write(sums[row][column]);
            }
        }
        let tile = ReduceArgs { sums: listed.as_ptr().cast(), dots, first };
        if const { S::NATIVE && I::TILE.tuned } {
            Reduce::<I, M::Vector, ROWS>::run(&tile)
        } else {
            core::hint::black_box(I::enter::<Reduce<I, M::Vector, ROWS>> as KernelFn<ReduceArgs>)(&tile)
        }
    }
}

impl<I: Vectors, M: Multiply, S: Source<Vector = M::Vector>, const ROWS: usize> Kernel for Dot<I, M, S, ROWS> {
    type Args = DotArgs;
    const HOT_LANES: Option<LaneKind> = Some(LaneOf::<S>::KIND);

    #[inline(always)]
    unsafe fn run(&dots: &DotArgs) {
        let dots = &dots;
        let turns = dots.depth / (Self::STEP * Self::UNROLL);
        let ahead_step = dots.ahead_step * Self::UNROLL * Self::STEP * S::BYTES / CACHE_LINE;
        let (live, gap) = (dots.columns, dots.right_stride * dots.spacing as isize);
        let mut rows = [dots.left; ROWS];
        for row in 1..ROWS {
            rows[row] = dots.left.offset(row as isize * dots.left_stride);
        }
        for first in 0..dots.tiles {
            let tile = dots.right.offset(first as isize * dots.right_stride);
            let (mut columns, mut shifts) = ([tile; MAX_DOT_COLUMNS], [Vector::zero(); MAX_DOT_COLUMNS]);
            for column in 1..Self::COLUMNS {
                columns[column] = tile.offset(column.min(live - 1) as isize * gap);
            }
            if const { S::SHIFTED } {
                for column in 0..Self::COLUMNS {
                    let index = first + column.min(live - 1) * dots.spacing;
                    shifts[column] = Vector::broadcast(dots.shifts.add(index * size_of::<LaneOf<S>>()));
                }
            }
            let mut sums = [[Vector::zero(); MAX_DOT_COLUMNS]; MAX_DOT_ROWS];
            let (mut ahead, mut left) = (dots.ahead, 0);
            while left < turns * Self::UNROLL * size_of::<M::Vector>() {
                // With these hidden, one index serves all rows and one all columns, in place of a pointer for each.
                let right = opaque(left / size_of::<M::Vector>() * Self::STEP * S::BYTES);
                for column in 0..Self::COLUMNS {
                    M::Vector::prefetch(columns[column], ahead);
                }
                for within in 0..Self::UNROLL {
                    let offsets = [left + within * size_of::<M::Vector>(), right + within * Self::STEP * S::BYTES];
                    Self::step(&mut sums, &rows, (&columns, &shifts), offsets);
                }
                ahead = opaque(ahead_step.wrapping_add_signed(ahead)) as isize;
                left += Self::UNROLL * size_of::<M::Vector>();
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
                if const { S::SHIFTED } {
                    for column in 0..Self::COLUMNS {
                        right[column] = right[column].add(shifts[column]);
                    }
                }
                Self::last_step(&mut sums, &rows, &right, index, elements);
                index = opaque(index + 1);
            }
            Self::finish(&sums, dots, first);
        }
    }
}

/// Tile `first` of `dots`. A kernel's caller promises a vector for each of its sums, row by row.
struct ReduceArgs {
    sums: *const u8,
    dots: *const DotArgs,
    first: usize,
}

/// Adds up the lanes of a tile, and writes the results out.
struct Reduce<I, V, const ROWS: usize>(PhantomData<(I, V)>);

impl<I: Vectors, V: Vector, const ROWS: usize> Reduce<I, V, ROWS> {
    const COLUMNS: usize = I::TILE.dot_columns(ROWS);
}

impl<I: Vectors, V: Vector, const ROWS: usize> Kernel for Reduce<I, V, ROWS> {
    type Args = ReduceArgs;

    #[inline(always)]
    unsafe fn run(&ReduceArgs { sums, dots, first }: &ReduceArgs) {
        let (dots, count) = (&*dots, ROWS * Self::COLUMNS);
        let mut values = [V::Lane::ZERO; MAX_ACCUMULATORS + MAX_LANES];
        for group in 0..count.div_ceil(V::LANES) {
            let mut vectors = [V::zero(); MAX_LANES];
            for lane in 0..V::LANES {
                if group * V::LANES + lane < count {
                    vectors[lane] = sums.cast::<V>().add(group * V::LANES + lane).read();
                }
            }
            let mut total = totals(vectors, V::LANES.min(count - group * V::LANES));
            if V::Lane::IS_FLOAT {
                total = total.mul(V::splat(Lane::from_f64(dots.scaling.alpha)));
            }
            total.store(values.as_mut_ptr().add(group * V::LANES).cast());
        }
        let (&DotArgs { columns, spacing, sums_stride, sums_step, scaling, .. }, mut column) = (dots, 0);
        let (mut top, gap) = (dots.sums.offset(first as isize * sums_step), sums_step.wrapping_mul(spacing as isize));
        let beta = scaling.nonzero_beta();
        if ROWS == 1 && columns == Self::COLUMNS && beta.is_none() {
            for column in 0..Self::COLUMNS {
                top.offset(column as isize * gap).cast::<V::Lane>().write(values[column]);
            }
            return;
        }
        while column < columns {
            for row in 0..ROWS {
                let value = values[row * Self::COLUMNS + column % MAX_DOT_COLUMNS];
                value.update(top.offset(row as isize * sums_stride).cast(), beta);
            }
            (column, top) = (opaque(column + 1), top.wrapping_offset(gap));
        }
    }
}
