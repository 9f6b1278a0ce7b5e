//! Copies into scratch that widen, group and transpose on the way.
//!
//! ```text
//!  columns ─►  panel 0    panel 1         Scratch is a run of panels, each a tile wide.
//!  rows │     ┌───────┐  ┌───────┐        With `panel_stride` set to that width,
//!       ▼     │ 0 1 2 │  │ 6 7 · │        it is an ordinary row-major matrix.
//!             │ 3 4 5 │  │ 8 9 · │
//!             └───────┘  └───────┘
//! ```

use core::marker::PhantomData;

use super::source::Source;
use crate::simd::{Kernel, MAX_LANES, Vector, Vectors, opaque, transpose};

/// A matrix with contiguous rows, and where to put it. Strides are in bytes.
///
/// A kernel's caller promises that the `rows` by `columns` elements are readable, and that the target is
/// writable with both of its sides rounded up to a multiple of a vector's lanes.
#[derive(Clone, Copy)]
pub struct PackArgs {
    pub source: *const u8,
    pub source_stride: isize,
    pub rows: usize,
    pub columns: usize,
    pub target: *mut u8,
    pub target_stride: usize,
    pub panel_stride: usize,
}

/// Keeps rows as rows. `ACROSS` takes a lane's group from consecutive rows instead of consecutive columns.
pub struct Copying<I, S, const ACROSS: bool>(PhantomData<(I, S)>);

/// Turns rows into columns, lane by lane.
pub struct Transposing<I, S>(PhantomData<(I, S)>);

/// The source seen as a grid of vectors.
struct VectorGrid<'a, S, const ACROSS: bool>(&'a PackArgs, PhantomData<S>);

impl<S: Source, const ACROSS: bool> VectorGrid<'_, S, ACROSS> {
    /// The elements that one vector covers, down and along.
    const ROWS: usize = if ACROSS { S::GROUP } else { 1 };
    const COLUMNS: usize = S::Vector::LANES * S::GROUP / Self::ROWS;

    #[inline(always)]
    fn address(&self, row: usize, vector: usize) -> *const u8 {
        let down = ((row * Self::ROWS) as isize).wrapping_mul(self.0.source_stride);
        self.0.source.wrapping_offset(down).wrapping_add(vector * Self::COLUMNS * S::BYTES)
    }

    #[inline(always)]
    unsafe fn whole(&self, row: usize, vector: usize) -> S::Vector {
        let from = self.address(row, vector);
        if ACROSS {
            S::panel_order(S::load_across(from, self.0.source_stride, Self::ROWS, Self::COLUMNS))
        } else {
            S::load(from)
        }
    }

    /// A vector that starts inside the source and may leave it.
    #[inline(always)]
    unsafe fn clipped(&self, row: usize, vector: usize) -> S::Vector {
        let rows = Self::ROWS.min(self.0.rows - row * Self::ROWS);
        let columns = Self::COLUMNS.min(self.0.columns - vector * Self::COLUMNS);
        let from = self.address(row, vector);
        if ACROSS {
            S::panel_order(S::load_across(from, self.0.source_stride, opaque(rows), columns))
        } else {
            S::load_part(from, columns)
        }
    }
}

#[inline(always)]
unsafe fn put<I: Vectors, S: Source>(packing: &PackArgs, row: usize, vector: usize, value: S::Vector) {
    let panel = packing.target.add(vector / I::TILE.vectors * packing.panel_stride);
    let within = row * packing.target_stride + vector % I::TILE.vectors * size_of::<S::Vector>();
    value.store(panel.add(within));
}

impl<I: Vectors, S: Source, const ACROSS: bool> Kernel for Copying<I, S, ACROSS> {
    type Args = PackArgs;

    #[inline(always)]
    unsafe fn run(&packing: &PackArgs) {
        /// Short rows end before the hardware's prefetcher finds them.
        const ROWS_AHEAD: usize = 16;
        let grid = VectorGrid::<S, ACROSS>(&packing, PhantomData);
        let (down, along) = (VectorGrid::<S, ACROSS>::ROWS, VectorGrid::<S, ACROSS>::COLUMNS);
        for row in 0..packing.rows.div_ceil(down) {
            let panels = if row < packing.rows / down { packing.columns / (along * I::TILE.vectors) } else { 0 };
            for panel in 0..panels {
                for within in 0..I::TILE.vectors {
                    let vector = panel * I::TILE.vectors + within;
                    S::Vector::prefetch_far(grid.address(row + ROWS_AHEAD, vector), 0);
                    put::<I, S>(&packing, row, vector, grid.whole(row, vector));
                }
            }
            for vector in panels * I::TILE.vectors..packing.columns.div_ceil(along) {
                put::<I, S>(&packing, row, vector, grid.clipped(row, vector));
            }
        }
    }
}

impl<I: Vectors, S: Source> Kernel for Transposing<I, S> {
    type Args = PackArgs;

    #[inline(always)]
    unsafe fn run(&packing: &PackArgs) {
        let (grid, lanes) = (VectorGrid::<S, false>(&packing, PhantomData), S::Vector::LANES);
        let along = VectorGrid::<S, false>::COLUMNS;
        for band in 0..packing.rows.div_ceil(lanes) {
            let top = band * lanes;
            let whole = if top + lanes <= packing.rows { packing.columns / along } else { 0 };
            for vector in 0..packing.columns.div_ceil(along) {
                let mut square = [Vector::zero(); MAX_LANES];
                if vector < whole {
                    for row in 0..lanes {
                        S::Vector::prefetch_far(grid.address(top + lanes + row, vector), 0);
                        square[row] = grid.whole(top + row, vector);
                    }
                } else if const { S::NATIVE && I::TILE.tuned } {
                    for row in 0..lanes {
                        square[row] = grid.clipped((top + row).min(packing.rows - 1), vector);
                    }
                } else {
                    // A second array, since a variable index would keep `square` out of registers.
                    let mut edge = square;
                    let mut row = 0;
                    while row < lanes.min(packing.rows - top) {
                        edge[row % lanes] = grid.clipped(top + row, vector);
                        row = opaque(row + 1);
                    }
                    square = edge;
                }
                let square = transpose(square);
                for row in 0..lanes {
                    put::<I, S>(&packing, vector * lanes + row, band, S::panel_order(square[row]));
                }
            }
        }
    }
}
