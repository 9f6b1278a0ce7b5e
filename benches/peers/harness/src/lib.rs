//! Checks and times one library beside its peers and the machine's limits.

mod accuracy;
mod buffer;
mod case;
mod check;
mod element;
mod ggml;
mod library;
mod limit;
mod measure;
mod model;
mod options;
mod peer;
mod problem;
mod suite;
mod table;
mod timing;

use std::io::{Write, stdout};

use anyhow::{Context, Result};
use clap::Parser;

pub use buffer::Buffer;
pub use case::{Case, Layout};
pub use element::{Element, Format};
pub use peer::{Call, Peer};
pub use problem::Problem;

/// Runs the cases that the command line names, and prints each row as soon as it is measured.
///
/// # Safety
/// No other thread may be running: this sets the environment variables that the C peers read.
pub unsafe fn run(ours: &dyn Peer, tier: &str) -> Result<()> {
    let options = options::Options::parse();
    let entries = options.entries()?;
    if options.list {
        return entries.iter().try_for_each(|entry| Ok(writeln!(stdout(), "{entry}")?));
    }

    // SAFETY: the caller's promise.
    unsafe { peer::use_one_thread() }?;
    let prefix = options.prefix.as_deref();
    let peers = peer::load(&options.peers, prefix)?;
    if let Some(path) = &options.errors {
        let ggml = ggml::Ggml::open(prefix)?;
        let matrices = model::matrices(path, ggml).with_context(|| path.display().to_string())?;
        writeln!(stdout(), "{}\n", table::caption(tier))?;
        return accuracy::report(&matrices, ours, &peers, ggml);
    }

    let table = table::Table::new(&entries, options.all);
    writeln!(stdout(), "{}\n\n{}", table::caption(tier), table.heading())?;
    for entry in &entries {
        let times = Problem::new(entry.case, prefix)
            .and_then(|problem| measure::measure(&problem, ours, &peers, options.seconds))
            .context(entry.to_string())?;
        writeln!(stdout(), "{}", table.row(entry, &times))?;
    }
    Ok(())
}
