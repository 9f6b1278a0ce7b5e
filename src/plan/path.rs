//! Chooses the loops, and which operand goes on the right, by estimating what each choice costs.

use super::{Geometry, Strides};
use crate::Tier;
use crate::element::Kind;
use crate::family::Family;
use crate::kernel::table::{Packers, RightKernels};
use crate::tier::cache::Caches;

/// How the right operand is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// In place, along its depth, by tiles of dot products.
    Dots,
    /// In place, along its columns, by outer-product tiles.
    Streaming,
    /// Through panels packed into the second-level cache.
    Blocked,
}

/// A product turned the way that it will run.
pub struct Route {
    pub path: Path,
    /// Whether `b` is on the left.
    pub swapped: bool,
    pub geometry: Geometry,
    pub left_kind: Kind,
    pub left: &'static Packers,
    pub right: &'static RightKernels,
    /// Whether the left operand goes through scratch.
    pub packs_left: bool,
    /// Whether the sums do.
    pub stages_sums: bool,
    /// Whether the right operand fits the first-level cache, and so can be read in any order.
    pub right_is_small: bool,
}

/// Costs are in units of one vector multiply-add, about half a cycle. They were fitted on Zen 3.
mod cost {
    /// Per vector brought into scratch.
    pub const COPY: f32 = 3.0;
    pub const TRANSPOSE: f32 = 7.0;
    /// More per vector of a packed operand that isn't in cache, since no arithmetic hides the wait.
    pub const MISS: f32 = 6.0;
    /// Per element moved on its own.
    pub const SCALAR: f32 = 3.0;
    /// Per vector of sums loaded and stored around a block of depth.
    pub const RELOAD: f32 = 2.5;
    /// Per dot product, for adding up its lanes.
    pub const TOTAL: f32 = 6.0;
    /// Dot tiles load more for each multiplication than outer-product tiles do.
    pub const DOT: f32 = 1.15;
    /// Per element of the left operand, however few columns it meets.
    pub const BROADCAST: f32 = 1.3;
}

impl Geometry {
    #[inline]
    fn right_bytes(&self, kernels: &RightKernels) -> usize {
        (self.columns * self.depth).saturating_mul(kernels.packers.element_bytes)
    }
}

impl Route {
    /// Beyond this the left operand of the paths that read in place no longer stays in cache.
    pub const MAX_STREAMED_ROWS: usize = 48;

    pub fn cheapest(family: &Family, tier: Tier, geometry: Geometry, caches: Caches) -> Self {
        let mut best = Self::new(family, tier, geometry, Path::Blocked, false, caches);
        let mut least = f32::INFINITY;
        for swapped in [false, true] {
            for path in [Path::Dots, Path::Streaming, Path::Blocked] {
                let route = Self::new(family, tier, geometry, path, swapped, caches);
                if let Some(cost) = route.cost(caches).filter(|cost| *cost < least) {
                    (best, least) = (route, cost);
                }
            }
        }
        best
    }

    #[inline]
    fn new(
        family: &Family,
        tier: Tier,
        geometry: Geometry,
        path: Path,
        swapped: bool,
        caches: Caches,
    ) -> Self {
        let (pairing, geometry, left_kind) = if swapped {
            (family.swapped, geometry.swapped(), family.b)
        } else {
            (family.direct, geometry, family.a)
        };
        let (left, right) = (&pairing.left[tier.index()], &pairing.right[tier.index()]);
        let lane = family.sum.bytes() as isize;
        // Dot tiles load the left operand in vectors, again and again: worth a copy that is aligned.
        let realigns = path == Path::Dots && geometry.columns > 16 * right.tile.dot_columns(1);
        let packs_left = !left.native || geometry.left.step != lane || realigns;
        let stages_sums = family.output != family.sum || (path != Path::Dots && geometry.output.step != lane);
        let right_is_small = geometry.right_bytes(right) <= caches.l1 / 2;
        Self { path, swapped, geometry, left_kind, left, right, packs_left, stages_sums, right_is_small }
    }

    /// `None` if the path can't read the right operand.
    #[inline]
    fn cost(&self, caches: Caches) -> Option<f32> {
        let Geometry { rows, columns, depth, left, right, .. } = self.geometry;
        let (element, lanes) = (self.right.packers.element_bytes as isize, self.right.packed.lanes);
        let (m, n, steps) = (rows as f32, columns as f32, depth as f32 / self.right.group as f32);
        let vectors = (columns.saturating_add(lanes - 1) >> lanes.ilog2()) as f32;
        let outer_products = m * steps * vectors.max(cost::BROADCAST);
        let mut total = match self.path {
            Path::Dots if right.step == element && rows <= Self::MAX_STREAMED_ROWS => {
                let columns = n.max(self.right.tile.dot_columns(rows) as f32);
                m * columns * ((steps / lanes as f32).max(1.0) * cost::DOT + cost::TOTAL)
            }
            Path::Streaming if right.stride == element => {
                let passes = if rows <= self.right.in_place?.rows { 1.0 } else { 1.5 };
                let widening = if self.right.packers.native { 1.0 } else { passes };
                match self.right_is_small {
                    true => outer_products * widening,
                    false if rows > Self::MAX_STREAMED_ROWS => return None,
                    false => outer_products * (widening + cost::RELOAD / super::blocking::STREAMS as f32),
                }
            }
            Path::Blocked => {
                let miss = if self.geometry.right_bytes(self.right) <= caches.l2 { 0.0 } else { cost::MISS };
                outer_products
                    + vectors * steps * (self.packing_cost(right.transposed(), &self.right.packers) + miss)
            }
            _ => return None,
        };
        if self.packs_left {
            total += m * steps / lanes as f32 * self.packing_cost(left, self.left);
        }
        if self.stages_sums {
            total += m * n * cost::SCALAR;
        }
        Some(total)
    }

    /// Per vector, for scratch whose rows are those of `source`.
    fn packing_cost(&self, source: Strides, packers: &Packers) -> f32 {
        let element = packers.element_bytes as isize;
        if source.step == element {
            cost::COPY
        } else if source.stride == element && packers.across.is_some() {
            cost::TRANSPOSE
        } else {
            cost::SCALAR * (self.right.packed.lanes * self.right.group) as f32
        }
    }
}
