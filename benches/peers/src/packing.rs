//! Packing a problem's weights, as a call to time.

use std::hint::black_box;

use anyhow::{Result, bail};
use harness::Element::{Block, F16, F32};
use harness::{Call, Problem, repeated};
use tiermul::{Error, Format, Matmul, f16};

use crate::operands::{w_blocks, w_view};

pub fn prepare(problem: &Problem) -> Result<Call<'_>> {
    let options = Matmul::new().threads(problem.case.threads);
    Ok(match problem.case.types.1 {
        F32 => dropping(move || options.pack(w_view::<f32>(problem)?.t())),
        F16 => dropping(move || options.pack(w_view::<f16>(problem)?.t())),
        Block(format) => {
            let format = Format::from_ggml_type(format.ggml_type)?;
            dropping(move || options.pack(w_blocks(problem, format)?))
        }
        _ => bail!("packing is timed for f32, f16 and block formats"),
    })
}

fn dropping<'a, P>(pack: impl Fn() -> Result<P, Error> + 'a) -> Call<'a> {
    repeated::<f32>(move |_| {
        black_box(pack()?);
        Ok(())
    })
}
