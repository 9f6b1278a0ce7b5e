//! Checks and times one library beside its peers and the machine's limits.

mod accuracy;
mod buffer;
mod call;
mod case;
#[path = "../../../../crates/cli/src/catalog/mod.rs"]
#[allow(dead_code, reason = "the command reports more of a catalog")]
mod catalog;
mod check;
mod drawn;
mod element;
mod form;
mod ggml;
mod graph;
mod library;
mod limit;
mod measure;
mod model;
mod onnx;
mod options;
mod peer;
mod pools;
mod problem;
mod race;
mod ratios;
mod replay;
mod results;
mod scaled;
mod suite;
mod sweep;
mod table;
mod target;
mod timing;
mod unit;

use std::collections::BTreeMap;
use std::io::{Write, stdout};

use anyhow::{Context, Result};
use clap::Parser;

pub use buffer::Buffer;
pub use call::{Call, repeated};
pub use case::{Case, Layout};
pub use element::{Element, Format, Fp8, Grouping};
pub use form::Form;
use options::Options;
pub use peer::{Peer, Route, Subject};
pub use problem::Problem;
use results::Results;

/// Runs what the command line names, and prints each row as soon as it is measured.
///
/// # Safety
/// No other thread may be running: this sets the environment variables that the peers read.
pub unsafe fn run(ours: &dyn Subject, tier: &str) -> Result<()> {
    let options = Options::parse();
    let prefix = options.prefix.as_deref();
    let results = || Results::open(options.output.as_deref(), tier);
    if options.sweeps {
        let sweeps = options.chosen_sweeps()?;
        return if options.list { list(&sweeps) } else { sweep::run(&sweeps, ours, &options, &mut results()?, tier) };
    }
    let entries = options.entries()?;
    if options.list {
        return list(&entries);
    }

    let threads = options.resume_at_threads.unwrap_or(entries[0].threads());
    // SAFETY: the caller's promise.
    unsafe { pools::size(threads) }?;
    let peers = peer::load(&options.chosen_peers(), prefix)?;
    if let Some(path) = &options.errors {
        let ggml = ggml::Ggml::open(prefix)?;
        let matrices = model::matrices(path, ggml).with_context(|| path.display().to_string())?;
        writeln!(stdout(), "{}\n", table::caption(tier))?;
        return accuracy::report(&matrices, ours, &peers, ggml);
    }

    let table = table::Table::new(&entries, options.all);
    let mut race = race::Race { ours, peers, options: &options, results: results()?, table };
    if options.resume_at_threads.is_none() {
        writeln!(stdout(), "{}\n\n{}", table::caption(tier), race.table.heading())?;
    }
    let mut ratios = BTreeMap::<_, Vec<_>>::new();
    for entry in entries.iter().filter(|entry| entry.threads() == threads) {
        ratios.entry(entry.group).or_default().extend(race.run(entry).context(entry.to_string())?);
    }
    if options.drawn.is_some() {
        drawn::summary(ratios).try_for_each(|line| writeln!(stdout(), "\n{line}"))?;
    }
    entries.iter().map(suite::Entry::threads).find(|&more| more > threads).map_or(Ok(()), pools::restart)
}

fn list(names: &[impl std::fmt::Display]) -> Result<()> {
    names.iter().try_for_each(|name| Ok(writeln!(stdout(), "{name}")?))
}
