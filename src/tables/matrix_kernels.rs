//! The kernels for one kind of matrix instruction, as plain data for the paths.

#![allow(dead_code, reason = "an architecture has only some kinds, or none")]

use super::kernels::Packers;
use crate::kernel::matrix::{SQUARE_VECTORS, Squares, TILE_VECTORS, Tiles, Zipping};
use crate::kernel::quantized::{BlockMatrixArgs, BlockSquares, BlockTiles, Coding, FoldedTiles, MAX_TOKENS};
use crate::kernel::{Copying, Main, Native, OuterArgs, PackArgs, PanelLayout, Source};
use crate::simd::{
    CodeDot, IntsOf, KernelFn, LaneGroup, Multiply, SquareMultiply, TILE_ROWS, Target, TileMultiply, Vector, Vectors,
    Zip,
};
use crate::tier::arch::TIER_COUNT;

/// For the tiers that have any.
pub type ByTier<K> = [Option<&'static K>; TIER_COUNT];

/// Readies a thread's registers around the calls of some kernels. The contract is that of [`Target::enter`].
pub type Around = unsafe fn(&mut dyn FnMut());

/// For plain and packed numbers.
pub struct MatrixKernels {
    /// For an instruction that not every CPU of the tier has.
    pub is_usable: fn() -> bool,
    pub around: Around,
    /// For a strip of contiguous rows: bytes, or `f32`s.
    pub left: Packers,
    pub right: Packers,
    /// What the strip and the panels need after that.
    pub zips: Option<[KernelFn<PackArgs>; 2]>,
    /// The rows of a band.
    pub band: usize,
    /// By bands less one.
    pub tiles: &'static [KernelFn<OuterArgs>],
    /// In the terms of `path::cost`: for one row and one vector of a panel, and for going `around`.
    pub multiply_cost: u64,
    pub fixed_cost: u64,
}

impl MatrixKernels {
    /// For an instruction that has a vector's shape. `L` and `R` make its lanes of the operands.
    pub const fn in_lanes<T: Target, B: Vectors, M: Multiply, L: Source, R: Source>() -> Self {
        Self::new::<T, B, L, R>(B::TILE.rows, const { &[T::enter::<Main<B, M, Native<M::Vector>>>] }, 16)
    }

    pub const fn in_squares<T: Target, B: Vectors<F32: Zip>, M: SquareMultiply, L: Source, R: Source>() -> Self {
        assert!(B::TILE.vectors == SQUARE_VECTORS);
        let tiles: &[KernelFn<OuterArgs>] =
            const { &[T::enter::<Squares<M, 1>>, T::enter::<Squares<M, 2>>, T::enter::<Squares<M, 3>>] };
        let zips = [B::enter::<Zipping<B::F32, true>>, B::enter::<Zipping<B::F32, false>>];
        Self { zips: Some(zips), ..Self::new::<T, B, L, R>(2, tiles, 8) }
    }

    /// A product of tiles takes as long as 32 of vectors and does the work of 256; the rest is for the loads' waits.
    pub const fn in_tiles<T: Target, B: Vectors, M: TileMultiply, L: Source, R: Source>() -> Self {
        assert!(B::TILE.vectors == TILE_VECTORS);
        let tiles: &[KernelFn<OuterArgs>] = const { &[T::enter::<Tiles<M, 1>>, T::enter::<Tiles<M, 2>>] };
        // SAFETY: whoever goes around has the tier.
        let around: Around = |work| unsafe { M::with_tiles(size_of::<M::Vector>(), work) };
        Self { around, fixed_cost: 32_000, ..Self::new::<T, B, L, R>(TILE_ROWS, tiles, 3) }
    }

    const fn new<T: Target, B: Vectors, L: Source, R: Source>(
        band: usize,
        tiles: &'static [KernelFn<OuterArgs>],
        multiply_cost: u64,
    ) -> Self {
        let group = if R::GROUP == 4 { LaneGroup::FourBytes } else { LaneGroup::TwoWords };
        let rows = PanelLayout { lines: 1, group, group_bytes: 4 };
        let right = Packers::for_layout::<B, R>(PanelLayout { lines: B::TILE.vectors * R::Vector::LANES, ..rows });
        let along = T::enter::<Copying<B, L, false>>;
        let left = Packers { layout: rows, element_bytes: L::BYTES, along, across: None, ..right };
        Self {
            is_usable: || true,
            around: |work| work(),
            left,
            right,
            zips: None,
            band,
            tiles,
            multiply_cost,
            fixed_cost: 0,
        }
    }

    /// The rows of the tallest tile.
    pub fn strip_rows(&self) -> usize {
        self.band * self.tiles.len()
    }

    /// The elements in one vector's worth of a row, which is the unit of depth.
    pub fn depth_unit(&self, lanes: usize) -> usize {
        lanes * self.right.layout.group.elements()
    }
}

/// For the block formats of one coding.
pub struct BlockMatrix {
    pub around: Around,
    pub tokens: usize,
    /// Fewer tokens than this don't repay starting it.
    pub least_tokens: usize,
    pub strips: KernelFn<BlockMatrixArgs>,
}

impl BlockMatrix {
    pub const fn in_squares<T: Target, D: CodeDot, M: SquareMultiply<Vector = IntsOf<D>>, C: Coding>() -> Self
    where
        IntsOf<D>: Zip,
    {
        let strips = T::enter::<BlockSquares<D, M, C>>;
        Self { around: |work| work(), tokens: MAX_TOKENS, least_tokens: 2 * MAX_TOKENS, strips }
    }

    pub const fn in_tiles<T: Target, D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding>() -> Self {
        // SAFETY: whoever goes around has the tier.
        let around: Around = |work| unsafe { M::with_tiles(C::SUB_LEN, work) };
        Self { around, tokens: TILE_ROWS, least_tokens: TILE_ROWS, strips: T::enter::<BlockTiles<D, M, C>> }
    }

    pub const fn folded<T: Target, D: CodeDot, M: TileMultiply<Vector = IntsOf<D>>, C: Coding>() -> Self {
        // SAFETY: whoever goes around has the tier.
        let around: Around = |work| unsafe { M::with_tiles(size_of::<M::Vector>(), work) };
        Self { around, tokens: TILE_ROWS, least_tokens: TILE_ROWS, strips: T::enter::<FoldedTiles<D, M, C>> }
    }
}
