//! The tiny kernels of one type on one tier.

use crate::kernel::{MAX_TINY_VECTORS, NARROW, TinyArgs, TinyTile};
use crate::simd::{CornerKernelFn, MAX_ROWS, Vector, Vectors};

pub struct TinyKernels {
    /// The most rows, by vectors less one.
    pub rows: [usize; MAX_TINY_VECTORS],
    /// By vectors and rows, less one. The unused slots repeat the smallest.
    pub entries: [[CornerKernelFn<TinyArgs>; MAX_ROWS]; MAX_TINY_VECTORS],
    /// The most columns of a narrow tile, or 0 if there are none.
    pub narrow_columns: usize,
    /// By columns and rows, less one.
    pub narrow: [[CornerKernelFn<TinyArgs>; NARROW]; NARROW],
}

impl TinyKernels {
    pub const fn new<B: Vectors, V: Vector>() -> Self {
        let smallest: CornerKernelFn<TinyArgs> = B::enter_at::<TinyTile<V, 1, 1>>;
        let mut kernels = Self {
            rows: [0; MAX_TINY_VECTORS],
            entries: [[smallest; MAX_ROWS]; MAX_TINY_VECTORS],
            narrow_columns: 0,
            narrow: [[smallest; NARROW]; NARROW],
        };
        macro_rules! fill {
            ($($vectors:literal)*) => {$(fill!($vectors: 1 2 3 4 5 6);)*};
            ($vectors:literal: $($rows:literal)*) => {$(
                if $rows <= B::TILE.rows && $rows * $vectors <= B::TILE.rows * B::TILE.vectors {
                    kernels.rows[$vectors - 1] = $rows;
                    kernels.entries[$vectors - 1][$rows - 1] = B::enter_at::<TinyTile<V, $rows, $vectors>>;
                }
            )*};
        }
        macro_rules! fill_narrow {
            ($($columns:literal)*) => {$(fill_narrow!($columns: 1 2 3 4);)*};
            ($columns:literal: $($rows:literal)*) => {$(
                if B::TILE.tuned && $columns <= V::LANES {
                    kernels.narrow_columns = $columns;
                    kernels.narrow[$columns - 1][$rows - 1] = B::enter_at::<TinyTile<V, $rows, 1, $columns>>;
                }
            )*};
        }
        fill!(1 2 3);
        fill_narrow!(1 2 3 4);
        kernels
    }
}
