//! tiermul's side of the peer benchmark. The rest is in `harness`, which doesn't depend on tiermul.

mod calls;

use std::process::ExitCode;

use anyhow::Result;
use calls::Tiermul;
use tiermul::Tier;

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
