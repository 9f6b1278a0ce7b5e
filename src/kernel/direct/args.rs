//! What every direct kernel is given, beside the corners of its three matrices.

use crate::kernel::scaling::Scaling;

/// Evenly spaced tiles of `sums = alpha * left * right + beta * sums`. Strides are in bytes.
///
/// A kernel's caller promises that `depth` is not 0; that the sizes and strides are as the kernel says; and that in
/// each repeat, all of the tile's `left` and `right` are readable and its sums writable, and readable unless beta is 0.
#[derive(Clone, Copy)]
pub struct DirectArgs {
    pub depth: usize,
    /// Of one tile, for the kernels whose width is not a constant.
    pub columns: usize,
    pub left_stride: isize,
    pub left_step: isize,
    /// From column to column.
    pub right_stride: isize,
    pub right_step: isize,
    pub sums_stride: isize,
    pub sums_step: isize,
    /// Never an `Option`: LLVM may convert them before it tests for one, and stale bits would raise a flag.
    pub factors: Scaling,
    /// Whether those are not plain.
    pub scales: bool,
    /// How many bytes beyond its stores a kernel prefetches the sums, or 0 if they stay in cache.
    pub sums_ahead: isize,
    pub repeats: Repeats,
}

impl DirectArgs {
    #[inline(always)]
    pub fn scaling(&self) -> Option<Scaling> {
        self.scales.then_some(self.factors)
    }
}

/// Tiles of a product or entries of a batch, at least one, and the strides between them.
#[derive(Clone, Copy)]
pub struct Repeats {
    pub count: usize,
    pub left: isize,
    pub right: isize,
    pub sums: isize,
}
