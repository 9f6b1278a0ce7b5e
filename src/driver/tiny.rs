//! Runs tiny products straight from the operands, with no scratch but the stack.

use core::mem::MaybeUninit;

use super::Origins;
use super::matrix::{Matrix, runs, strips};
use crate::kernel::dot::Dots;
use crate::kernel::outer::{Repeats, Strip};
use crate::kernel::pack::Packing;
use crate::plan::{Axis, Geometry, Method, Tiny};

/// Runs the entries along one batch axis.
///
/// # Safety
/// Each entry has the planned layout and is as [`run`](super::run) requires.
#[inline(always)]
pub unsafe fn run(tiny: &Tiny, origins: Origins, axis: Axis) {
    // SAFETY: the contracts agree, and a single kernel is the one for the whole product.
    unsafe {
        match tiny.single {
            Some(kernel) => kernel(&strip(
                tiny,
                origins.matrices(&tiny.geometry, tiny.swapped),
                tiny.geometry.columns,
                repeats(tiny, axis),
            )),
            None => several_tiles(tiny, origins.a, origins.b, origins.c, &axis),
        }
    }
}

#[inline(always)]
fn repeats(tiny: &Tiny, Axis { size, strides: [a, b, sums] }: Axis) -> Repeats {
    let (left, right) = if tiny.swapped { (b, a) } else { (a, b) };
    Repeats { count: size, left, right, sums }
}

#[inline(always)]
fn strip(tiny: &Tiny, [left, right, sums]: [Matrix; 3], columns: usize, repeats: Repeats) -> Strip {
    Strip {
        left: left.start,
        left_stride: left.stride,
        left_step: left.step,
        right: right.start,
        right_step: right.step,
        panel_stride: 0,
        sums: sums.start,
        sums_stride: sums.stride,
        depth: tiny.geometry.depth,
        columns,
        scaling: tiny.scaling,
        ahead: 0,
        repeats,
    }
}

/// # Safety
/// The matrices have the planned size in every repeat, and suit [`Method::InPlace`].
#[inline(always)]
unsafe fn tiles(tiny: &Tiny, [left, right, sums]: [Matrix; 3], repeats: Repeats) {
    for rows in strips(tiny.geometry.rows, tiny.kernels.packed.rows) {
        for columns in runs(tiny.geometry.columns, tiny.kernels.packed.panel_columns) {
            let parts = [left.at(rows.start, 0), right.at(columns.start, 0), sums.at(rows.start, columns.start)];
            // SAFETY: the tile is inside the product, and the kernel is the one for it, on a tier that runs here.
            unsafe {
                tiny.kernels.packed.edge_for(rows.len(), columns.len())(&strip(tiny, parts, columns.len(), repeats))
            };
        }
    }
}

/// The origins come one by one, in registers: copying them through memory would stall.
///
/// # Safety
/// As for [`run`].
unsafe fn several_tiles(tiny: &Tiny, a: *const u8, b: *const u8, c: *mut u8, &axis: &Axis) {
    /// Entries that each tile takes in one call. They are still in cache for the next tile.
    const TOGETHER: usize = 4;
    for entries in runs(axis.size, if tiny.method == Method::InPlace { TOGETHER } else { 1 }) {
        let origins = Origins { a, b, c }.moved(axis.strides.map(|stride| stride * entries.start as isize));
        let matrices = origins.matrices(&tiny.geometry, tiny.swapped);
        // SAFETY: the entries are the caller's, and the plan has checked the strides for its method.
        unsafe {
            match tiny.method {
                Method::InPlace => tiles(tiny, matrices, repeats(tiny, Axis { size: entries.len(), ..axis })),
                Method::Transposed => transposed(tiny, matrices),
                Method::Dots => dots(tiny, matrices),
            }
        }
    }
}

/// # Safety
/// The matrices are one entry, whose right operand runs along the depth and whose sums along the columns.
#[inline(never)]
unsafe fn transposed(tiny: &Tiny, [left, right, sums]: [Matrix; 3]) {
    /// Whole vectors of either lane type, on any tier.
    const ROW_BYTES: usize = (Tiny::MAX_SIZE * size_of::<f64>()).next_multiple_of(64);
    #[repr(align(64))]
    struct Buffer(MaybeUninit<[[u8; ROW_BYTES]; Tiny::MAX_SIZE.next_multiple_of(16)]>);

    let mut buffer = Buffer(MaybeUninit::uninit());
    let (target, kernels) = (buffer.0.as_mut_ptr().cast(), tiny.kernels.packed);
    let packing = Packing {
        source: right.start,
        source_stride: right.stride,
        rows: tiny.geometry.columns,
        columns: tiny.geometry.depth,
        target,
        target_stride: ROW_BYTES,
        panel_stride: kernels.panel_columns * kernels.lane_bytes,
    };
    let right = Matrix { start: target, stride: kernels.lane_bytes as isize, step: ROW_BYTES as isize };
    // SAFETY: the buffer holds the largest tiny operand with its padding, and then stands in for this one.
    unsafe {
        (tiny.kernels.packers.along)(&packing);
        tiles(tiny, [left, right, sums], Repeats::ONCE);
    }
}

/// # Safety
/// The matrices are one entry, whose operands both run along the depth.
unsafe fn dots(tiny: &Tiny, [left, right, sums]: [Matrix; 3]) {
    let (Geometry { rows, columns, depth, .. }, tile) = (tiny.geometry, tiny.kernels.tile);
    for rows in strips(rows, tile.dot_columns.len()) {
        for columns in runs(columns, tile.dot_columns(rows.len())) {
            let parts = [left.at(rows.start, 0), right.at(columns.start, 0), sums.at(rows.start, columns.start)];
            let dots = Dots { columns: columns.len(), ..super::dots::one_tile(parts, depth, tiny.scaling) };
            // SAFETY: the tile is inside the product, and its tier runs here.
            unsafe { tiny.kernels.dots[rows.len() - 1](&dots) };
        }
    }
}
