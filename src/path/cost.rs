//! The terms in which each path states its cost, in sixteenths of a vector multiply-add.
//!
//! They are integers because floats here could raise flags in the caller's floating-point status.

use super::route::Route;
use crate::operand::{Geometry, Strides};
use crate::simd::MAX_ROWS;
use crate::tables::Packers;
use crate::tier::Caches;

pub const MULTIPLY: u64 = 16;
/// Per element of the left operand in a tile of one vector, which is bound by its loads.
const BROADCAST: u64 = 25;
/// Per vector brought into scratch.
pub const COPY: u64 = 48;
const TRANSPOSE: u64 = 112;
/// More per vector that is widened on the way.
const CONVERT: u64 = 40;
/// Per element moved on its own.
const SCALAR: u64 = 48;
/// Per sum that goes through scratch to a strided output.
const SCATTER: u64 = 96;
/// Per vector of sums that an outer-product tile writes.
pub const STORE: u64 = 160;
/// For setting the outer-product tiles going on a strip of rows.
pub const STRIP: u64 = 6400;
/// Larger sizes count as this one: the choice no longer changes, and no cost overflows.
pub const MAX_SIZE: usize = 1 << 16;

/// Beyond this the left operand of the paths that read in place no longer stays in cache.
pub const MAX_STREAMED_ROWS: usize = 48;

/// What a path would cost on a route, and what it would take through scratch.
#[derive(Clone, Copy)]
pub struct Bid {
    pub cost: u64,
    pub packs_left: bool,
    pub stages_sums: bool,
}

impl Bid {
    /// For a path that should take whatever it can.
    pub fn free(route: &Route) -> Self {
        Self { cost: 0, packs_left: route.packs_left, stages_sums: route.stages_sums }
    }
}

/// The costs that depend on the size of a vector.
pub struct Costs {
    /// Dot tiles load more for each multiplication than outer-product tiles do.
    pub dot: u64,
    /// The same where the right operand is narrow.
    pub narrow_dot: u64,
    /// Per dot product, for adding up its lanes.
    pub total: u64,
    /// More per multiplication when the sums are loaded and stored every few steps.
    pub reload: u64,
    /// For each multiplication that `direct` counts, whose own prices are those of 512 bits.
    pub direct: u64,
    /// More per vector of a packed operand that isn't in cache, since no arithmetic hides the wait.
    miss: u64,
    /// The same where its elements are narrow.
    narrow_miss: u64,
}

impl Costs {
    /// Fitted on Zen 3.
    const UP_TO_256_BITS: Self =
        Self { dot: 22, narrow_dot: 19, total: 320, reload: 9, direct: 14, miss: 96, narrow_miss: 96 };
    /// Fitted on Ice Lake, where widening takes the multipliers' ports.
    const FOR_512_BITS: Self =
        Self { dot: 27, narrow_dot: 26, total: 256, reload: 18, direct: 16, miss: 320, narrow_miss: 160 };
}

/// A route's sizes, to price its work by.
pub struct Prices<'a> {
    route: &'a Route,
    caches: Caches,
    pub costs: Costs,
    pub rows: u64,
    pub columns: u64,
    /// The depth, in lanes.
    pub steps: u64,
}

impl<'a> Prices<'a> {
    #[inline(always)]
    pub fn new(route: &'a Route, caches: Caches) -> Self {
        let (Geometry { rows, columns, depth, .. }, kernels) = (route.geometry, route.right);
        let [rows, columns, steps] = [rows, columns, depth / kernels.group_len()].map(|size| size.min(MAX_SIZE) as u64);
        let is_512_bits = kernels.packed.lanes * kernels.packed.lane_bytes == 64;
        let costs = if is_512_bits { Costs::FOR_512_BITS } else { Costs::UP_TO_256_BITS };
        Self { route, caches: caches.common(), costs, rows, columns, steps }
    }

    #[inline(always)]
    pub fn vectors(&self, lanes: u64) -> u64 {
        let shift = self.route.right.packed.lanes.ilog2();
        (lanes + (1 << shift) - 1) >> shift
    }

    /// The vectors of columns after the last whole panel.
    #[inline(always)]
    pub fn edge_vectors(&self) -> u64 {
        self.vectors(self.columns & (self.route.right.packed.nr as u64 - 1))
    }

    /// All of the outer-product tiles, at that much for each multiplication.
    #[inline(always)]
    pub fn outer_products(&self, each: u64) -> u64 {
        let is_lone = self.edge_vectors() == 1 || self.vectors(self.columns) == 1;
        let waiting = if is_lone { BROADCAST.saturating_sub(each) } else { 0 };
        // A triangle takes half of the rows' worth, and the vectors that the diagonal crosses.
        let crossed = self.route.right.packed.lanes as u64;
        let rows = if self.route.diagonal.is_some() { self.rows.min(self.rows / 2 + crossed) } else { self.rows };
        rows * (self.steps * (self.vectors(self.columns) * each + waiting) + self.vectors(self.columns) * STORE)
    }

    #[inline(always)]
    pub fn strips(&self) -> u64 {
        self.rows.div_ceil(MAX_ROWS as u64)
    }

    /// Per vector of an operand of that many lines, for not being in cache.
    #[inline(always)]
    pub fn miss(&self, lines: usize, packers: &Packers) -> u64 {
        let bytes = lines.saturating_mul(self.route.geometry.depth).saturating_mul(packers.element_bytes);
        let cost = if packers.native { self.costs.miss } else { self.costs.narrow_miss };
        if bytes <= self.caches.l2 { 0 } else { cost }
    }

    /// Per vector, for scratch whose rows are those of `source`.
    pub fn packing(&self, source: Strides, packers: &Packers) -> u64 {
        let (element, convert) = (packers.element_bytes as isize, if packers.native { 0 } else { CONVERT });
        if source.step == element {
            COPY + convert
        } else if source.stride == element && packers.across.is_some() {
            TRANSPOSE + convert
        } else {
            SCALAR * (self.route.right.packed.lanes * self.route.right.group_len()) as u64
        }
    }

    /// Adds to the cost of a path's loops that of taking the left operand and the sums through scratch.
    #[inline(always)]
    pub fn bid(&self, loops: u64, packs_left: bool, stages_sums: bool) -> Bid {
        let Route { geometry, left, right, .. } = self.route;
        // A large copy misses again when it is read, and transposing takes whole squares.
        let packing = || {
            let rows = self.route.packed_left_rows(self.rows as usize) as u64;
            rows * self.packing(geometry.left, left) + self.rows * 2 * self.miss(geometry.rows, left)
        };
        let each_sum = if geometry.output.step.unsigned_abs() > right.packed.lane_bytes { SCATTER } else { 1 };
        let packing = if packs_left { self.vectors(self.steps) * packing() } else { 0 };
        let cost = loops + packing + if stages_sums { self.rows * self.columns * each_sum } else { 0 };
        Bid { cost, packs_left, stages_sums }
    }
}
