//! The one gate: it checks a product and decides how it runs. What it accepts, the driver runs.

mod blocking;
mod path;
mod shape;

pub use blocking::{Blocking, STREAMS, ScratchMap};
pub use path::{Path, Route};
pub use shape::{Geometry, Strides};

use crate::element::Kind;
use crate::error::{Cause, Error};
use crate::family::Family;
use crate::kernel::Scaling;
use crate::layout::Layout;
use crate::operand::Stored;
use crate::tier::cache::Caches;
use crate::{Matmul, Tier};

/// All that the gate knows of the operands.
pub struct Operands {
    pub family: &'static Family,
    pub a: Stored,
    pub b: Stored,
    pub c: Layout,
    pub c_initialised: bool,
}

/// How to run one product on any operands of the planned layouts.
pub struct Schedule {
    pub family: &'static Family,
    pub scaling: Scaling,
    pub route: Route,
    pub blocking: Blocking,
    pub scratch: ScratchMap,
}

pub fn schedule(options: &Matmul, operands: &Operands) -> Result<Schedule, Error> {
    let family = operands.family;
    let tier = options.tier.map_or_else(Tier::selected, Ok)?;
    let scaling = scaling(options, operands)?;
    let mut geometry = shape::geometry(operands)?;
    if scaling.alpha == 0.0 {
        geometry.depth = 0;
    }
    let caches = options.caches.unwrap_or_else(Caches::probed);
    let route = match (operands.a.blocks, operands.b.blocks) {
        (Some((format, _)), _) | (_, Some((format, _))) => {
            let (kernels, swapped) =
                (&family.blocks[format as usize][tier.index()], operands.a.blocks.is_some());
            let path = if options.f32_activations { Path::Blocked } else { Path::Quantized };
            Route::new(family, tier, geometry, path, swapped, caches.common()).with_blocks(kernels)
        }
        _ if options.f32_activations => {
            return Err(
                Cause::Unusable { option: "f32_activations", needs: "an operand in a block format" }.into()
            );
        }
        _ => Route::cheapest(family, tier, geometry, caches.common()),
    };
    let blocking = Blocking::new(&route, caches);
    Ok(Schedule { family, scaling, scratch: ScratchMap::new(&route, &blocking), route, blocking })
}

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
