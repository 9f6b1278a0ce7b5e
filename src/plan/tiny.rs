//! Float products so small that planning and scratch would cost more than they do.

use super::Geometry;
use crate::Tier;
use crate::family::Family;
use crate::kernel::Scaling;
use crate::kernel::table::RightKernels;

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
}

impl Tiny {
    /// The most rows, columns and depth.
    pub const MAX_SIZE: usize = 40;

    #[inline(always)]
    pub fn admits(family: &Family, Geometry { rows, columns, depth, .. }: &Geometry) -> bool {
        family.all_native && [rows, columns, depth].iter().all(|size| (1..=Self::MAX_SIZE).contains(size))
    }

    /// `None` if no method suits the strides. The sizes must have been [admitted](Self::admits).
    #[inline(always)]
    pub fn new(family: &Family, tier: Tier, geometry: &Geometry, scaling: Scaling) -> Option<Self> {
        let kernels = &family.direct.right[tier.index()];
        let (lane, lanes) = (kernels.packed.lane_bytes as isize, kernels.packed.lanes);
        let vectors = |size: usize| (size + lanes - 1) >> lanes.trailing_zeros();
        // In vector multiplications, with the fixed costs of the extra steps.
        let cost = |method, Geometry { rows, columns, depth, left, right, output }| match method {
            Method::InPlace if right.stride == lane && output.step == lane => {
                rows * (depth + 2) * vectors(columns)
            }
            Method::Transposed if right.step == lane && output.step == lane => {
                (rows * (depth + 2) + 4 * lanes * vectors(depth)) * vectors(columns) + 40
            }
            Method::Dots if left.step == lane && right.step == lane => {
                rows * columns.max(kernels.tile.dot_columns(rows)) * (vectors(depth) + 5) + 60
            }
            _ => usize::MAX,
        };
        let best = |method| {
            let (direct, swapped) = (cost(method, *geometry), cost(method, geometry.swapped()));
            (direct.min(swapped), method, swapped < direct)
        };
        let mut least = best(Method::InPlace);
        if least.0 > 100 {
            for other in [best(Method::Transposed), best(Method::Dots)] {
                least = if other.0 < least.0 { other } else { least };
            }
        }
        let (cost, method, swapped) = least;
        let geometry = if swapped { geometry.swapped() } else { *geometry };
        (cost < usize::MAX).then_some(Self { method, swapped, geometry, kernels, scaling })
    }
}
