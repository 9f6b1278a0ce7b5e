//! The ways to multiply in place, and what each costs, in vector multiply-adds.

use super::product::{InPlace, turn_back};
use crate::kernel::direct::{DirectArgs, MATVEC_COLUMNS, MAX_DOT_SIDE, MAX_RANK_DEPTH, NARROW};
use crate::operand::Matrix;
use crate::path::cost::MAX_SIZE;
use crate::simd::MAX_ROWS;
use crate::tables::{DirectFn, DirectKernels};
use crate::tier::Caches;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Outer-product tiles, on a right operand that runs along its columns.
    Outer,
    /// The same, once a right operand that runs along its depth has been transposed onto the stack.
    Transposed,
    /// Dot products. A left operand that doesn't run along the depth is copied to the stack.
    Dots,
    /// The same over a dense right operand, of at least a vector of columns and a depth that has a kernel.
    ShortRows,
    /// As `Outer` a row at a time, for over a vector of columns and a depth that has a kernel.
    Rank,
    /// Narrow tiles, for any strides of the inputs, where choosing and copying would take longer than they do.
    Narrow,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub method: Method,
    /// Whether the product must be swapped first.
    pub swaps: bool,
    pub cost: u64,
}

/// An operand of more bytes is taken to be beyond any second-level cache.
const FAR: usize = 4 * Caches::COMMON.l2;
/// For going through a buffer on the stack.
const DETOUR: u64 = 140;
/// Per vector of sums that is written, and per dot product.
const STORE: u64 = 9;
/// For entering and leaving an outer-product tile.
const TILE: u64 = 35;

/// The kernel for a product that is one tile where it lies, which nothing else can beat.
#[inline(always)]
pub fn only_tile(product: &InPlace) -> Option<DirectFn> {
    let (&InPlace { kernels, rows, ref args, .. }, lane) = (product, product.lane());
    let (row, column) = (rows.wrapping_sub(1), args.columns.wrapping_sub(1));
    if args.right_step == lane && args.left_step == lane && args.depth > 1 {
        *kernels.dots.get(row)?.get(column)?
    } else if args.right_stride == lane && args.sums_step == lane {
        *kernels.tiles.get(column >> kernels.lane_shift)?.get(row)?
    } else {
        None
    }
}

/// The kernel that can take all the rows of a product where it lies, if that is only a few steps deep.
#[inline(always)]
pub fn only_rank(&InPlace { kernels, ref args, .. }: &InPlace) -> Option<DirectFn> {
    let lane = kernels.lane_bytes as isize;
    let suits = args.right_stride == lane && args.sums_step == lane && (!args.scales || args.columns >= kernels.lanes);
    kernels.rank.get(args.depth.wrapping_sub(1))?.filter(|_| suits)
}

/// The method for a product where it lies, if there is no doubt, or too little time for any.
#[inline(always)]
pub fn obvious(product: &InPlace) -> Option<Method> {
    let (&InPlace { kernels, rows, ref args, .. }, lane) = (product, product.lane());
    let DirectArgs { columns, depth, .. } = *args;
    let narrow_tiles = rows.div_ceil(NARROW) * columns.div_ceil(NARROW);
    if args.sums_step != lane {
        None
    } else if args.right_stride == lane && columns > 1 {
        let across = kernels.vectors_of(columns);
        if across > 2 && (rows == 1 || depth == 1) && has(&kernels.rank, depth) {
            return Some(Method::Rank);
        }
        let fills_lanes = across > 1 && 4 * columns >= 3 * across * kernels.lanes && depth > MAX_RANK_DEPTH;
        (rows == 1 || fills_lanes || rows * across * depth <= 256).then_some(Method::Outer)
    } else if (rows == 1 || rows * columns <= 48) && args.right_step == lane && args.left_step == lane {
        let is_short =
            args.right_stride == depth as isize * lane && columns >= kernels.lanes && has(&kernels.short_rows, depth);
        Some(if is_short { Method::ShortRows } else { Method::Dots })
    } else {
        let has_kernels = !args.scales && kernels.narrow[NARROW - 1][0].is_some();
        (has_kernels && narrow_tiles * (depth + 3) <= 64).then_some(Method::Narrow)
    }
}

/// The steps that outer-product tiles take before the others come to the same lines.
#[inline(always)]
pub fn outer_kc(row_bytes: usize, depth: usize, step: isize) -> usize {
    let bytes = step.unsigned_abs().saturating_mul(depth);
    if step.unsigned_abs() >= 1024 && bytes > Caches::COMMON.l2 {
        // Each step is a stream from memory, and prefetchers follow only so many.
        if bytes > FAR { 16 } else { 32 }
    } else if row_bytes > 128 {
        96
    } else {
        256
    }
}

#[inline(always)]
fn has(by_depth: &[Option<DirectFn>], depth: usize) -> bool {
    by_depth.get(depth - 1).is_some_and(Option::is_some)
}

impl Choice {
    /// The cheapest, unless neither input is contiguous either way. No size is 0.
    pub fn new(product: &InPlace) -> Option<Self> {
        let mut best = Self { method: Method::Outer, swaps: false, cost: u64::MAX };
        let [rows, columns, depth] =
            [product.rows, product.args.columns, product.args.depth].map(|size| size.min(MAX_SIZE));
        let [left, right, sums] = product.matrices();
        best.consider(product.kernels, [rows, columns, depth], [left, right, sums], false);
        best.consider(product.kernels, [columns, rows, depth], [right, left, sums.transposed()], true);
        (best.cost < u64::MAX).then_some(best)
    }

    #[inline(always)]
    fn consider(
        &mut self,
        kernels: &DirectKernels,
        [rows, columns, depth]: [usize; 3],
        [left, right, sums]: [Matrix; 3],
        swaps: bool,
    ) {
        let lane = kernels.lane_bytes as isize;
        let [m, n, k, across, along] =
            [rows, columns, depth, kernels.vectors_of(columns), kernels.vectors_of(depth)].map(|size| size as u64);
        let mut offer = |method, cost| {
            if cost < self.cost {
                *self = Self { method, swaps, cost };
            }
        };
        // No kernel here prefetches an input, so each waits for the vectors of one that exceeds a cache.
        let beyond = |lines: u64, cache: usize| {
            if lines * k * lane as u64 > cache as u64 { (lines * k) >> kernels.lane_shift } else { 0 }
        };
        // A narrow table is a single stream, which the CPU prefetches.
        let far = |lines: u64, matrix: Matrix| match matrix.stride == lane && matrix.step.unsigned_abs() <= 512 {
            true => beyond(lines, FAR) / 4,
            false => beyond(lines, FAR),
        };
        // Kernels that store vectors need rows of sums. Others go through the stack.
        let staging = match sums.step == lane {
            true => 0,
            false => {
                DETOUR
                    + m * n * if columns >= kernels.lanes && turn_back(kernels, rows, sums).is_some() { 3 } else { 12 }
            }
        };
        let is_shallow = has(&kernels.rank, depth);
        if right.stride == lane || right.step == lane {
            let passes = 1 + if right.stride == lane {
                k >> outer_kc(columns * lane as usize, depth, right.step).ilog2()
            } else {
                k / 128
            };
            let (strips, tiles_across) = (m.div_ceil(MAX_ROWS as u64), ((across - 1) >> kernels.vectors.ilog2()) + 1);
            // A line of a left operand that runs along its rows serves only one step.
            let each_line =
                [(Caches::COMMON.l1, 2), (Caches::COMMON.l2, 5)].map(|(cache, cost)| beyond(m, cache).min(cost));
            let rereading = if left.step == lane { 0 } else { k * (each_line[0] + each_line[1]) };
            let each_across = strips * (TILE * passes + rereading) + 16 * far(m, left);
            let tiles = across * (m * (k + STORE * passes) + 13 * strips * k / 8) + tiles_across * each_across;
            let outer = staging + if across == 1 && is_shallow { m * (7 * k / 4 + 10) } else { tiles };
            if right.stride == lane {
                let waiting = far(n, right) * if m == 1 { 7 } else { 10 };
                offer(Method::Outer, outer + waiting);
                if across > 1 && is_shallow {
                    offer(Method::Rank, m * (across * (7 * k / 4 + 6) + 17) + staging + waiting);
                }
            } else {
                let vector_bytes = kernels.lanes as u64 * lane as u64;
                let turning = if k < 4 { 6 * n } else { 3 * across * k.next_multiple_of(4) * vector_bytes / 16 };
                offer(Method::Transposed, outer + turning + 18 * beyond(n, FAR));
            }
        }
        if right.step == lane {
            let copying = if left.step == lane { 0 } else { DETOUR + 3 * m * k / 2 };
            let strips = if kernels.dot_rows == MAX_DOT_SIDE { m.div_ceil(MAX_DOT_SIDE as u64) } else { m.div_ceil(3) };
            let tiles_across = if m == 1 { n.div_ceil(MATVEC_COLUMNS as u64) } else { n.div_ceil(MAX_DOT_SIDE as u64) };
            let rereading = tiles_across * (beyond(m, Caches::COMMON.l1) + 6 * beyond(m, Caches::COMMON.l2));
            let waiting = rereading + beyond(n, FAR) * if strips == 1 { 4 } else { 18 };
            // Rows that end within a vector make loads cross cache lines.
            let each_load = if along > 1 && k != along << kernels.lane_shift { 26 } else { 20 };
            let loading = each_load * along * (strips * n + m * tiles_across) / 8;
            offer(Method::Dots, loading + STORE * m * n + copying + waiting);
            if right.stride == depth as isize * lane && columns >= kernels.lanes && has(&kernels.short_rows, depth) {
                offer(Method::ShortRows, m * (across * 5 * k.next_power_of_two() + 35) + copying + staging);
            }
        }
    }
}
