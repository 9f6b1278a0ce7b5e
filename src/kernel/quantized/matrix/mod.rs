//! Many tokens times a panel of decoded blocks, with the integer products from matrix instructions. The float steps
//! after those are the vector tiles' own, and so are the bits.

mod folded;
mod squares;
mod tiles;

use super::tile::BlockTileArgs;

pub use self::{folded::*, squares::*, tiles::*};

/// A kernel's caller promises what a tile's does, for that many of the kernel's strips of tokens; and room in `spare` for
/// another panel. The panel itself stays as it is.
pub struct BlockMatrixArgs {
    pub first: BlockTileArgs,
    pub strips: usize,
    pub spare: *mut u8,
    /// The code that stands for 0.
    pub centre: i32,
}
