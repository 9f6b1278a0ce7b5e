//! Checks the options against the operands' types, and schedules a product under them.

use super::path::Request;
use super::{Blocking, Form, Geometry, Operands, Route, Schedule, ScratchMap};
use crate::element::Kind;
use crate::epilogue::{Epilogue, Integers};
use crate::error::{Cause, Error};
use crate::family::Family;
use crate::kernel::Scaling;
use crate::threads::Threads;
use crate::tier::cache::Caches;
use crate::{Matmul, Tier};

pub struct Settings<'a> {
    pub family: &'static Family,
    pub tier: Tier,
    pub scaling: Scaling,
    caches: Option<Caches>,
    threads: Threads<'a>,
    /// How the weights are stored and, unless that is plainly, whether they are `a`.
    form: Form,
    weights_first: bool,
}

impl<'a> Settings<'a> {
    #[inline]
    pub fn new(options: &Matmul<'a>, operands: &Operands) -> Result<Self, Error> {
        let packed = operands.a.panels.or(operands.b.panels).map(|panels| panels.tier);
        let tier = match (packed, options.tier) {
            (Some(packed), Some(asked)) if packed != asked => return Err(Cause::PackedTier { packed, asked }.into()),
            (Some(tier), _) | (None, Some(tier)) => tier,
            (None, None) => Tier::selection().map_err(Error::clone)?,
        };
        Self::on_tier(tier, options, operands)
    }

    #[inline(always)]
    pub fn on_tier(tier: Tier, options: &Matmul<'a>, operands: &Operands) -> Result<Self, Error> {
        let Operands { family, a, b, .. } = operands;
        let form = match (a.blocks.or(b.blocks), a.panels.or(b.panels)) {
            (Some((format, _)), panels) => {
                let kernels = &family.blocks[format as usize][tier.index()][usize::from(panels.is_some())];
                Form::Blocks { kernels, quantizes: !options.f32_activations }
            }
            _ if options.f32_activations => {
                return Err(Cause::Unusable { option: "f32_activations", needs: "an operand in a block format" }.into());
            }
            (None, Some(panels)) if !panels.plain => Form::Panels { group: panels.step_len },
            (None, _) => Form::Plain,
        };
        if options.threads.count == 0 {
            return Err(Cause::Value { option: "threads", index: None, value: 0.0, allowed: "1 or more" }.into());
        }
        let (scaling, weights_first) = (scaling(options, operands)?, a.blocks.is_some() || a.panels.is_some());
        Ok(Self { family, tier, scaling, caches: options.caches, threads: options.threads, form, weights_first })
    }

    /// For each of `entries` products. `picked` rows lie anywhere, so they stay on the left and go through scratch.
    ///
    /// It changes the checked layer's `epilogue` to suit the route, in place, since a copy would cost more.
    pub fn schedule(
        &self,
        epilogue: &mut Epilogue<'a>,
        mut geometry: Geometry,
        entries: usize,
        picked: bool,
    ) -> Schedule<'a> {
        let Self { family, tier, mut scaling, form, .. } = *self;
        if scaling.alpha == 0.0 || geometry.depth == 0 {
            (geometry.depth, scaling.alpha) = (0, 1.0);
        }
        let caches = self.caches.unwrap_or_else(Caches::probed);
        // The kernels can only add beta's term to sums that nothing else has to come before.
        let converts = epilogue.scales.is_some() || family.sum == Kind::I32 && family.output != Kind::I32;
        let scales_late =
            converts || epilogue.integers != Integers::Narrow || matches!(form, Form::Blocks { quantizes: true, .. });
        let request = Request {
            family,
            tier,
            geometry,
            form,
            caches: caches.common(),
            zero_points: epilogue.zero_points.map(|zero_points| zero_points.is_some()),
            picked,
            has_epilogue: !epilogue.is_empty(),
            scales_late,
            piece: epilogue.piece(geometry.depth),
            has_totals: epilogue.has_totals(geometry.depth),
        };
        let route = Route::choose(&request, self.weights_first);
        let threads = match self.threads.count {
            1 => self.threads,
            _ => self.threads.for_work(route.work().saturating_mul(entries as u64)),
        };
        let blocking = Blocking::new(&route, caches).shared(&route, entries, threads.count);
        let scratch = ScratchMap::new(&route, &blocking);
        if route.swapped {
            epilogue.transpose();
        }
        if scales_late || route.sums_columns {
            (epilogue.scaling, scaling) = (Some(scaling), Scaling::PLAIN);
        }
        Schedule { tier, scaling, epilogue: *epilogue, scratch, route, blocking, threads }
    }
}

#[inline(always)]
fn scaling(&Matmul { alpha, beta, .. }: &Matmul<'_>, operands: &Operands) -> Result<Scaling, Error> {
    let output = operands.family.output;
    let refuse = |option, value, allowed| Err(Cause::Scaling { option, value, output, allowed }.into());
    match output {
        _ if beta != 0.0 && !operands.c_initialised => Err(Cause::UninitOutput { beta }.into()),
        Kind::F32 | Kind::F16 | Kind::Bf16 => {
            Ok(Scaling { alpha: f64::from(alpha as f32), beta: f64::from(beta as f32) })
        }
        Kind::I32 | Kind::I64 | Kind::U8 | Kind::I8 if alpha != 1.0 => refuse("alpha", alpha, "1"),
        Kind::I32 | Kind::I64 if beta != 0.0 && beta != 1.0 => refuse("beta", beta, "0 or 1"),
        Kind::U8 | Kind::I8 if beta != 0.0 => refuse("beta", beta, "0"),
        _ => Ok(Scaling { alpha, beta }),
    }
}
