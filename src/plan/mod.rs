//! The one gate: it checks a product and decides how it runs. What it accepts, the driver runs.

mod batch;
mod blocking;
mod cost;
mod indexed;
mod layer;
mod path;
mod settings;
mod shape;
mod tiny;

pub use batch::{Axis, Batch};
pub use blocking::{Blocking, ScratchMap};
pub use indexed::{Indexed, Pick};
pub use path::{Form, Path, Route};
#[cfg(feature = "ndarray")]
pub use shape::product_shape;
pub use shape::{Geometry, check_input};
pub use tiny::{Call, Method, Tiny};

use layer::CheckedLayer;
use settings::Settings;

use crate::element::Kind;
use crate::epilogue::Epilogue;
use crate::family::Family;
use crate::kernel::Scaling;
use crate::layout::Layout;
use crate::matrix::Strides;
use crate::operand::Stored;
use crate::threads::Threads;
use crate::{Element, Operand, Product, ViewMut};
use crate::{Error, Matmul, Tier, verbose};

/// All that the gate knows of the operands.
#[derive(Clone, Copy)]
pub struct Operands {
    pub family: &'static Family,
    pub a: Stored,
    pub b: Stored,
    pub c: Layout,
    pub c_initialised: bool,
}

impl Operands {
    #[inline(always)]
    pub fn of<A: Product<B, C>, B: Operand, C: Element>(a: &A, b: &B, c: &ViewMut<'_, C>) -> Self {
        Self { family: A::FAMILY, a: a.stored(), b: b.stored(), c: c.layout, c_initialised: c.initialised }
    }

    /// Whether neither input is blocks or packed.
    #[inline(always)]
    pub fn are_views(&self) -> bool {
        let is_view = |stored: &Stored| stored.blocks.is_none() && stored.panels.is_none();
        is_view(&self.a) && is_view(&self.b)
    }
}

/// How to run a product on any operands of the planned layouts.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub tier: Tier,
    pub batch: Batch,
    pub entry: Entry<'a>,
}

/// How to run each entry of the batch.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "a box would allocate")]
// A tag of its own takes one comparison.
#[repr(usize)]
pub enum Entry<'a> {
    Empty,
    Tiny(Tiny, Threads<'a>),
    Jobs(Schedule<'a>),
}

impl Entry<'_> {
    /// The name of its path, and its threads.
    pub fn summary(&self) -> (&'static str, usize) {
        match self {
            Self::Empty => ("empty", 1),
            Self::Tiny(_, threads) => ("tiny", threads.count),
            Self::Jobs(schedule) => (schedule.route.path.name(), schedule.threads.count),
        }
    }
}

/// A product cut into jobs.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub tier: Tier,
    /// What the kernels apply. The epilogue may have the rest.
    pub scaling: Scaling,
    pub epilogue: Epilogue<'a>,
    pub route: Route,
    pub blocking: Blocking,
    pub scratch: ScratchMap,
    pub threads: Threads<'a>,
}

impl Schedule<'_> {
    /// Jobs across the columns.
    #[inline]
    pub fn jobs_across(&self) -> usize {
        parts(self.route.geometry.columns, self.blocking.job_columns)
    }

    #[inline]
    pub fn jobs(&self) -> usize {
        parts(self.route.geometry.rows, self.blocking.job_rows) * self.jobs_across()
    }
}

/// The parts of `size` in a `total` that is not 0. A small product has one, and no time to divide.
#[inline]
fn parts(total: usize, size: usize) -> usize {
    if total <= size { 1 } else { total.div_ceil(size) }
}

impl<'a> Program<'a> {
    pub fn new(options: &Matmul<'a>, operands: &Operands) -> Result<Self, Error> {
        Self::lend(options, operands, |tier, &batch, &entry| Ok(Self { tier, batch, entry }))
    }

    /// Lends `work` the parts of a new one, which are too large to move without a cost that a small product would feel.
    #[inline(always)]
    pub fn lend<T>(
        options: &Matmul<'a>,
        operands: &Operands,
        work: impl FnOnce(Tier, &Batch, &Entry<'a>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let settings = Settings::new(options, operands)?;
        let mut geometry = operands.checked_geometry(options.grouped_heads)?;
        let Settings { family, tier, scaling, .. } = settings;
        let mut layer = CheckedLayer::plain(family);
        layer.check(&options.layer, family, [geometry.rows, geometry.columns])?;
        if operands.c.is_empty() {
            return work(tier, &Batch::NONE, &Entry::Empty);
        }
        if family.sum == Kind::I32 {
            layer.epilogue.size_integers(family, geometry.depth, scaling.beta != 0.0)?;
        }
        let mut folded;
        let batch = if operands.is_single() {
            &Batch::NONE
        } else {
            let packed = [operands.a.panels.is_some(), operands.b.panels.is_some()];
            folded = Batch::new(operands);
            folded.fold(&mut geometry, [0, 1].map(|axis| layer.varies[axis] || packed[axis]));
            &folded
        };
        let is_tiny = Self::may_be_tiny(options, operands) && Tiny::admits(&geometry) && scaling.alpha != 0.0;
        let tiny = || Tiny::new(family, tier, &geometry, scaling, Call::narrow(family, tier, &geometry, scaling));
        let entry = match is_tiny.then(tiny).flatten() {
            Some(tiny) => Entry::Tiny(tiny, options.threads.for_work((batch.len() as u64).saturating_mul(tiny.work()))),
            None => Entry::Jobs(settings.schedule(&mut layer.epilogue, geometry, batch.len(), false)),
        };
        work(tier, batch, &entry)
    }

    #[inline(always)]
    fn may_be_tiny(options: &Matmul<'_>, operands: &Operands) -> bool {
        operands.family.tiny.is_some() && operands.are_views() && options.layer.is_plain()
    }

    /// The first steps of [`new`](Self::new) for a single tiny product, short enough to inline. `None` leaves
    /// the product to `new`, which also explains any error and has it logged.
    #[inline(always)]
    pub fn single_tiny(options: &Matmul<'_>, operands: &Operands) -> Option<(Tier, Geometry, Scaling)> {
        if !Self::may_be_tiny(options, operands) || !operands.is_single() || !verbose::is_known_off() {
            return None;
        }
        let geometry = operands.geometry()?;
        let tier = options.tier.or_else(|| Tier::selection().ok())?;
        let Settings { scaling, .. } = Settings::on_tier(tier, options, operands).ok()?;
        (Tiny::admits(&geometry) && scaling.alpha != 0.0).then_some((tier, geometry, scaling))
    }
}
