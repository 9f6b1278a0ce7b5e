//! The `tiermul` command. A `source` describes products, a `workload` runs one and holds it to the oracle,
//! a command gathers the results into a report, and `output` prints that.
//!
//! It is a library only so that the fuzz targets can reach its readers, and has no stable API.

mod catalog;
mod cgroup;
mod commands;
mod machine;
mod memory;
mod output;
mod source;
mod timing;
mod workload;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{bench, check, tiers};
use output::Report;
#[doc(hidden)]
pub use source::products_in;

const MISMATCH: u8 = 1;
/// The status that clap gives to bad arguments.
const BAD_INPUT: u8 = 2;

/// List this CPU's matmul tiers, check them, and time them.
#[derive(Parser)]
#[command(name = "tiermul", version, after_long_help = include_str!("help.txt"))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON in place of a table
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show the CPU, the selected tier, and the features that other tiers lack
    Tiers,
    /// Check every usable tier against the oracle; exit 1 on a mismatch
    #[command(after_long_help = include_str!("commands/check/help.txt"))]
    Check(check::Options),
    /// Time and check tiers on built-in shapes, a model's weights or a catalog
    #[command(after_long_help = include_str!("commands/bench/help.txt"))]
    Bench(bench::Options),
}

/// The whole command.
#[doc(hidden)]
pub fn run() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    let outcome = match command {
        Command::Tiers => finish(tiers::run(), json),
        Command::Check(options) => finish(check::run(&options), json),
        Command::Bench(options) => bench::run(&options).and_then(|outcome| match outcome {
            bench::Outcome::Suite(report) => finish(Ok(report), json),
            bench::Outcome::Replay(report) => finish(Ok(report), json),
        }),
    };
    outcome.unwrap_or_else(|error| {
        output::print_error(&error);
        ExitCode::from(BAD_INPUT)
    })
}

fn finish(report: anyhow::Result<impl Report>, json: bool) -> anyhow::Result<ExitCode> {
    let report = report?;
    output::print_report(&report, json)?;
    report.ensure_complete()?;
    Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::from(MISMATCH) })
}
