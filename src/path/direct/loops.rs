//! The loops of each method. All leave the product's arguments changed.
//!
//! # Safety
//! Each needs a product that can run, and whose right operand and depth suit its [`Method`]. The loops of dot products
//! and short rows also need a left operand that runs along the depth. All but the former need contiguous rows of sums.

use core::mem::MaybeUninit;

use super::method::{Method, only_rank, outer_kc};
use super::product::{InPlace, turn_back};
use crate::kernel::PackArgs;
use crate::kernel::direct::{DirectArgs, MAX_DOT_SIDE, NARROW};
use crate::operand::{Matrix, copy};
use crate::simd::MAX_ROWS;
use crate::support::{CACHE_LINE, CacheLine, runs, strips};
use crate::tables::{DirectFn, DirectKernels};

/// For a panel, and for a copy of the left operand. It leaves room in the first-level cache for the rest.
const BUFFER_BYTES: usize = 24 << 10;
const STAGED_BYTES: usize = 8 << 10;
/// The bytes of depth that dot-product tiles take before the others come to the same lines.
const DOT_KC_BYTES: usize = 4096;

/// How far to prefetch an output that is written as one stream.
pub const SUMS_AHEAD: isize = 2048;

/// Dividing takes as long as a small tile.
#[inline(always)]
fn quotient(total: usize, size: usize) -> usize {
    /// These are exact for totals of 16 bits.
    static RECIPROCALS: [u32; 65] = {
        let (mut reciprocals, mut size) = ([0; 65], 1);
        while size < reciprocals.len() {
            (reciprocals[size], size) = ((1_u32 << 24).div_ceil(size as u32), size + 1);
        }
        reciprocals
    };
    match RECIPROCALS.get(size) {
        Some(&reciprocal) if total < 1 << 16 => ((total as u64 * u64::from(reciprocal)) >> 24) as usize,
        _ => total / size,
    }
}

/// Visits `0..total` as whole parts of `size` and then the rest, each with its first index, its count and its size.
#[inline(always)]
fn whole_and_rest(total: usize, mut size: usize, mut visit: impl FnMut(usize, usize, usize)) {
    let mut count = if total < 2 * size { 1 } else { quotient(total, size) };
    let mut first = 0;
    size = size.min(total);
    while size > 0 {
        visit(first, count, size);
        first += count * size;
        (count, size) = (1, total - first);
    }
}

/// # Safety
/// The product can run, and the method was chosen for it.
#[inline(never)]
pub unsafe fn run(product: &mut InPlace, method: Method) {
    // SAFETY: the contracts agree, and what a method can't reach where it lies goes through the stack first.
    unsafe {
        match method {
            Method::Dots | Method::ShortRows if product.args.left_step != product.lane() => {
                with_left_copied(product, method)
            }
            Method::Dots => dots(product),
            _ if product.args.sums_step != product.lane() => with_sums_staged(product, method),
            Method::Narrow => narrow(product),
            Method::Outer => outer(product),
            Method::Transposed => transposed(product),
            Method::ShortRows => short_rows(product),
            Method::Rank => by_rows(product, product.kernels.rank[product.args.depth - 1], product.args.columns),
        }
    }
}

#[inline(never)]
unsafe fn narrow(product: &InPlace) {
    for columns in runs(product.args.columns, NARROW) {
        for rows in runs(product.rows, NARROW) {
            // SAFETY: the tile is inside the product, and the kernel is its own.
            unsafe {
                product.call(product.kernels.narrow[columns.len() - 1][rows.len() - 1], rows.start, columns.start)
            };
        }
    }
}

/// The columns of most of the outer-product tiles. A few rows need all the sums that they can get going.
#[inline(always)]
fn tile_width(&InPlace { kernels, rows, ref args, .. }: &InPlace) -> usize {
    let most_rows = *kernels.rows.get(kernels.vectors).unwrap_or(&0);
    let takes_more = rows <= most_rows || (most_rows > 0 && kernels.vectors_of(args.columns) == kernels.vectors + 1);
    kernels.lanes * (kernels.vectors + usize::from(takes_more))
}

#[inline(always)]
unsafe fn outer(product: &mut InPlace) {
    #[inline(never)]
    unsafe fn deep(product: &InPlace, kc: usize) {
        // SAFETY: the parts are inside the product.
        product.by_depth(kc).for_each(|mut part| unsafe { outer_block(&mut part) });
    }
    let DirectArgs { columns, depth, right_step, .. } = product.args;
    let kc = outer_kc(columns.saturating_mul(product.kernels.lane_bytes), depth, right_step);
    // SAFETY: the contracts agree.
    unsafe { if depth <= kc { outer_block(product) } else { deep(product, kc) } }
}

#[inline(always)]
unsafe fn outer_block(product: &mut InPlace) {
    let (kernels, vectors) = (product.kernels, product.kernels.vectors_of(product.args.columns));
    // SAFETY: the contracts agree.
    unsafe {
        if let kernel @ Some(_) = only_rank(product).filter(|_| vectors == 1) {
            product.repeat_down(product.rows, 1);
            product.call(kernel, 0, 0);
        } else if vectors <= kernels.vectors {
            outer_column(product, vectors)
        } else {
            outer_tiles(product)
        }
    }
}

/// A product that is one tile wide, of that many `vectors`.
#[inline(never)]
unsafe fn outer_column(product: &mut InPlace, vectors: usize) {
    let (tiles, most_rows) = (&product.kernels.tiles[vectors - 1], product.kernels.rows[vectors - 1]);
    whole_and_rest(product.rows, most_rows, |row, down, height| {
        product.repeat_down(down, height);
        if product.args.sums_ahead != 0 && product.args.sums_stride.unsigned_abs() > SUMS_AHEAD as usize / 8 {
            product.args.sums_ahead = next_strip(product);
        }
        // SAFETY: the tiles are inside the product, and the kernel is theirs.
        unsafe { product.call(tiles[height - 1], row, 0) };
    });
}

#[inline(never)]
unsafe fn outer_tiles(product: &mut InPlace) {
    let (kernels, rows, columns, tile) = (product.kernels, product.rows, product.args.columns, tile_width(product));
    // A tile of one vector is slow, so a last one shares with the tile before it.
    let width_of = |rest: usize| match kernels.vectors_of(rest) {
        _ if rest > tile + kernels.lanes => tile,
        vectors if kernels.rows.get(vectors - 1).is_some_and(|&most| most > 0) => rest,
        vectors => vectors.div_ceil(2) * kernels.lanes,
    };
    // Columns of the right operand that stay in cache let the sums be written along their rows.
    let (tile_bytes, fetches) = (tile * product.args.depth * kernels.lane_bytes, product.args.sums_ahead != 0);
    let mut first = 0;
    while first < columns {
        let width = width_of(columns - first);
        let (vectors, mut end, mut count) = (kernels.vectors_of(width) - 1, first + width, 1);
        let is_held = |count: usize| count * tile_bytes <= BUFFER_BYTES || rows <= kernels.rows[vectors];
        while end < columns && is_held(count + 1) && width_of(columns - end) == width {
            (end, count) = (end + width, count + 1);
        }
        product.repeat_along(count, width);
        product.args.columns = width;
        if fetches {
            let is_long = (end - first) * kernels.lane_bytes >= SUMS_AHEAD as usize;
            product.args.sums_ahead = if is_long { SUMS_AHEAD / 4 } else { next_strip(product) };
        }
        for strip in strips(rows, kernels.rows[vectors]) {
            // SAFETY: the tiles are inside the product, and the kernel is theirs.
            unsafe { product.call(kernels.tiles[vectors][strip.len() - 1], strip.start, first) };
        }
        first = end;
    }
}

#[inline(always)]
fn next_strip(product: &InPlace) -> isize {
    product.args.sums_stride.wrapping_mul(MAX_ROWS as isize)
}

#[inline(never)]
unsafe fn transposed(product: &mut InPlace) {
    let mut buffer = MaybeUninit::<[CacheLine; BUFFER_BYTES / CACHE_LINE]>::uninit();
    let (kernels, target) = (product.kernels, buffer.as_mut_ptr().cast::<u8>());
    let (&DirectKernels { lane_bytes, lanes, run_bytes: panel_stride, .. }, depth) = (kernels, product.args.depth);
    // A shallow operand takes several tiles at a time, so that the sums are written along their rows.
    let (tile, all) = (tile_width(product), kernels.vectors_of(product.args.columns) * lanes);
    let room = BUFFER_BYTES >> (kernels.vectors_of(depth) * lanes * lane_bytes).next_power_of_two().ilog2();
    let width = if all <= room { all } else { (tile << (room / 64).max(1).ilog2()).min(all) };
    let target_stride = width * lane_bytes;
    let fits = kernels.vectors_of(depth) * lanes * target_stride <= BUFFER_BYTES;
    let kc = if fits { depth } else { (BUFFER_BYTES / target_stride) & !(lanes - 1) };
    let multiply = |part: &mut InPlace| {
        let (source, source_stride, rows, columns) =
            (part.right, part.args.right_stride, part.args.columns, part.args.depth);
        (part.right, part.args.right_stride, part.args.right_step) =
            (target.cast_const(), lane_bytes as isize, target_stride as isize);
        // SAFETY: the buffer holds these columns at this depth, with their padding, and then stands in for them.
        unsafe {
            (kernels.transpose)(&PackArgs {
                source,
                source_stride,
                rows,
                columns,
                target,
                target_stride,
                panel_stride,
            });
            outer_block(part);
        }
    };
    if fits && product.args.columns <= width {
        return multiply(product);
    }
    for columns in runs(product.args.columns, width) {
        product.part(0..product.rows, columns, 0..depth).by_depth(kc).for_each(|mut part| multiply(&mut part));
    }
}

#[inline(always)]
unsafe fn dots(product: &mut InPlace) {
    #[inline(never)]
    unsafe fn in_blocks(product: &InPlace) {
        for part in product.by_depth(DOT_KC_BYTES >> product.kernels.lane_bytes.ilog2()) {
            // These columns stay in the first-level cache while the strips pass.
            let held =
                (BUFFER_BYTES / (part.args.depth * part.kernels.lane_bytes) / MAX_DOT_SIDE).max(1) * MAX_DOT_SIDE;
            for columns in runs(part.args.columns, if part.rows <= part.kernels.dot_rows { usize::MAX } else { held }) {
                // SAFETY: the part is inside the product.
                unsafe { dot_tiles(&mut part.part(0..part.rows, columns, 0..part.args.depth)) };
            }
        }
    }
    let is_small = product.args.columns.saturating_mul(product.args.depth * product.kernels.lane_bytes) <= BUFFER_BYTES;
    // SAFETY: the contracts agree.
    unsafe {
        match product.rows {
            1 => dot_row(product),
            _ if is_small => dot_tiles(product),
            _ => in_blocks(product),
        }
    }
}

/// A product of one row.
#[inline(never)]
unsafe fn dot_row(product: &mut InPlace) {
    whole_and_rest(product.args.columns, product.kernels.matvec_columns, |column, count, width| {
        product.repeat_along(count, width);
        // SAFETY: the tiles are inside the product.
        unsafe { product.call(product.kernels.dots[0][width - 1], 0, column) };
    });
}

#[inline(never)]
unsafe fn dot_tiles(product: &mut InPlace) {
    let (kernels, rows) = (product.kernels, product.rows);
    whole_and_rest(product.args.columns, MAX_DOT_SIDE, |column, across, width| {
        whole_and_rest(rows, kernels.dot_rows, |row, down, height| {
            // SAFETY: the tiles are inside the product. One that is taller than wide is alone in its row.
            unsafe {
                if height <= width {
                    product.repeat_along(across, width);
                    (0..down).for_each(|strip| {
                        product.call(kernels.dots[height - 1][width - 1], row + strip * height, column)
                    });
                } else {
                    product.swap();
                    product.repeat_along(down, height);
                    product.call(kernels.dots[width - 1][height - 1], column, row);
                    product.swap();
                }
            }
        });
    });
}

#[inline(never)]
unsafe fn short_rows(product: &mut InPlace) {
    let (columns, depth) = (product.args.columns, product.args.depth);
    let (kernel, lanes) = (product.kernels.short_rows[depth - 1], product.kernels.lanes);
    let whole = columns & !(lanes - 1);
    // SAFETY: the kernel takes whole vectors. The last may write some sums again, unless it adds to them.
    unsafe {
        by_rows(product, kernel, whole);
        if whole < columns && !product.args.scales {
            product.args.columns = lanes;
            product.call(kernel, 0, columns - lanes);
        } else if whole < columns {
            dot_tiles(&mut product.part(0..product.rows, whole..columns, 0..depth));
        }
    }
}

/// Runs a kernel that takes a row at a time over the first `columns`, which suit it.
#[inline(always)]
unsafe fn by_rows(product: &mut InPlace, kernel: Option<DirectFn>, columns: usize) {
    let lanes = product.kernels.lanes;
    product.repeat_down(product.rows, 1);
    // The right operand's part stays in the first-level cache for the next row.
    let column_bytes = product.args.depth * product.kernels.lane_bytes;
    let is_held = product.rows == 1 || columns.saturating_mul(column_bytes) <= BUFFER_BYTES;
    let (held, mut first) = (if is_held { columns } else { (BUFFER_BYTES / column_bytes) & !(lanes - 1) }, 0);
    while first < columns {
        // No part is under a vector.
        product.args.columns = if columns - first < held + lanes { columns - first } else { held };
        // SAFETY: these columns are inside the product.
        unsafe { product.call(kernel, 0, first) };
        first += product.args.columns;
    }
}

#[inline(never)]
unsafe fn with_left_copied(product: &InPlace, method: Method) {
    let mut buffer = MaybeUninit::<[CacheLine; BUFFER_BYTES / CACHE_LINE]>::uninit();
    let (lane, start) = (product.kernels.lane_bytes, buffer.as_mut_ptr().cast());
    for rows in runs(product.rows, 3 * MAX_DOT_SIDE) {
        let kc = quotient(BUFFER_BYTES / CACHE_LINE, rows.len()) * (CACHE_LINE >> lane.ilog2());
        for mut part in product.part(rows, 0..product.args.columns, 0..product.args.depth).by_depth(kc) {
            let rows = Matrix {
                start,
                stride: (part.args.depth * lane).next_multiple_of(CACHE_LINE) as isize,
                step: lane as isize,
            };
            // SAFETY: the buffer holds these rows at this depth, and then stands in for them.
            unsafe {
                copy(part.matrices()[0], rows, part.rows, part.args.depth, lane);
                (part.left, part.args.left_stride, part.args.left_step) = (start, rows.stride, rows.step);
                run(&mut part, method);
            }
        }
    }
}

#[inline(never)]
unsafe fn with_sums_staged(product: &InPlace, method: Method) {
    let mut buffer = MaybeUninit::<[CacheLine; STAGED_BYTES / CACHE_LINE]>::uninit();
    let (&DirectKernels { lane_bytes: lane, lanes, .. }, start) = (product.kernels, buffer.as_mut_ptr().cast());
    for rows in runs(product.rows, 24) {
        // Whole tiles of any tier, and room for a last part that is a vector longer.
        let (row_bytes, columns, mut first) = (quotient(STAGED_BYTES, rows.len()), product.args.columns, 0);
        let width = ((row_bytes - CACHE_LINE) & !255) >> lane.ilog2();
        let staged = Matrix { start, stride: (row_bytes & !(CACHE_LINE - 1)) as isize, step: lane as isize };
        while first < columns {
            let end = if columns - first < width + lanes { columns } else { first + width };
            let mut part = product.part(rows.clone(), first..end, 0..product.args.depth);
            let [.., sums] = part.matrices();
            (part.sums, part.args.sums_stride, part.args.sums_step) = (start, staged.stride, staged.step);
            part.args.sums_ahead = 0;
            // SAFETY: the buffer holds these sums, and stands in for them.
            unsafe {
                if part.args.factors.beta != 0.0 {
                    copy(sums, staged, rows.len(), end - first, lane);
                }
                run(&mut part, method);
                let (rows, columns, target_stride) = (rows.len(), end - first, sums.step as usize);
                match turn_back(part.kernels, rows, sums) {
                    Some(kernel) => kernel(&PackArgs {
                        source: start,
                        source_stride: staged.stride,
                        rows,
                        columns,
                        target: sums.start,
                        target_stride,
                        panel_stride: 0,
                    }),
                    None => copy(staged, sums, rows, columns, lane),
                }
            }
            first = end;
        }
    }
}
