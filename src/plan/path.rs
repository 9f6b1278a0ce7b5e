//! Chooses the loops, and which operand goes on the right, by estimating what each choice costs.

use super::{Geometry, Strides};
use crate::Tier;
use crate::element::Kind;
use crate::family::Family;
use crate::kernel::quantized::table::BlockKernels;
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
    /// As blocks of integers, against activations quantized to bytes.
    Quantized,
}

/// A product turned the way that it will run.
#[derive(Clone, Copy)]
pub struct Route {
    pub path: Path,
    /// Whether `b` is on the left.
    pub swapped: bool,
    pub geometry: Geometry,
    pub left_kind: Kind,
    pub left: &'static Packers,
    pub right: &'static RightKernels,
    /// If the right operand is blocks.
    pub blocks: Option<&'static BlockKernels>,
    /// Whether the left operand goes through scratch.
    pub packs_left: bool,
    /// Whether the sums do.
    pub stages_sums: bool,
    /// Whether the right operand fits the first-level cache, and so can be read in any order.
    pub right_is_small: bool,
}

/// Costs are in sixteenths of a vector multiply-add, and were fitted on Zen 3. They are integers because
/// floats here could raise flags in the caller's floating-point status.
mod cost {
    pub const MULTIPLY: u64 = 16;
    /// Dot tiles load more for each multiplication than outer-product tiles do.
    pub const DOT: u64 = 18;
    /// Per dot product, for adding up its lanes.
    pub const TOTAL: u64 = 96;
    /// Per element of the left operand, however few columns it meets.
    pub const BROADCAST: u64 = 21;
    /// More per multiplication when the sums are loaded and stored every few steps.
    pub const RELOAD: u64 = 5;
    /// More per multiplication when several strips each widen the right operand.
    pub const WIDEN: u64 = 8;
    /// Per vector brought into scratch.
    pub const COPY: u64 = 48;
    pub const TRANSPOSE: u64 = 112;
    /// More per vector of a packed operand that isn't in cache, since no arithmetic hides the wait.
    pub const MISS: u64 = 96;
    /// Per element moved on its own.
    pub const SCALAR: u64 = 48;
    /// Larger sizes count as this one: the choice no longer changes, and no cost overflows.
    pub const MAX_SIZE: usize = 1 << 16;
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

    /// The best of the paths, with the operands as they are or swapped, as `ways` allows.
    pub fn cheapest(family: &Family, tier: Tier, geometry: Geometry, ways: &[bool], caches: Caches) -> Self {
        let mut best = Self::new(family, tier, geometry, Path::Blocked, false, caches);
        let mut least = u64::MAX;
        for &swapped in ways {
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
    pub fn new(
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
        Self {
            path,
            swapped,
            geometry,
            left_kind,
            left,
            right,
            blocks: None,
            packs_left,
            stages_sums,
            right_is_small,
        }
    }

    pub fn with_blocks(self, kernels: &'static BlockKernels) -> Self {
        let quantized = self.path == Path::Quantized;
        Self {
            blocks: Some(kernels),
            packs_left: self.packs_left || quantized,
            stages_sums: self.stages_sums || quantized,
            ..self
        }
    }

    /// The kernels for blocks, if the activations are quantized.
    #[inline]
    pub fn quantized(&self) -> Option<&'static BlockKernels> {
        self.blocks.filter(|_| self.path == Path::Quantized)
    }

    /// Elements in one step along the right operand's depth.
    #[inline]
    pub fn right_step_len(&self) -> usize {
        self.blocks.map_or(1, |kernels| kernels.record.len)
    }

    /// The rows that `rows` of the left operand take in scratch: transposing writes whole squares.
    #[inline]
    pub fn packed_left_rows(&self, rows: usize) -> usize {
        let (Strides { stride, step }, element) = (self.geometry.left, self.left.element_bytes as isize);
        let transposes = rows > 1 && step != element && stride == element && self.path != Path::Quantized;
        if transposes { rows.next_multiple_of(self.right.packed.lanes) } else { rows }
    }

    /// The size of `depth` elements of the left operand in scratch.
    #[inline]
    pub fn packed_left_bytes(&self, depth: usize) -> usize {
        match self.quantized() {
            Some(kernels) => (depth / kernels.record.len).saturating_mul(kernels.record.bytes),
            None => depth.div_ceil(self.right.group).saturating_mul(self.right.packed.lane_bytes),
        }
    }

    /// `None` if the path can't read the right operand.
    #[inline]
    fn cost(&self, caches: Caches) -> Option<u64> {
        let Geometry { rows, columns, depth, left, right, .. } = self.geometry;
        let (element, lane_shift) =
            (self.right.packers.element_bytes as isize, self.right.packed.lanes.ilog2());
        let [m, n, steps] =
            [rows, columns, depth >> self.right.group.ilog2()].map(|size| size.min(cost::MAX_SIZE) as u64);
        let vectors = |lanes: u64| (lanes + (1 << lane_shift) - 1) >> lane_shift;
        let outer_products = |each: u64| m * steps * (vectors(n) * each).max(cost::BROADCAST);
        let mut total = match self.path {
            Path::Dots if right.step == element && rows <= Self::MAX_STREAMED_ROWS => {
                m * n.max(self.right.tile.dot_columns(rows) as u64)
                    * (vectors(steps) * cost::DOT + cost::TOTAL)
            }
            Path::Streaming
                if right.stride == element && (self.right_is_small || rows <= Self::MAX_STREAMED_ROWS) =>
            {
                let widens_again = rows > self.right.in_place?.rows && !self.right.packers.native;
                let reload = if self.right_is_small { 0 } else { cost::RELOAD };
                outer_products(cost::MULTIPLY + reload + if widens_again { cost::WIDEN } else { 0 })
            }
            Path::Blocked => {
                let miss = if self.geometry.right_bytes(self.right) <= caches.l2 { 0 } else { cost::MISS };
                let packing = self.packing_cost(right.transposed(), &self.right.packers) + miss;
                outer_products(cost::MULTIPLY) + vectors(n) * steps * packing
            }
            _ => return None,
        };
        if self.packs_left {
            total += m * vectors(steps) * self.packing_cost(left, self.left);
        }
        if self.stages_sums {
            total += m * n * cost::SCALAR;
        }
        Some(total)
    }

    /// Per vector, for scratch whose rows are those of `source`.
    fn packing_cost(&self, source: Strides, packers: &Packers) -> u64 {
        let element = packers.element_bytes as isize;
        if source.step == element {
            cost::COPY
        } else if source.stride == element && packers.across.is_some() {
            cost::TRANSPOSE
        } else {
            cost::SCALAR * (self.right.packed.lanes * self.right.group) as u64
        }
    }
}
