//! Checks and times one library beside its peers and the machine's limits.

mod accuracy;
mod buffer;
mod call;
mod case;
#[path = "../../../../crates/cli/src/catalog/mod.rs"]
#[allow(dead_code, reason = "the command reports more of a catalog")]
mod catalog;
mod check;
mod element;
mod form;
mod ggml;
mod library;
mod limit;
mod measure;
mod model;
mod onnx;
mod options;
mod peer;
mod problem;
mod replay;
mod suite;
mod table;
mod timing;
mod unit;

use std::io::{Write, stdout};

use anyhow::{Context, Result};
use clap::Parser;

pub use buffer::Buffer;
pub use call::{Call, repeated};
pub use case::{Case, Layout};
pub use element::{Element, Format};
pub use form::Form;
pub use peer::Peer;
pub use problem::Problem;
use suite::{Entry, Work};
use unit::Unit;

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
    let time = |case| measure::measure(&Problem::new(case, prefix)?, ours, &peers, options.seconds);
    let print = |entry: &Entry| -> Result<()> {
        let (unit, times) = match entry.work {
            Work::Product(case) => (Unit::of(case), time(case)?),
            Work::Beside { case, name, other } => {
                let (problem, other) = (Problem::new(case, prefix)?, Problem::new(other, prefix)?);
                let times = measure::beside(&problem, name, &other, ours, options.seconds)?;
                (Unit::fitting(times.ours), times)
            }
            Work::Catalog { ref steps, .. } => {
                let mut each = Vec::new();
                for step in steps {
                    let times = time(step.case).context(step.case)?;
                    if options.all {
                        writeln!(
                            stdout(),
                            "{}",
                            table.row(&step.to_string(), Unit::fitting(times.ours), None, &times)
                        )?;
                    }
                    each.push(times);
                }
                let total = replay::total(steps, &each);
                (Unit::fitting(total.ours), total)
            }
        };
        Ok(writeln!(stdout(), "{}", table.row(&entry.to_string(), unit, entry.must_reach, &times))?)
    };
    entries.iter().try_for_each(|entry| print(entry).context(entry.to_string()))
}
