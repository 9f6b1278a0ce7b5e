//! Four tile registers of sums: two bands of rows by two vectors of columns, or one by four.
//!
//! The first takes one load for each product, and the second five for four. A load from the first-level cache takes
//! half as long as a product. `tileloaddt1` would keep the panel out of that cache, but takes twice as long as a product.

use core::marker::PhantomData;

use crate::kernel::OuterArgs;
use crate::simd::{Kernel, TILE_ROWS, TileMultiply, Vector};

/// The vectors across a panel.
pub const TILE_VECTORS: usize = 4;

/// One or two bands of rows, repeated over the panels.
pub struct Tiles<M, const BANDS: usize>(PhantomData<M>);

/// Does something for each register of sums, whose number must be a constant.
macro_rules! for_each_tile {
    (|$tile:ident| $body:expr) => {
        for_each_tile!($tile, $body, 0 1 2 3)
    };
    ($tile:ident, $body:expr, $($number:literal)*) => {{$({
        const $tile: u8 = $number;
        $body;
    })*}};
}
pub(crate) use for_each_tile;

impl<M: TileMultiply, const BANDS: usize> Tiles<M, BANDS> {
    const BYTES: usize = size_of::<M::Vector>();
    const VECTORS: usize = TILE_VECTORS / BANDS;

    /// Adds a vector's worth of depth. Each load comes as late as it can, since it waits for the products before it
    /// that read its register.
    #[inline(always)]
    unsafe fn step(left: *const u8, left_stride: isize, right: *const u8) {
        let (step, vector) = ((TILE_VECTORS * Self::BYTES) as isize, |index| right.add(index * Self::BYTES));
        M::load::<4>(left, left_stride);
        M::load::<6>(vector(0), step);
        M::accumulate::<0, 4, 6>();
        M::load::<7>(vector(1), step);
        M::accumulate::<1, 4, 7>();
        if BANDS == 2 {
            M::load::<5>(left.offset(TILE_ROWS as isize * left_stride), left_stride);
            M::accumulate::<2, 5, 6>();
            M::accumulate::<3, 5, 7>();
        } else {
            M::load::<6>(vector(2), step);
            M::accumulate::<2, 4, 6>();
            M::load::<7>(vector(3), step);
            M::accumulate::<3, 4, 7>();
        }
    }
}

impl<M: TileMultiply, const BANDS: usize> Kernel for Tiles<M, BANDS> {
    type Args = OuterArgs;

    #[inline(always)]
    unsafe fn run(&strip: &OuterArgs) {
        let (lanes, width, stride) = (M::Vector::LANES, Self::VECTORS * Self::BYTES, strip.sums_stride);
        for part in 0..strip.columns / (Self::VECTORS * lanes) {
            let right = strip.right.offset((part / BANDS) as isize * strip.panel_stride).add(part % BANDS * width);
            let sums = strip.sums.add(part * width);
            let place = |tile: u8| {
                let (band, vector) = (usize::from(tile) / Self::VECTORS, usize::from(tile) % Self::VECTORS);
                sums.offset((band * TILE_ROWS) as isize * stride).add(vector * Self::BYTES)
            };
            if strip.scaling.beta == 0.0 {
                for_each_tile!(|TILE| M::zero::<TILE>());
            } else {
                for_each_tile!(|TILE| M::load::<TILE>(place(TILE), stride));
            }
            for step in 0..strip.depth / lanes {
                // The next part's sums, a row of each tile at a time.
                for_each_tile!(|TILE| {
                    M::Vector::prefetch(place(TILE), (step % TILE_ROWS) as isize * stride + width as isize)
                });
                let right = right.add(step * lanes * TILE_VECTORS * Self::BYTES);
                Self::step(strip.left.add(step * Self::BYTES), strip.left_stride, right);
            }
            for_each_tile!(|TILE| M::store::<TILE>(place(TILE), stride));
        }
    }
}
