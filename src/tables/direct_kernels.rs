//! The direct kernels of one type on one tier.

use crate::kernel::direct::{
    DirectArgs, DotTile, MATVEC_COLUMNS, MAX_DOT_SIDE, MAX_RANK_DEPTH, MAX_SLOT, MAX_TILE_ROWS, MAX_TILE_VECTORS,
    NARROW, OuterTile, RankUpdate, ShortRows, Turn, TurnBack,
};
use crate::kernel::{Native, PackArgs, Transposing};
use crate::simd::{CornerKernelFn, KernelFn, Target, Vector, Vectors};

pub type DirectFn = CornerKernelFn<DirectArgs>;

/// Sizes index the arrays from 1.
pub struct DirectKernels {
    pub lane_bytes: usize,
    pub lanes: usize,
    pub lane_shift: u32,
    /// The most rows of an outer-product tile, by its vectors, and the vectors of the tile for most of a large product.
    pub rows: [usize; MAX_TILE_VECTORS],
    pub vectors: usize,
    /// By vectors and rows.
    pub tiles: [[Option<DirectFn>; MAX_TILE_ROWS]; MAX_TILE_VECTORS],
    /// By columns and rows.
    pub narrow: [[Option<DirectFn>; NARROW]; NARROW],
    pub dot_rows: usize,
    /// The most columns of a dot-product tile of one row.
    pub matvec_columns: usize,
    /// By rows and columns, with no more rows than columns.
    pub dots: [[Option<DirectFn>; MATVEC_COLUMNS]; MAX_DOT_SIDE],
    /// By depth.
    pub short_rows: [Option<DirectFn>; MAX_SLOT],
    pub rank: [Option<DirectFn>; MAX_RANK_DEPTH],
    pub transpose: KernelFn<PackArgs>,
    /// What that writes in one run.
    pub run_bytes: usize,
    pub turn_back: Option<KernelFn<PackArgs>>,
}

impl DirectKernels {
    /// One table for all the tiers that have these vectors. `N` is the narrow tier's.
    pub const fn shared<B: Vectors, V: Vector, N: Vector>() -> &'static Self {
        const { &Self::new::<B, V, N>() }
    }

    const fn new<B: Vectors, V: Vector, N: Vector>() -> Self {
        let tile = B::TILE;
        let mut kernels = Self {
            lane_bytes: size_of::<V::Lane>(),
            lanes: V::LANES,
            lane_shift: V::LANES.ilog2(),
            rows: [0; MAX_TILE_VECTORS],
            vectors: tile.vectors,
            tiles: [[None; MAX_TILE_ROWS]; MAX_TILE_VECTORS],
            narrow: [[None; NARROW]; NARROW],
            dot_rows: if tile.tuned { (tile.registers - 1) / (MAX_DOT_SIDE + 1) } else { 1 },
            dots: [[None; MATVEC_COLUMNS]; MAX_DOT_SIDE],
            matvec_columns: if tile.tuned { MATVEC_COLUMNS } else { MAX_DOT_SIDE },
            short_rows: [None; MAX_SLOT],
            rank: [None; MAX_RANK_DEPTH],
            transpose: match V::SECTION_LANES * size_of::<V::Lane>() {
                16 => B::enter::<Turn<B, V>>,
                _ => B::enter::<Transposing<B, Native<V>>>,
            },
            turn_back: match V::SECTION_LANES * size_of::<V::Lane>() {
                16 => Some(B::enter::<TurnBack<V>>),
                _ => None,
            },
            run_bytes: tile.vectors * size_of::<V>(),
        };
        if kernels.dot_rows > MAX_DOT_SIDE {
            kernels.dot_rows = MAX_DOT_SIDE;
        }
        macro_rules! fill {
            ($($width:literal)*) => {$(
                fill!($width: 1 2 3 4 5 6 7 8);
                if tile.tuned {
                    kernels.rank[$width - 1] = Some(B::enter_at::<RankUpdate<V, $width>>);
                    kernels.dots[0][$width + 3] = Some(B::enter_at::<DotTile<V, 1, { $width + 4 }>>);
                }
            )*};
            ($width:literal: $($rows:literal)*) => {$(
                if ($rows <= tile.rows || tile.tuned && $width == 1) && $rows * $width <= tile.rows * tile.vectors && $width <= tile.vectors + 1 {
                    kernels.rows[$width - 1] = $rows;
                    kernels.tiles[$width - 1][$rows - 1] = match tile.tuned {
                        true => Some(B::enter_at::<OuterTile<V, $rows, $width, 4>>),
                        false => Some(B::enter_at::<OuterTile<V, $rows, $width, 1>>),
                    };
                }
                if tile.tuned && $rows <= NARROW && $width <= N::LANES {
                    kernels.narrow[$width - 1][($rows - 1) % NARROW] = Some(B::Narrow::enter_at::<OuterTile<N, $rows, 1, 1, $width>>);
                }
                if $rows <= kernels.dot_rows && $rows <= $width {
                    kernels.dots[($rows - 1) % MAX_DOT_SIDE][$width - 1] = Some(B::enter_at::<DotTile<V, $rows, $width>>);
                }
            )*};
        }
        macro_rules! fill_short {
            ($($slot:literal: $($depth:literal)*;)*) => {$($(
                if tile.tuned && $slot <= V::LANES && (2 * $slot <= V::LANES || $slot == 4) {
                    kernels.short_rows[$depth - 1] = Some(B::enter_at::<ShortRows<V, $slot>>);
                }
            )*)*};
        }
        fill!(1 2 3 4);
        fill_short!(2: 2; 4: 3 4; 8: 5 6 7 8;);
        kernels
    }

    #[inline(always)]
    pub fn vectors_of(&self, elements: usize) -> usize {
        (elements + self.lanes - 1) >> self.lane_shift
    }
}
