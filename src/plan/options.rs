//! Checks a call's options against its operands' types.

use super::operands::Operands;
use crate::error::{Cause, Error};
use crate::kernel::Scaling;
use crate::layer::{Epilogue, Layer};
use crate::operand::{Geometry, Kind, Steps};
use crate::path::request::{Form, Request};
use crate::threads::Threads;
use crate::tier::{Caches, Tier};

/// All that a caller has said, unchecked.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub tier: Option<Tier>,
    pub alpha: f64,
    pub beta: f64,
    pub caches: Option<Caches>,
    pub f32_activations: bool,
    pub grouped_heads: bool,
    pub threads: Threads<'a>,
    pub layer: Layer<'a>,
}

impl<'a> Options<'a> {
    /// For one entry, with no layer and no sizes yet.
    pub fn request(&self, operands: &Operands) -> Result<Request<'a>, Error> {
        let &Operands { family, ref a, ref b, .. } = operands;
        let panels = a.panels.or(b.panels);
        let tier = match (panels.map(|panels| panels.tier), self.tier) {
            (Some(packed), Some(asked)) if packed != asked => {
                return Err(Cause::PackedTier { packed: packed.name(), asked: asked.name() }.into());
            }
            (Some(tier), _) | (None, Some(tier)) => tier,
            (None, None) => Tier::selection().map_err(Error::clone)?,
        };
        let form = match a.blocks.or(b.blocks) {
            Some((format, _)) => {
                let kernels = &family.blocks[format as usize][tier.index()][usize::from(panels.is_some())];
                Form::Blocks { kernels, quantizes: !self.f32_activations }
            }
            None if self.f32_activations => {
                return Err(Cause::Unusable { option: "f32_activations", needs: "an operand in a block format" }.into());
            }
            None => panels.and_then(|panels| panels.group).map_or(Form::Plain, Form::Panels),
        };
        if self.threads.count == 0 {
            return Err(Cause::Value { option: "threads", value: 0.0, allowed: "1 or more" }.into());
        }
        Ok(Request {
            family,
            tier,
            geometry: Geometry::default(),
            entries: 1,
            scaling: self.scaling(operands)?,
            epilogue: Epilogue::plain(family.kinds),
            form,
            weights_first: !a.is_view(),
            indexed: false,
            caches: self.caches.unwrap_or_else(Caches::probed),
            threads: self.threads,
        })
    }

    /// Gives a request its sizes and its layer. Returns whether some value changes from row to row, and from column
    /// to column.
    pub fn complete(
        &self,
        request: &mut Request<'a>,
        geometry: Geometry,
        operands: &Operands,
    ) -> Result<[bool; 2], Error> {
        let (kinds, Scaling { alpha, beta }) = (operands.family.kinds, request.scaling);
        let varies = request.epilogue.check(&self.layer, kinds, [geometry.rows, geometry.columns])?;
        request.geometry = geometry;
        if operands.c.is_empty() {
            request.entries = 0;
        } else if let Some(integers) = operands.family.integers {
            (integers.size)(&mut request.epilogue, kinds, geometry.depth, beta != 0.0)?;
        }
        if alpha == 0.0 || geometry.depth == 0 {
            (request.geometry.depth, request.scaling.alpha) = (0, 1.0);
        }
        Ok(varies)
    }

    /// The whole gate for a single product of views of floats with no layer, short enough to inline. `None` leaves the product
    /// to the rest of the gate, which also explains any error.
    #[inline(always)]
    pub fn plain(&self, operands: &Operands, steps: [Steps; 3]) -> Option<(Geometry, Scaling)> {
        let is_plain = self.layer.is_plain() && self.caches.is_none() && !self.f32_activations;
        if operands.family.direct.is_none() || !is_plain || self.threads.count == 0 || !operands.is_single() {
            return None;
        }
        Some((operands.geometry(steps)?, self.scaling(operands).ok().filter(|scaling| scaling.alpha != 0.0)?))
    }

    #[inline(always)]
    fn scaling(&self, operands: &Operands) -> Result<Scaling, Error> {
        let (Self { alpha, beta, .. }, output) = (*self, operands.family.kinds.output);
        let refuse =
            |option, value, allowed| Err(Cause::Scaling { option, value, output: output.name(), allowed }.into());
        match output {
            _ if beta != 0.0 && !operands.c_initialised => Err(Cause::UninitOutput { beta }.into()),
            Kind::F32 | Kind::F16 | Kind::Bf16 => {
                // Scales may make up for an alpha beyond the range of `f32`.
                let is_beyond = self.layer.scales.is_some() && !(alpha as f32).is_normal();
                let alpha = if is_beyond { alpha } else { f64::from(alpha as f32) };
                Ok(Scaling { alpha, beta: f64::from(beta as f32) })
            }
            Kind::I32 | Kind::I64 | Kind::U8 | Kind::I8 if alpha != 1.0 => refuse("alpha", alpha, "1"),
            Kind::I32 | Kind::I64 if beta != 0.0 && beta != 1.0 => refuse("beta", beta, "0 or 1"),
            Kind::U8 | Kind::I8 if beta != 0.0 => refuse("beta", beta, "0"),
            _ => Ok(Scaling { alpha, beta }),
        }
    }
}
