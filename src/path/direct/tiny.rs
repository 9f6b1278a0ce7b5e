//! Products so small that jobs and scratch would cost a good part of their time.

use super::loops;
use super::method::{Choice, Method, obvious, only_rank, only_tile};
use super::product::{InPlace, turns};
use crate::kernel::Scaling;
use crate::kernel::direct::{DirectArgs, NARROW, Repeats};
#[cfg(feature = "complex")]
use crate::layer::ComplexSteps;
use crate::layer::MAX_PIECE;
use crate::operand::{Geometry, Origins};
use crate::path::request::{Form, Request};
use crate::support::cold_path;
use crate::tables::{DirectFn, DirectKernels, Family};
use crate::threads::Threads;
use crate::tier::{Caches, Tier};

/// A product with a contiguous input is tiny up to this on each side, whatever the caches.
pub const TINY_SIDE: usize = 64;

#[derive(Clone, Copy)]
pub struct Tiny {
    pub way: Way,
    /// With no operands yet.
    pub product: InPlace,
    /// Whether `b` is on the left.
    pub swapped: bool,
}

#[derive(Clone, Copy)]
pub enum Way {
    Tile(DirectFn),
    Loops(Method),
    /// For a product whose strides are those of complex elements.
    #[cfg(feature = "complex")]
    Complex(unsafe fn(&InPlace, &ComplexSteps, [*const u8; 2], *mut u8), ComplexSteps),
}

#[inline(always)]
pub fn turned(
    kernels: &'static DirectKernels,
    geometry: &Geometry,
    swaps: bool,
    origins: Origins,
    scaling: Scaling,
) -> InPlace {
    let geometry @ Geometry { rows, columns, depth, .. } = if swaps { geometry.swapped() } else { *geometry };
    InPlace::new(kernels, [rows, columns, depth], origins.matrices(&geometry, swaps), scaling)
}

/// The kernel for a product that is one narrow tile.
#[inline(always)]
fn narrow(&InPlace { kernels, rows, ref args, .. }: &InPlace, lane: usize) -> Option<DirectFn> {
    // Longer sums are quicker as dot products.
    let fits = args.sums_step == lane as isize && args.depth.wrapping_sub(1) < 4 * NARROW && !args.scales;
    kernels.narrow.get(args.columns.wrapping_sub(1))?.get(rows.wrapping_sub(1))?.filter(|_| fits)
}

/// The way to run a product that is not narrow, if it is tiny: its operands fit a cache, and it takes some tens of
/// microseconds at most. That may swap it, and then says so.
#[inline(always)]
fn choose(product: &mut InPlace, caches: impl FnOnce() -> Caches) -> Option<(Way, bool)> {
    let sizes = [product.rows, product.args.columns, product.args.depth];
    let longest = sizes.iter().fold(0, |bits, size| bits | size.wrapping_sub(1));
    let fits = |l2: u64| {
        let ([m, n, k], lanes, lane) =
            (sizes.map(|size| size as u64), product.kernels.lanes as u64, product.lane() as u64);
        (m * k + n * k + m * n) * lane <= l2 && m * n * k <= l2 / 8 * lanes
    };
    if longest >= TINY_SIDE && (longest >= MAX_PIECE || !fits(caches().common().l2 as u64)) {
        return None;
    }
    if let Some(kernel) = only_tile(product) {
        return Some((Way::Tile(kernel), false));
    } else if let Some(method) = obvious(product) {
        return Some((Way::Loops(method), false));
    }
    let Choice { method, swaps, .. } = Choice::new(product)?;
    if swaps {
        product.swap();
    }
    Some((Way::Loops(method), swaps))
}

impl Tiny {
    /// With the threads that its batch is worth, if the request is for a plain tiny product.
    pub fn new<'a>(request: &Request<'a>) -> Option<(Self, Threads<'a>)> {
        let &Request { family, tier, ref geometry, scaling, .. } = request;
        let is_plain = || {
            matches!(request.form, Form::Plain)
                && request.epilogue.is_empty()
                && !request.indexed
                && request.triangle.is_none()
        };
        let kernels = family.direct.filter(|_| is_plain())?[tier.index()];
        let swapped = turns(geometry, kernels.lane_bytes);
        let mut product = turned(kernels, geometry, swapped, Origins::NULL, scaling);
        let (way, swaps) = match narrow(&product, kernels.lane_bytes) {
            Some(kernel) => (Way::Tile(kernel), false),
            None => choose(&mut product, || request.caches)?,
        };
        let work = product.rows * (product.args.depth + 2) * kernels.vectors_of(product.args.columns) + 20;
        let threads = request.threads.for_work((work as u64).saturating_mul(request.entries as u64));
        Some((Self { way, product, swapped: swapped != swaps }, threads))
    }

    /// [`new`](Self::new) and [`run`](Self::run) in one go, for the probed caches. False if the product is not tiny.
    ///
    /// # Safety
    /// As for `run`, with operands of that geometry.
    #[inline(always)]
    pub unsafe fn run_once(
        family: &Family,
        tier: Tier,
        geometry: Geometry,
        scaling: Scaling,
        origins: Origins,
    ) -> bool {
        /// These have the same contract. The first saves no registers, which one tile would feel.
        unsafe fn wide(product: &mut InPlace) -> bool {
            let (rows, DirectArgs { columns, depth, .. }) = (product.rows, product.args);
            let is_small = || (rows.wrapping_sub(1) | columns.wrapping_sub(1)) < 1024 && rows * columns * depth <= 1024;
            let kernel = if let kernel @ Some(_) = only_tile(product).filter(|_| depth.wrapping_sub(1) < 1024) {
                kernel
            } else if let kernel @ Some(_) = only_rank(product).filter(|_| is_small()) {
                // It gives the same bits as the tiles.
                product.repeat_down(rows, 1);
                kernel
            } else {
                // SAFETY: the contracts agree.
                return unsafe { several(product) };
            };
            // SAFETY: the kernel is chosen for this product.
            unsafe { product.call(kernel, 0, 0) };
            true
        }
        #[inline(never)]
        unsafe fn several(product: &mut InPlace) -> bool {
            let Some((way, _)) = choose(product, Caches::probed) else { return false };
            // SAFETY: the way is chosen for this product.
            unsafe {
                match way {
                    Way::Tile(kernel) => product.call(Some(kernel), 0, 0),
                    Way::Loops(method) => loops::run(product, method),
                    #[cfg(feature = "complex")]
                    Way::Complex(..) => unreachable!("these are real"),
                }
            }
            true
        }
        let (Some(tiers), lane) = (family.direct, family.kinds.sum.bytes()) else { return false };
        let mut product = turned(tiers[tier.index()], &geometry, turns(&geometry, lane), origins, scaling);
        // SAFETY: the contracts agree.
        unsafe {
            if let Some(kernel) = narrow(&product, lane) {
                kernel(&product.args, product.left, product.right, product.sums);
                return true;
            }
            cold_path();
            wide(&mut product)
        }
    }

    /// Runs one entry.
    ///
    /// # Safety
    /// The operands have the planned layouts and are readable, and the output is writable and overlaps neither.
    #[inline(always)]
    pub unsafe fn run(&self, Origins { a, b, c: sums, .. }: Origins) {
        /// Has the same contract.
        unsafe fn in_loops(product: &InPlace, left: *const u8, right: *const u8, sums: *mut u8, method: Method) {
            // SAFETY: the method was chosen for these operands.
            unsafe { loops::run(&mut InPlace { left, right, sums, ..*product }, method) }
        }
        let (left, right) = if self.swapped { (b, a) } else { (a, b) };
        // SAFETY: the way was chosen for these sizes and strides, on a tier that runs here.
        unsafe {
            match self.way {
                Way::Tile(kernel) => kernel(&self.product.args, left, right, sums),
                Way::Loops(method) => in_loops(&self.product, left, right, sums, method),
                #[cfg(feature = "complex")]
                Way::Complex(run, ref steps) => run(&self.product, steps, [left, right], sums),
            }
        }
    }

    /// Runs the entries along one batch axis.
    ///
    /// # Safety
    /// Each is as [`run`](Self::run) requires.
    pub unsafe fn run_along(&self, origins: Origins, count: usize, strides @ [a, b, sums]: [isize; 3]) {
        let (mut all, (left, right)) = (*self, if self.swapped { (b, a) } else { (a, b) });
        all.product.args.repeats = Repeats { count, left, right, sums };
        // SAFETY: each repeat, or each turn, is one of the caller's entries.
        unsafe {
            match self.way {
                Way::Tile(_) => all.run(origins),
                _ => {
                    (0..count as isize).for_each(|entry| self.run(origins.moved(strides.map(|stride| stride * entry))))
                }
            }
        }
    }
}
