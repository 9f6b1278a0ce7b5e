//! No tier here has any.

use crate::tables::matrix_kernels::{BlockMatrix, ByTier, MatrixKernels};
use crate::tier::arch::TIER_COUNT;

pub const fn for_bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>() -> ByTier<MatrixKernels> {
    [None; TIER_COUNT]
}

pub const fn for_bf16() -> ByTier<MatrixKernels> {
    [None; TIER_COUNT]
}

#[allow(clippy::extra_unused_type_parameters, reason = "other architectures need it")]
pub const fn for_blocks<C>() -> ByTier<BlockMatrix> {
    [None; TIER_COUNT]
}
