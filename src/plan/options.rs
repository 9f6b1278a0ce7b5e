//! Checks a call's options against its operands' types.

use super::operands::Operands;
use crate::error::{Cause, Error};
use crate::kernel::Scaling;
use crate::layer::{ComplexSteps, Epilogue, Layer};
use crate::operand::{Geometry, Kind, Steps, Triangle};
use crate::path::request::{Form, Request};
use crate::tables::{Encodings, FormatKernels};
use crate::threads::Threads;
use crate::tier::{Caches, Tier};

/// All that a caller has said, unchecked.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub tier: Option<Tier>,
    pub alpha: f64,
    pub beta: f64,
    /// The imaginary parts of those two.
    pub imaginary: [f64; 2],
    pub triangle: Option<Triangle>,
    pub caches: Option<Caches>,
    pub f32_activations: bool,
    pub bf16_activations: bool,
    pub grouped_heads: bool,
    pub threads: Threads<'a>,
    pub layer: Layer<'a>,
}

/// What a product keeps of its output.
#[derive(Clone, Copy)]
pub struct Kept {
    /// Or its imaginary part, if the real one is 0.
    beta: f64,
    half: bool,
}

impl Kept {
    #[inline(always)]
    pub fn is_nothing(self) -> bool {
        self.beta == 0.0 && !self.half
    }

    /// For an uninitialised output.
    #[inline(always)]
    pub fn check(self) -> Result<(), Error> {
        match self {
            _ if self.is_nothing() => Ok(()),
            Self { half: true, .. } => {
                Err(Cause::Unusable { option: "triangle", needs: "an initialised output" }.into())
            }
            Self { beta, .. } => Err(Cause::UninitOutput { beta }.into()),
        }
    }
}

impl<'a> Options<'a> {
    /// For one entry, with no layer and no sizes yet.
    pub fn request(&self, operands: &Operands) -> Result<Request<'a>, Error> {
        let &Operands { family, ref a, ref b, .. } = operands;
        let panels = a.panels.or(b.panels);
        let tier = match (panels.map(|panels| panels.tier), self.tier) {
            (Some(packed), Some(asked)) if packed != asked && packed.or_below() != asked.or_below() => {
                return Err(Cause::PackedTier { packed: packed.name(), asked: asked.name() }.into());
            }
            (Some(tier), _) | (None, Some(tier)) => tier,
            (None, None) => Tier::selection().map_err(Error::clone)?,
        };
        let weights_first = if self.bf16_activations { bf16_weights_first(operands)? } else { !a.is_view() };
        let quantizes = matches!(family.encoded, Some(Encodings::Blocks(_))) && !self.f32_activations;
        // Only a product that could use matrix instructions asks the OS for them.
        let tier =
            if quantizes || family.kinds.sum == Kind::I32 || self.bf16_activations { tier.granted() } else { tier };
        let form = match (family.encoded, a.encoding().or(b.encoding())) {
            (Some(Encodings::Blocks(all)), Some(which)) => {
                let FormatKernels { by_tier, matrices } = &all[which];
                Form::Blocks { kernels: by_tier[tier.index()], matrix: matrices[tier.index()], quantizes }
            }
            _ if self.f32_activations => {
                return Err(Cause::Unusable { option: "f32_activations", needs: "an operand in a block format" }.into());
            }
            (Some(Encodings::Fp8(all)), Some(which)) => Form::Fp8(&all[which][tier.index()]),
            _ => panels.and_then(|panels| panels.group).map_or(Form::Plain, Form::Panels),
        };
        let threads = self.checked_threads()?;
        let (scaling, mut epilogue) = (self.scaling(operands)?, Epilogue::plain(family.kinds));
        if family.kinds.output.is_complex() {
            let [alpha, beta] =
                self.imaginary.map(|part| if family.kinds.sum == Kind::F32 { f64::from(part as f32) } else { part });
            epilogue.complex = ComplexSteps {
                alpha: [scaling.alpha, alpha],
                beta: [scaling.beta, beta],
                conjugated: [a.conjugated, b.conjugated],
            };
        } else if self.imaginary != [0.0; 2] {
            return Err(Cause::Unusable { option: "an imaginary alpha or beta", needs: "a complex output" }.into());
        }
        Ok(Request {
            family,
            tier,
            geometry: Geometry::default(),
            entries: 1,
            scaling,
            epilogue,
            triangle: self.triangle,
            form,
            weights_first,
            bf16_activations: self.bf16_activations,
            indexed: false,
            caches: self.caches.unwrap_or_else(Caches::probed),
            threads,
        })
    }

    /// For work that is not a product.
    pub fn tier_and_threads(&self) -> Result<(Tier, Threads<'a>), Error> {
        Ok((self.tier.map_or_else(Tier::selected, Ok)?, self.checked_threads()?))
    }

    #[inline(always)]
    fn checked_threads(&self) -> Result<Threads<'a>, Error> {
        let none = Cause::Value { option: "threads", value: 0.0, allowed: "1 or more" };
        if self.threads.count > 0 { Ok(self.threads) } else { Err(none.into()) }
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
        let entries = || [&operands.a, &operands.b].map(|operand| operand.layout.entries());
        let (sizes, steps) = ([geometry.rows, geometry.columns], operands.family.integers.map(|checks| checks.steps));
        let varies = request.epilogue.check(&self.layer, kinds, sizes, entries, steps)?;
        request.geometry = geometry;
        if operands.c.is_empty() {
            request.entries = 0;
        } else if let Some(integers) = operands.family.integers {
            (integers.size)(&mut request.epilogue, kinds, geometry.depth, beta != 0.0)?;
        }
        if (alpha == 0.0 && request.epilogue.complex.alpha[1] == 0.0) || geometry.depth == 0 {
            (request.geometry.depth, request.scaling.alpha, request.epilogue.complex.alpha) = (0, 1.0, [1.0, 0.0]);
        }
        Ok(varies.map(|varies| varies || self.triangle.is_some()))
    }

    /// The whole gate for a single product of views of floats with no layer, short enough to inline. `None` leaves the product
    /// to the rest of the gate, which also explains any error.
    #[inline(always)]
    pub fn plain(&self, operands: &Operands, steps: [Steps; 3]) -> Option<(Geometry, Scaling)> {
        let is_plain = self.layer.is_plain()
            && self.caches.is_none()
            && !self.f32_activations
            && !self.bf16_activations
            && self.triangle.is_none()
            && self.imaginary == [0.0; 2];
        if operands.family.direct.is_none() || !is_plain || self.threads.count == 0 || !operands.is_single() {
            return None;
        }
        Some((operands.geometry(steps)?, self.scaling(operands).ok().filter(|scaling| scaling.alpha != 0.0)?))
    }

    #[inline(always)]
    pub fn kept(&self) -> Kept {
        Kept { beta: if self.beta != 0.0 { self.beta } else { self.imaginary[1] }, half: self.triangle.is_some() }
    }

    #[inline(always)]
    fn scaling(&self, operands: &Operands) -> Result<Scaling, Error> {
        let (Self { alpha, beta, .. }, output) = (*self, operands.family.kinds.output);
        let refuse =
            |option, value, allowed| Err(Cause::Scaling { option, value, output: output.name(), allowed }.into());
        if !operands.c_initialised {
            self.kept().check()?;
        }
        match output {
            Kind::F32 | Kind::F16 | Kind::Bf16 | Kind::C32 => {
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

/// Whether `a` is the weights, of operands that suit `bf16_activations`.
fn bf16_weights_first(Operands { family, a, b, .. }: &Operands) -> Result<bool, Error> {
    match (family.round, family.kinds.a, family.kinds.b) {
        (Some(_), _, Kind::Bf16) if a.is_view() => Ok(false),
        (Some(_), Kind::Bf16, _) if b.is_view() => Ok(true),
        _ => Err(NEEDS_BF16_WEIGHTS.into()),
    }
}

pub const NEEDS_BF16_WEIGHTS: Cause =
    Cause::Unusable { option: "bf16_activations", needs: "bf16 weights, and a view of f32 or bf16 activations" };
