//! Runs tiny products straight from the operands, with no scratch but the stack.

use core::mem::MaybeUninit;

use super::plan::{Call, Method, Tiny};
use crate::kernel::{DotArgs, MAX_TINY_VECTORS, PackArgs, Repeats, Scaling, TinyArgs};
use crate::operand::{Geometry, Matrix, Origins};
use crate::path::dots::one_tile;
use crate::simd::MAX_LANES;
use crate::support::{cold_path, runs, strips};
use crate::tables::Family;
use crate::tier::Tier;

/// Plans and runs a single product in one go, if it is tiny.
///
/// # Safety
/// As for [`run`], with the operands of that geometry.
#[inline(always)]
pub unsafe fn run_once(family: &Family, tier: Tier, geometry: Geometry, scaling: Scaling, origins: Origins) -> bool {
    /// The origins come one by one, in registers: copying them through memory would stall.
    unsafe fn wide(
        family: &Family,
        tier: Tier,
        geometry: &Geometry,
        scaling: Scaling,
        a: *const u8,
        b: *const u8,
        c: *mut u8,
    ) -> bool {
        let Some(tiny) = Tiny::new(family, tier, geometry, scaling, None) else { return false };
        // SAFETY: the plan is made for these operands.
        unsafe {
            // Each branch copies what it passes on, so that a single call puts no more than itself in memory.
            match tiny.call {
                Some(one) => call(&one, Origins { a, b, c, planes: None }),
                None => several_calls(&{ tiny }, a, b, c),
            }
        }
        true
    }
    if !Tiny::admits(&geometry) {
        return false;
    }
    // SAFETY: the contracts agree.
    unsafe {
        if let Some(narrow) = Call::narrow(family, tier, &geometry, scaling) {
            call(&narrow, origins);
            return true;
        }
        cold_path();
        // A copy, so that only this branch has to put the geometry in memory.
        wide(family, tier, &{ geometry }, scaling, origins.a, origins.b, origins.c)
    }
}

/// Runs one entry.
///
/// # Safety
/// It has the planned layout and its output is writable and overlaps neither input.
#[inline(always)]
pub unsafe fn run(tiny: &Tiny, origins: Origins) {
    // SAFETY: the contracts agree.
    unsafe {
        match &tiny.call {
            Some(whole) => call(whole, origins),
            None => several_calls(tiny, origins.a, origins.b, origins.c),
        }
    }
}

/// # Safety
/// The call was planned for these operands, which are as [`run`] requires in each of its repeats.
#[inline(always)]
unsafe fn call(Call { kernel, tiles, swapped }: &Call, Origins { a, b, c, .. }: Origins) {
    let (left, right) = if *swapped { (b, a) } else { (a, b) };
    // SAFETY: the plan has chosen the kernel for these sizes and strides, on a tier that runs here.
    unsafe { kernel(tiles, left, right, c) }
}

/// # Safety
/// As for [`run`].
unsafe fn several_calls(tiny: &Tiny, a: *const u8, b: *const u8, c: *mut u8) {
    let [left, right, sums] = Origins { a, b, c, planes: None }.matrices(&tiny.geometry, tiny.swapped);
    // SAFETY: the plan has checked the strides for its method.
    unsafe {
        match tiny.method {
            Method::InPlace => tiles(tiny, left, |column, _| right.at(column, 0), sums),
            Method::Transposed => transposed(tiny, [left, right, sums]),
            Method::Dots => dots(tiny, [left, right, sums]),
        }
    }
}

/// Runs the entries along one batch axis.
///
/// # Safety
/// Each is as [`run`] requires.
pub unsafe fn run_along(tiny: &Tiny, origins: Origins, size: usize, strides: [isize; 3]) {
    match tiny.call {
        Some(one) if one.tiles.repeats.count == 1 => {
            let [a, b, sums] = strides;
            let (left, right) = if one.swapped { (b, a) } else { (a, b) };
            let tiles = TinyArgs { repeats: Repeats { count: size, left, right, sums }, ..one.tiles };
            // SAFETY: each repeat is one whole entry.
            unsafe { call(&Call { tiles, ..one }, origins) }
        }
        _ => {
            for entry in 0..size as isize {
                // SAFETY: the entry is one of the caller's.
                unsafe { run(tiny, origins.moved(strides.map(|stride| stride * entry))) }
            }
        }
    }
}

/// Covers one entry with tiles. `right` gives the right operand for some columns.
///
/// # Safety
/// The matrices have the planned sizes, and those from `right` and the sums are contiguous along the columns.
#[inline(always)]
unsafe fn tiles(tiny: &Tiny, left: Matrix, right: impl Fn(usize, usize) -> Matrix, sums: Matrix) {
    let Geometry { rows, columns, .. } = tiny.geometry;
    let mut column = 0;
    while column < columns {
        let (width, most_rows) = tiny.next_tiles(columns - column);
        let right = right(column, width);
        // The fewest strips, of which the first few have one row more.
        let count = (rows as u32).div_ceil(most_rows as u32);
        let [count, height, taller] = [count, rows as u32 / count, rows as u32 % count].map(|size| size as usize);
        for (row, count, height) in [(0, taller, height + 1), (taller * (height + 1), count - taller, height)] {
            if count > 0 {
                let Call { kernel, tiles, .. } = tiny.strips(count, height, width);
                let tiles = TinyArgs { right_stride: right.stride, right_step: right.step, ..tiles };
                // SAFETY: the strips are inside the product, and the kernel is theirs, on a tier that runs here.
                unsafe { kernel(&tiles, left.at(row, 0).start, right.start, sums.at(row, column).start) };
            }
        }
        column += width;
    }
}

/// # Safety
/// The matrices are one entry, whose right operand runs along the depth and whose sums along the columns.
#[inline(never)]
unsafe fn transposed(tiny: &Tiny, [left, right, sums]: [Matrix; 3]) {
    /// The widest tile of any tier.
    const ROW_BYTES: usize = MAX_TINY_VECTORS * MAX_LANES * size_of::<f32>();
    #[repr(align(64))]
    struct Buffer(MaybeUninit<[[u8; ROW_BYTES]; Tiny::MAX_SIZE.next_multiple_of(MAX_LANES)]>);

    let mut buffer = Buffer(MaybeUninit::uninit());
    let (target, kernels) = (buffer.0.as_mut_ptr().cast(), tiny.kernels.packed);
    let transpose = |column, width| {
        let packing = PackArgs {
            source: right.at(column, 0).start,
            source_stride: right.stride,
            rows: width,
            columns: tiny.geometry.depth,
            target,
            target_stride: ROW_BYTES,
            panel_stride: kernels.nr * kernels.lane_bytes,
        };
        // SAFETY: the columns are one tile's, and the buffer holds those at any tiny depth, with their padding.
        unsafe { (tiny.kernels.packers.along)(&packing) };
        Matrix { start: target, stride: kernels.lane_bytes as isize, step: ROW_BYTES as isize }
    };
    // SAFETY: the buffer stands in for the right operand.
    unsafe { tiles(tiny, left, transpose, sums) }
}

/// # Safety
/// The matrices are one entry, whose operands both run along the depth.
#[inline(never)]
unsafe fn dots(tiny: &Tiny, [left, right, sums]: [Matrix; 3]) {
    let (Geometry { rows, columns, depth, .. }, tile) = (tiny.geometry, tiny.kernels.tile);
    for rows in strips(rows, tile.dot_columns.len()) {
        for columns in runs(columns, tile.dot_columns(rows.len())) {
            let parts = [left.at(rows.start, 0), right.at(columns.start, 0), sums.at(rows.start, columns.start)];
            let dots = DotArgs { columns: columns.len(), ..one_tile(parts, depth, tiny.scaling) };
            // SAFETY: the tile is inside the product, and its tier runs here.
            unsafe { tiny.kernels.dots[rows.len() - 1](&dots) };
        }
    }
}
