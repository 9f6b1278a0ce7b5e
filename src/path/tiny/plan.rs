//! Chooses the kernels, and which operand goes on the right.

use crate::kernel::{MAX_TINY_VECTORS, NARROW, Repeats, Scaling, TinyArgs};
use crate::operand::Geometry;
use crate::path::request::Request;
use crate::simd::CornerKernelFn;
use crate::tables::{Family, RightKernels, TinyKernels};
use crate::threads::Threads;
use crate::tier::Tier;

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
    pub tile_kernels: &'static TinyKernels,
    pub scaling: Scaling,
    /// If one makes the whole product.
    pub call: Option<Call>,
}

/// A kernel with its arguments ready.
#[derive(Clone, Copy)]
pub struct Call {
    pub kernel: CornerKernelFn<TinyArgs>,
    pub tiles: TinyArgs,
    /// Whether `b` is on the left.
    pub swapped: bool,
}

impl Call {
    /// The product as one narrow tile, if it is one. Its sizes must have been [admitted](Tiny::admits).
    #[inline(always)]
    pub fn narrow(family: &Family, tier: Tier, geometry: &Geometry, scaling: Scaling) -> Option<Self> {
        let (kernels, lane) = (&family.tiny?[tier.index()], family.kinds.sum.bytes() as isize);
        // One row takes fewer instructions than one column.
        let swapped = geometry.output.step != lane || (geometry.rows > 1 && geometry.output.stride == lane);
        let geometry = if swapped { geometry.swapped() } else { *geometry };
        let (Geometry { rows, columns, depth, output, .. }, tiles) = (geometry, strips(&geometry, scaling, 1, 0));
        // Longer sums are quicker as dot products.
        let fits = output.step == lane && depth <= 4 * NARROW && columns <= kernels.narrow_columns;
        if !fits || tiles.scaling.is_some() {
            return None;
        }
        Some(Self { kernel: *kernels.narrow.get(columns - 1)?.get(rows - 1)?, tiles, swapped })
    }
}

/// The arguments for `count` strips of a product, `height` rows apart.
#[inline(always)]
fn strips(geometry: &Geometry, scaling: Scaling, count: usize, height: usize) -> TinyArgs {
    let &Geometry { columns, depth, left, right, output, .. } = geometry;
    let down = |stride: isize| stride.wrapping_mul(height as isize);
    TinyArgs {
        depth,
        columns,
        left_stride: left.stride,
        left_step: left.step,
        right_stride: right.stride,
        right_step: right.step,
        sums_stride: output.stride,
        scaling: (scaling.alpha != 1.0 || scaling.beta != 0.0).then_some(scaling),
        repeats: Repeats { count, left: down(left.stride), right: 0, sums: down(output.stride) },
    }
}

impl Tiny {
    /// The most rows, columns and depth.
    pub const MAX_SIZE: usize = 64;

    #[inline(always)]
    pub fn admits(Geometry { rows, columns, depth, .. }: &Geometry) -> bool {
        let fits = |size: &usize| size.wrapping_sub(1) < Self::MAX_SIZE;
        fits(rows) && fits(columns) && fits(depth)
    }

    /// With the threads that its batch is worth, if the request is for a plain product of tiny sizes.
    pub fn for_request<'a>(request: &Request<'a>) -> Option<(Self, Threads<'a>)> {
        let &Request { family, tier, ref geometry, scaling, .. } = request;
        if !Self::admits(geometry) || !request.epilogue.is_empty() || request.indexed {
            return None;
        }
        let tiny = Self::new(family, tier, geometry, scaling, Call::narrow(family, tier, geometry, scaling))?;
        let work = (tile_work(tiny.kernels, &tiny.geometry) + 20) as u64;
        Some((tiny, request.threads.for_work(work.saturating_mul(request.entries as u64))))
    }

    /// `None` if no method suits the types or the strides. The sizes must have been [admitted](Self::admits), and
    /// `narrow` is what [`Call::narrow`] makes of the product.
    #[inline(always)]
    pub fn new(
        family: &Family,
        tier: Tier,
        geometry: &Geometry,
        scaling: Scaling,
        narrow: Option<Call>,
    ) -> Option<Self> {
        let (kernels, tile_kernels) = (&family.direct.right[tier.index()], &family.tiny?[tier.index()]);
        let lane = family.kinds.sum.bytes() as isize;
        let in_place = |Geometry { right, output, .. }| right.stride == lane && output.step == lane;
        let &Geometry { rows, columns, depth, .. } = geometry;
        // Only a single column has rivals to working in place, and a short one none that repay the search.
        let is_short = rows * columns * depth <= 64;
        let (method, swapped) = match narrow {
            Some(call) => (Method::InPlace, call.swapped),
            None if in_place(*geometry) && columns > 1 => (Method::InPlace, false),
            None if in_place(geometry.swapped()) && (rows > 1 || is_short) => (Method::InPlace, true),
            None if in_place(*geometry) && is_short => (Method::InPlace, false),
            None => cheapest(kernels, geometry)?,
        };
        let geometry = if swapped { geometry.swapped() } else { *geometry };
        let tiny = Self { method, swapped, geometry, kernels, tile_kernels, scaling, call: None };
        Some(Self { call: narrow.or_else(|| tiny.one_call()), ..tiny })
    }

    /// For a product in place that is one tile, or two of the same height.
    #[inline(always)]
    fn one_call(&self) -> Option<Call> {
        let Geometry { rows, columns, .. } = self.geometry;
        if self.method != Method::InPlace {
            return None;
        }
        let most = *self.tile_kernels.rows.get(vectors(self.kernels, columns) - 1)?;
        let (count, height) = if rows <= most { (1, rows) } else { (2, rows / 2) };
        (height <= most && count * height == rows).then(|| self.strips(count, height, columns))
    }

    /// The call for `count` strips of a height and a width that a kernel has.
    #[inline(always)]
    pub fn strips(&self, count: usize, height: usize, columns: usize) -> Call {
        Call {
            kernel: self.tile_kernels.entries[vectors(self.kernels, columns) - 1][height - 1],
            tiles: TinyArgs { columns, ..strips(&self.geometry, self.scaling, count, height) },
            swapped: self.swapped,
        }
    }

    /// The width of the next tiles when `columns` are left, and their most rows. It never leaves a single vector.
    #[inline(always)]
    pub fn next_tiles(&self, columns: usize) -> (usize, usize) {
        let left = vectors(self.kernels, columns);
        // Pairs read the right operand least often, but a few rows need all the sums that they can get going.
        let few_rows = self.geometry.rows <= self.tile_kernels.rows[2];
        let taken = match left {
            ..=MAX_TINY_VECTORS => left,
            5.. if few_rows => 3,
            _ => 2 + left % 2,
        };
        (columns.min(taken * self.kernels.packed.lanes), self.tile_kernels.rows[taken - 1])
    }
}

#[inline(always)]
fn vectors(kernels: &RightKernels, elements: usize) -> usize {
    ((elements - 1) >> kernels.packed.lanes.trailing_zeros()) + 1
}

/// The multiplications of vectors that outer-product tiles take, with two for storing each sum.
#[inline(always)]
fn tile_work(kernels: &RightKernels, &Geometry { rows, columns, depth, .. }: &Geometry) -> usize {
    rows * (depth + 2) * vectors(kernels, columns)
}

/// The best method, and whether it swaps the operands.
fn cheapest(kernels: &RightKernels, geometry: &Geometry) -> Option<(Method, bool)> {
    let (lane, lanes) = (kernels.packed.lane_bytes as isize, kernels.packed.lanes);
    let vectors = |elements| vectors(kernels, elements);
    let mut least = (usize::MAX, None);
    for swapped in [false, true] {
        let geometry = if swapped { geometry.swapped() } else { *geometry };
        let (Geometry { rows, columns, depth, left, right, output }, tiles) = (geometry, tile_work(kernels, &geometry));
        // In vector multiplications, with the fixed costs of the extra steps.
        let mut consider = |cost, method| least = if cost < least.0 { (cost, Some((method, swapped))) } else { least };
        if right.stride == lane && output.step == lane {
            consider(tiles, Method::InPlace);
        } else if right.step == lane && output.step == lane {
            consider(tiles + 5 * lanes * vectors(depth) * vectors(columns) + 60, Method::Transposed);
        }
        if left.step == lane && right.step == lane {
            consider(rows * columns.max(kernels.tile.dot_columns(rows)) * (vectors(depth) + 5) + 60, Method::Dots);
        }
    }
    least.1
}
