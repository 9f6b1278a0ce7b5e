//! Float products so small that planning and scratch would cost more than they do.

use super::Geometry;
use crate::Tier;
use crate::family::Family;
use crate::kernel::Scaling;
use crate::kernel::outer::Strip;
use crate::kernel::table::{Entry, RightKernels};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Outer-product tiles on the operands where they lie.
    InPlace,
    /// The same, after the right operand has been transposed onto the stack.
    Transposed,
    Dots,
}

#[derive(Clone, Copy)]
pub struct Tiny {
    pub method: Method,
    /// Whether `b` is on the left.
    pub swapped: bool,
    pub geometry: Geometry,
    pub kernels: &'static RightKernels,
    pub scaling: Scaling,
    /// The kernel, if the product is one tile in place.
    pub single: Option<Entry<Strip>>,
}

impl Tiny {
    /// The most rows, columns and depth.
    pub const MAX_SIZE: usize = 40;

    #[inline(always)]
    pub fn admits(Geometry { rows, columns, depth, .. }: &Geometry) -> bool {
        let fits = |size: &usize| size.wrapping_sub(1) < Self::MAX_SIZE;
        fits(rows) && fits(columns) && fits(depth)
    }

    /// About how many multiplications of vectors one entry is worth.
    pub fn work(&self) -> u64 {
        let Geometry { rows, columns, depth, .. } = self.geometry;
        (rows * (depth + 2) * columns.div_ceil(self.kernels.packed.lanes) + 20) as u64
    }

    /// The product as one tile in place, either way round, if it is one.
    #[inline(always)]
    pub fn single(family: &Family, tier: Tier, geometry: &Geometry, scaling: Scaling) -> Option<Self> {
        let kernels = &family.direct.right[tier.index()];
        let (tiles, lane) = (kernels.packed, kernels.packed.lane_bytes as isize);
        let fits = |Geometry { rows, columns, right, output, .. }| {
            right.stride == lane && output.step == lane && rows <= tiles.rows && columns <= tiles.panel_columns
        };
        let swapped = !fits(*geometry) || (geometry.columns == 1 && fits(geometry.swapped()));
        let geometry = if swapped { geometry.swapped() } else { *geometry };
        // A long column is quicker as dot products.
        let single = (fits(geometry) && (geometry.columns > 1 || geometry.depth <= 12))
            .then(|| tiles.edge_for(geometry.rows, geometry.columns));
        single.is_some().then_some(Self { method: Method::InPlace, swapped, geometry, kernels, scaling, single })
    }

    /// `None` if no method suits the strides. The sizes must have been [admitted](Self::admits).
    pub fn new(family: &Family, tier: Tier, geometry: &Geometry, scaling: Scaling) -> Option<Self> {
        Self::single(family, tier, geometry, scaling).or_else(|| Self::cheapest(family, tier, geometry, scaling))
    }

    /// As [`new`](Self::new), for what is not [`single`](Self::single).
    #[inline(always)]
    pub fn cheapest(family: &Family, tier: Tier, geometry: &Geometry, scaling: Scaling) -> Option<Self> {
        let kernels = &family.direct.right[tier.index()];
        let (lane, lanes) = (kernels.packed.lane_bytes as isize, kernels.packed.lanes);
        let vectors = |size: usize| (size + lanes - 1) >> lanes.trailing_zeros();
        let mut least = (usize::MAX, Method::InPlace, false);
        for swapped in [false, true] {
            let Geometry { rows, columns, depth, left, right, output } =
                if swapped { geometry.swapped() } else { *geometry };
            // In vector multiplications, with the fixed costs of the extra steps.
            let mut consider = |cost, method| least = if cost < least.0 { (cost, method, swapped) } else { least };
            if right.stride == lane && output.step == lane {
                consider(rows * (depth + 2) * vectors(columns), Method::InPlace);
            } else if right.step == lane && output.step == lane {
                consider((rows * (depth + 2) + 5 * lanes * vectors(depth)) * vectors(columns) + 60, Method::Transposed);
            }
            if left.step == lane && right.step == lane {
                consider(rows * columns.max(kernels.tile.dot_columns(rows)) * (vectors(depth) + 5) + 60, Method::Dots);
            }
        }
        let (cost, method, swapped) = least;
        let geometry = if swapped { geometry.swapped() } else { *geometry };
        (cost < usize::MAX).then_some(Self { method, swapped, geometry, kernels, scaling, single: None })
    }
}
