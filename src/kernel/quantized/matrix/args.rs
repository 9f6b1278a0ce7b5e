//! What the kernels here take.

use crate::kernel::quantized::tile::BlockTileArgs;

/// A kernel's caller promises what a tile's does, for that many of the kernel's strips of tokens; and room in `spare` for
/// another panel. The panel itself stays as it is.
pub struct BlockMatrixArgs {
    pub first: BlockTileArgs,
    pub strips: usize,
    pub spare: *mut u8,
    /// The code that stands for 0.
    pub centre: i32,
}
