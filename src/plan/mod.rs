//! The one gate: it checks a product and decides how it runs. What it accepts, the driver runs.

mod batch;
mod blocking;
mod indexed;
mod path;
mod shape;
mod tiny;

pub use batch::{Axis, Batch};
pub use blocking::{Blocking, STREAMS, ScratchMap};
pub use indexed::{Indexed, Pick};
pub use path::{Path, Route};
pub use shape::{Geometry, Strides};
pub use tiny::{Method, Tiny};

use crate::element::Kind;
use crate::error::{Cause, Error};
use crate::family::Family;
use crate::kernel::Scaling;
use crate::kernel::quantized::table::BlockKernels;
use crate::layout::Layout;
use crate::operand::Stored;
use crate::tier::cache::Caches;
use crate::{Matmul, Tier};

/// All that the gate knows of the operands.
#[derive(Clone, Copy)]
pub struct Operands {
    pub family: &'static Family,
    pub a: Stored,
    pub b: Stored,
    pub c: Layout,
    pub c_initialised: bool,
}

/// How to run a product on any operands of the planned layouts.
#[derive(Clone, Copy)]
pub struct Program {
    pub tier: Tier,
    pub batch: Batch,
    pub entry: Entry,
}

/// How to run each entry of the batch.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "a box would allocate")]
pub enum Entry {
    Empty,
    Tiny(Tiny),
    Jobs(Schedule),
}

/// A product cut into jobs.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub family: &'static Family,
    pub scaling: Scaling,
    pub route: Route,
    pub blocking: Blocking,
    pub scratch: ScratchMap,
}

impl Schedule {
    /// Jobs across the columns.
    #[inline]
    pub fn jobs_across(&self) -> usize {
        self.route.geometry.columns.div_ceil(self.blocking.job_columns)
    }

    #[inline]
    pub fn jobs(&self) -> usize {
        self.route.geometry.rows.div_ceil(self.blocking.job_rows) * self.jobs_across()
    }
}

impl Program {
    pub fn new(options: &Matmul, operands: &Operands) -> Result<Self, Error> {
        let settings = Settings::new(options, operands)?;
        let mut geometry = operands.checked_geometry(options.grouped_heads)?;
        let Settings { family, tier, scaling, .. } = settings;
        if operands.c.is_empty() {
            return Ok(Self { tier, batch: Batch::NONE, entry: Entry::Empty });
        }
        let mut batch = Batch::new(operands);
        batch.fold(&mut geometry);
        let is_tiny = Tiny::admits(family, &geometry) && scaling.alpha != 0.0;
        let entry = match is_tiny.then(|| Tiny::new(family, tier, &geometry, scaling)).flatten() {
            Some(tiny) => Entry::Tiny(tiny),
            None => Entry::Jobs(settings.schedule(geometry, false)),
        };
        Ok(Self { tier, batch, entry })
    }

    /// The first steps of [`new`](Self::new) for a single tiny product, short enough to inline. `None` leaves
    /// the product to `new`, which also explains any error.
    #[inline(always)]
    pub fn single_tiny(options: &Matmul, operands: &Operands) -> Option<(Tier, Geometry, Scaling)> {
        if !operands.family.all_native || !operands.is_single() {
            return None;
        }
        let geometry = operands.geometry()?;
        let tier = options.tier.or_else(|| Tier::selection().ok())?;
        let Settings { scaling, .. } = Settings::on_tier(tier, options, operands).ok()?;
        (Tiny::admits(operands.family, &geometry) && scaling.alpha != 0.0)
            .then_some((tier, geometry, scaling))
    }
}

/// The options, once they have been checked against the operands' types.
struct Settings {
    family: &'static Family,
    tier: Tier,
    scaling: Scaling,
    caches: Option<Caches>,
    /// For an operand in a block format: its kernels and path, and whether it is `a`.
    blocks: Option<(&'static BlockKernels, Path, bool)>,
}

impl Settings {
    fn new(options: &Matmul, operands: &Operands) -> Result<Self, Error> {
        Self::on_tier(options.tier.map_or_else(Tier::selected, Ok)?, options, operands)
    }

    #[inline(always)]
    fn on_tier(tier: Tier, options: &Matmul, operands: &Operands) -> Result<Self, Error> {
        let family = operands.family;
        let path = if options.f32_activations { Path::Blocked } else { Path::Quantized };
        let format = operands.a.blocks.or(operands.b.blocks).map(|(format, _)| format as usize);
        let swapped = operands.a.blocks.is_some();
        let blocks = format.map(move |format| (&family.blocks[format][tier.index()], path, swapped));
        if options.f32_activations && blocks.is_none() {
            return Err(
                Cause::Unusable { option: "f32_activations", needs: "an operand in a block format" }.into()
            );
        }
        Ok(Self { family, tier, scaling: scaling(options, operands)?, caches: options.caches, blocks })
    }

    /// `picked` rows lie anywhere, so they stay on the left and go through scratch.
    fn schedule(&self, mut geometry: Geometry, picked: bool) -> Schedule {
        let Self { family, tier, scaling, .. } = *self;
        if scaling.alpha == 0.0 {
            geometry.depth = 0;
        }
        let caches = self.caches.unwrap_or_else(Caches::probed);
        let mut route = match self.blocks {
            Some((kernels, path, swapped)) => {
                Route::new(family, tier, geometry, path, swapped, caches.common()).with_blocks(kernels)
            }
            None => Route::cheapest(
                family,
                tier,
                geometry,
                if picked { &[false] } else { &[false, true] },
                caches.common(),
            ),
        };
        route.packs_left |= picked;
        route.stages_sums |= picked;
        let blocking = Blocking::new(&route, caches);
        Schedule { family, scaling, scratch: ScratchMap::new(&route, &blocking), route, blocking }
    }
}

#[inline(always)]
fn scaling(&Matmul { alpha, beta, .. }: &Matmul, operands: &Operands) -> Result<Scaling, Error> {
    let sum = operands.family.sum;
    if beta != 0.0 && !operands.c_initialised {
        return Err(Cause::UninitOutput { beta }.into());
    }
    match sum {
        Kind::F32 => Ok(Scaling { alpha: f64::from(alpha as f32), beta: f64::from(beta as f32) }),
        Kind::I32 if alpha != 1.0 => {
            Err(Cause::Scaling { option: "alpha", value: alpha, sum, allowed: "1" }.into())
        }
        Kind::I32 if beta != 0.0 && beta != 1.0 => {
            Err(Cause::Scaling { option: "beta", value: beta, sum, allowed: "0 or 1" }.into())
        }
        _ => Ok(Scaling { alpha, beta }),
    }
}
