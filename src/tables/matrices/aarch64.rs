//! i8mm, and `bfmmla`.

use crate::kernel::ByteQuads;
use crate::kernel::matrix::bf16::{Bf16Pairs, Narrowed};
use crate::kernel::quantized::Coding;
use crate::tables::matrix_kernels::{BlockMatrix, ByTier, MatrixKernels};
use crate::tier::arch::neon::{Neon, Quad};
use crate::tier::arch::neon_dot::NeonDot;
use crate::tier::arch::neon_i8mm::{Mmla, NeonBf16, NeonI8mm};
use crate::tier::arch::{Place, TIER_COUNT};

type Bytes = ByteQuads<Quad<i32>, false>;

pub const fn for_bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>() -> ByTier<MatrixKernels> {
    let mut all = [None; TIER_COUNT];
    all[Place::NeonI8mm as usize] =
        Some(const { &MatrixKernels::in_squares::<NeonI8mm, Neon, Mmla<LEFT_SIGNED, RIGHT_SIGNED>, Bytes, Bytes>() });
    all
}

pub const fn for_bf16() -> ByTier<MatrixKernels> {
    const IN_SQUARES: MatrixKernels =
        MatrixKernels::in_squares::<NeonBf16, Neon, NeonBf16, Narrowed<NeonBf16>, Bf16Pairs<Quad<i32>>>();
    let mut all = [None; TIER_COUNT];
    all[Place::NeonI8mm as usize] = Some(const { &MatrixKernels { is_usable: NeonBf16::is_usable, ..IN_SQUARES } });
    all
}

/// `sdot`'s panels have signed codes.
pub const fn for_blocks<C: Coding>() -> ByTier<BlockMatrix> {
    let mut all = [None; TIER_COUNT];
    all[Place::NeonI8mm as usize] =
        Some(const { &BlockMatrix::in_squares::<NeonI8mm, NeonDot, Mmla<true, true>, C>() });
    all
}
