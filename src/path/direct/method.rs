//! The ways to multiply in place, and what each costs, in vector multiply-adds.

use super::product::InPlace;
use crate::kernel::direct::{DirectArgs, MAX_DOT_SIDE, MAX_RANK_DEPTH};
use crate::path::cost::MAX_SIZE;
use crate::simd::MAX_ROWS;
use crate::tables::DirectFn;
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
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub method: Method,
    /// Whether the product must be swapped first.
    pub swaps: bool,
    pub cost: u64,
}

/// For going through a buffer on the stack.
const DETOUR: u64 = 220;
/// Per vector of sums that is written, and per dot product.
const STORE: u64 = 5;

/// The kernel for a product that is one tile where it lies, which nothing else can beat.
#[inline(always)]
pub fn only_tile(product: &InPlace) -> Option<DirectFn> {
    let (&InPlace { kernels, rows, ref args, .. }, lane) = (product, product.lane());
    if args.right_step == lane && args.left_step == lane && args.depth > 1 {
        let most = if rows == 1 { kernels.matvec_columns } else { MAX_DOT_SIDE };
        if rows <= args.columns.min(kernels.dot_rows) && args.columns <= most {
            return Some(kernels.dots[rows - 1][args.columns - 1]);
        }
    } else if args.right_stride == lane && args.sums_step == lane {
        let vectors = kernels.vectors_of(args.columns) - 1;
        if rows <= *kernels.rows.get(vectors)? {
            return Some(kernels.tiles[vectors][rows - 1]);
        }
    }
    None
}

/// The method for a product where it lies, if there is no doubt, or too little time for any.
#[inline(always)]
pub fn obvious(product: &InPlace) -> Option<Method> {
    let (&InPlace { kernels, rows, ref args, .. }, lane) = (product, product.lane());
    let DirectArgs { columns, depth, .. } = *args;
    if args.sums_step != lane {
        None
    } else if args.right_stride == lane && columns > 1 {
        let across = kernels.vectors_of(columns);
        if across > 2 && (rows == 1 || depth == 1) && has(&kernels.rank, depth) {
            return Some(Method::Rank);
        }
        let fills_lanes = 4 * columns >= 3 * across * kernels.lanes && depth > MAX_RANK_DEPTH;
        (rows == 1 || fills_lanes || rows * across * depth <= 256).then_some(Method::Outer)
    } else if (rows == 1 || rows * columns <= 48) && args.right_step == lane && args.left_step == lane {
        let is_short =
            args.right_stride == depth as isize * lane && columns >= kernels.lanes && has(&kernels.short_rows, depth);
        Some(if is_short { Method::ShortRows } else { Method::Dots })
    } else {
        None
    }
}

/// The steps that outer-product tiles take before the others come to the same lines.
#[inline(always)]
pub fn outer_kc(&InPlace { kernels, ref args, .. }: &InPlace) -> usize {
    let step = args.right_step.unsigned_abs();
    if step >= 1024 && step.saturating_mul(args.depth) > Caches::COMMON.l2 {
        // Each step is a stream from memory, and prefetchers follow only so many.
        16
    } else if args.columns.saturating_mul(kernels.lane_bytes) > 128 {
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
        let (mut best, mut swapped) = (Self { method: Method::Outer, swaps: false, cost: u64::MAX }, *product);
        swapped.swap();
        best.consider(product, false);
        best.consider(&swapped, true);
        (best.cost < u64::MAX).then_some(best)
    }

    #[inline(always)]
    fn consider(&mut self, product: &InPlace, swaps: bool) {
        let (kernels, [left, right, sums], lane) = (product.kernels, product.matrices(), product.lane());
        let [rows, columns, depth] =
            [product.rows, product.args.columns, product.args.depth].map(|size| size.min(MAX_SIZE));
        let [m, n, k, across, along] =
            [rows, columns, depth, kernels.vectors_of(columns), kernels.vectors_of(depth)].map(|size| size as u64);
        let mut offer = |method, cost| {
            if cost < self.cost {
                *self = Self { method, swaps, cost };
            }
        };
        let exceeds = |lines: u64, cache: usize| lines * k * lane as u64 > cache as u64;
        // No kernel here prefetches.
        let waiting_for = |lines| if exceeds(lines, Caches::COMMON.l2) { 3 * lines * along } else { 0 };
        let waiting = waiting_for(m) + waiting_for(n);
        // Kernels that store vectors need rows of sums. Others go through the stack.
        let each_staged = if product.turn_back().is_some() { 2 } else { 5 };
        let common = waiting + if sums.step == lane { 0 } else { each_staged * m * n + DETOUR };
        let (strips, tiles_across) = (m.div_ceil(MAX_ROWS as u64), ((across - 1) >> kernels.vectors.ilog2()) + 1);
        // A line of the left operand that serves only one step comes from memory.
        let rereading = if left.step != lane && exceeds(m, Caches::COMMON.l2) { 8 * k } else { 0 };
        let loads = k * (strips * across + m * tiles_across);
        let outer = m * across * (k + STORE) + 7 * loads / 8 + strips * tiles_across * (24 + rereading) + common;
        if right.stride == lane {
            let passes = k >> outer_kc(product).ilog2();
            offer(Method::Outer, outer + passes * m * across * STORE);
            if across > 1 && has(&kernels.rank, depth) {
                offer(Method::Rank, m * (across * (k + 4) + 16) + common);
            }
        } else if right.step == lane {
            let turning = if k < 4 {
                6 * n
            } else {
                across * k.next_multiple_of(4) * (kernels.lanes * kernels.lane_bytes) as u64 / 5
            };
            offer(Method::Transposed, outer + turning + DETOUR / 4);
        }
        if right.step == lane {
            let copying = if left.step == lane { 0 } else { 3 * m * k + DETOUR };
            let passes = if kernels.dot_rows == MAX_DOT_SIDE { m.div_ceil(MAX_DOT_SIDE as u64) } else { m.div_ceil(3) };
            let loads = passes * n + m * n.div_ceil(MAX_DOT_SIDE as u64);
            offer(Method::Dots, 7 * along * loads / 2 + STORE * m * n + copying + waiting);
            if right.stride == depth as isize * lane && columns >= kernels.lanes && has(&kernels.short_rows, depth) {
                offer(Method::ShortRows, m * (across * 4 * k.next_power_of_two() + 16) + copying + common);
            }
        }
    }
}
