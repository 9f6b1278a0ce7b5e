//! tiermul's side of the peer benchmark. The rest is in `harness`, which doesn't depend on tiermul.

mod calls;
mod operands;
mod packing;
mod routes;

use std::process::ExitCode;

use anyhow::Result;
use harness::{Buffer, Call, Peer, Problem, Route, Subject};
use tiermul::Tier;

struct Tiermul;

impl Peer for Tiermul {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        calls::prepare(problem).map(Some)
    }
}

impl Subject for Tiermul {
    fn route(&self, problem: &Problem, y: &mut Buffer) -> Result<Route> {
        routes::route(problem, y)
    }

    fn pack<'a>(&self, problem: &'a Problem) -> Result<Call<'a>> {
        packing::prepare(problem)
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
