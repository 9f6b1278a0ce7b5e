//! tiermul's side of the peer benchmark. The rest is in `harness`, which doesn't depend on tiermul.

use std::process::ExitCode;

use anyhow::Result;
use harness::Element::{Bf16, Block, F16, F32, I8, U8};
use harness::{Call, Layout, Peer, Problem};
use tiermul::{Blocks, Format, Tier, View, ViewMut, bf16, f16};

struct Tiermul;

/// The call that a user would write. It builds its views each time, so their checks are timed too.
macro_rules! call {
    ($problem:ident, $x:ty, $w:ty => $y:ty) => {{
        let (x, w) = ($problem.x.as_slice::<$x>(), $problem.w.as_slice::<$w>());
        let [m, n, k] = $problem.case.shape;
        let layout = $problem.case.layout;
        Box::new(move |y| {
            let w = match layout {
                Layout::Nk => View::new(w, &[n, k])?.t(),
                Layout::Kn => View::new(w, &[k, n])?,
            };
            tiermul::matmul(View::new(x, &[m, k])?, w, ViewMut::new(y.as_mut_slice::<$y>(), &[m, n])?)?;
            Ok(())
        })
    }};
}

fn blocks_call(problem: &Problem, format: Format) -> Call<'_> {
    let (x, w) = (problem.x.as_slice::<f32>(), problem.w.as_slice::<u8>());
    let [m, n, k] = problem.case.shape;
    Box::new(move |y| {
        let w = Blocks::new(format, w, &[n, k])?;
        tiermul::matmul(View::new(x, &[m, k])?, w.t(), ViewMut::new(y.as_mut_slice::<f32>(), &[m, n])?)?;
        Ok(())
    })
}

impl Peer for Tiermul {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        Ok(Some(match problem.case.types {
            (F32, F32) => call!(problem, f32, f32 => f32),
            (F32, F16) => call!(problem, f32, f16 => f32),
            (F32, Bf16) => call!(problem, f32, bf16 => f32),
            (F32, Block(format)) => blocks_call(problem, Format::from_ggml_type(format.ggml_type)?),
            (F32, U8) => call!(problem, f32, u8 => f32),
            (F32, I8) => call!(problem, f32, i8 => f32),
            (U8, U8) => call!(problem, u8, u8 => i32),
            (U8, I8) => call!(problem, u8, i8 => i32),
            (I8, U8) => call!(problem, i8, u8 => i32),
            (I8, I8) => call!(problem, i8, i8 => i32),
            _ => return Ok(None),
        }))
    }
}

fn run() -> Result<()> {
    let tier = Tier::selected()?;
    // SAFETY: no other thread has started.
    unsafe { harness::run(&Tiermul, tier.name()) }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
