//! The kernels of one 8-bit float on one tier, as plain data for the paths.

use crate::kernel::fp8::{Fp8Tile, Fp8TileArgs, Fp8Widen, Fp8WidenArgs};
use crate::simd::{KernelFn, MAX_ROWS, Target, Vector, Vectors};

pub struct Fp8Kernels {
    pub panel_columns: usize,
    pub tile_rows: usize,
    /// By rows less one.
    pub tiles: [KernelFn<Fp8TileArgs>; MAX_ROWS],
    pub widen: KernelFn<Fp8WidenArgs>,
}

impl Fp8Kernels {
    pub const fn new<B: Vectors, const IS_E4M3: bool>() -> Self {
        // Two sums a row, beside the weights, their masks and a factor.
        let tile_rows = match B::TILE.registers {
            _ if !B::TILE.tuned => 1,
            ..32 => 4,
            _ => MAX_ROWS,
        };
        let mut tiles: [KernelFn<Fp8TileArgs>; MAX_ROWS] =
            [B::ForBlocks::enter::<Fp8Tile<B::F32, IS_E4M3, 1>>; MAX_ROWS];
        macro_rules! fill {
            ($($rows:literal)*) => {$(
                if $rows <= tile_rows {
                    tiles[$rows - 1] = B::ForBlocks::enter::<Fp8Tile<B::F32, IS_E4M3, $rows>>;
                }
            )*};
        }
        fill!(2 3 4 5 6);
        Self {
            panel_columns: 2 * B::F32::LANES,
            tile_rows,
            tiles,
            widen: B::ForBlocks::enter::<Fp8Widen<B::F32, IS_E4M3>>,
        }
    }
}
