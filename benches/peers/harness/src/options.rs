//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use regex_lite::Regex;

use crate::suite::{self, Entry};
use crate::sweep::{self, Sweep};
use crate::target::Target;
use crate::{Case, drawn, peer, pools};

/// Times tiermul beside other libraries on Y[m, n] = X[m, k] · W[n, k]ᵀ, and prints a Markdown table.
#[derive(clap::Parser)]
#[command(name = "run", bin_name = "benches/peers/run")]
pub struct Options {
    /// Run the cases whose names match any of these regular expressions [default: all]
    #[arg(value_name = "FILTER", value_parser = Regex::new)]
    filters: Vec<Regex>,

    /// Run a case of your own, such as f32/7x6912x1152/nk; may be repeated
    #[arg(short, long = "case", value_name = "TYPE/MxNxK[/LAYOUT[/FORM]][/threads:COUNT]")]
    cases: Vec<Case>,

    /// Choose among the cases of the ratio table only
    #[arg(short, long)]
    table: bool,

    /// Choose among shapes drawn from this seed instead, and end with their mean and worst ratio
    #[arg(short, long, value_name = "SEED", conflicts_with_all = ["table", "sweeps"])]
    pub drawn: Option<u64>,

    /// Choose only the cases on this many threads
    #[arg(short = 'j', long, value_name = "COUNT")]
    threads: Option<usize>,

    /// Look for cliffs in tiermul alone; filters then choose sweeps, and a case of your own is swept up to its m
    #[arg(long, conflicts_with_all = ["table", "threads", "peers", "seconds"])]
    pub sweeps: bool,

    /// Also append each row to this file of tab-separated values, which `report` reads
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Time only these peers, separated by commas [default: all]
    #[arg(short, long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(peer::names().chain(["none"])))]
    peers: Vec<String>,

    /// The time to spend on each case; slow cases overrun it to finish three rounds
    #[arg(short, long, default_value = "2", value_parser = parse_seconds)]
    pub seconds: Duration,

    /// Time slow peers to the end, and list every peer's rate, every row of a catalog and every m of a sweep
    #[arg(short, long)]
    pub all: bool,

    /// Print the names of the chosen cases and stop
    #[arg(short, long)]
    pub list: bool,

    /// Time nothing; compare the libraries' errors on the matrices of a safetensors or GGUF model
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["filters", "cases", "seconds", "all", "list"])]
    #[arg(conflicts_with_all = ["table", "threads", "sweeps", "output"])]
    pub errors: Option<PathBuf>,

    /// Where `run` has installed the C peers
    #[arg(long, env = "TIERMUL_PEERS_DIR", hide = true)]
    pub prefix: Option<PathBuf>,

    /// The cases on fewer threads are done: see `pools::restart`
    #[arg(long, env = pools::RESUME, hide = true)]
    pub resume_at_threads: Option<usize>,
}

impl Options {
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = self.drawn.map_or_else(suite::entries, |seed| Ok(drawn::entries(seed)))?;
        entries.retain(|entry| !self.table || entry.target.goal.is_some());
        if self.filters.is_empty() && !self.cases.is_empty() && !self.table {
            entries.clear();
        }
        let mut entries = self.filtered(entries)?;
        entries.extend(self.cases.iter().map(|&case| Entry::product("custom", case, Target::NONE)));
        entries.retain(|entry| self.threads.is_none_or(|threads| entry.threads() == threads));
        ensure!(!entries.is_empty(), "no chosen case has that number of threads");
        entries.sort_by_key(Entry::threads);
        Ok(entries)
    }

    pub fn chosen_peers(&self) -> Vec<String> {
        if self.peers.is_empty() && self.drawn.is_some() {
            drawn::PEERS.map(String::from).into()
        } else {
            self.peers.clone()
        }
    }

    pub fn chosen_sweeps(&self) -> Result<Vec<Sweep>> {
        let mut sweeps = sweep::standard();
        if self.filters.is_empty() && !self.cases.is_empty() {
            sweeps.clear();
        }
        let custom = self.cases.iter().map(|&case| Sweep::custom(case));
        self.filtered(sweeps)?.into_iter().map(Ok).chain(custom).collect()
    }

    fn filtered<T: ToString>(&self, mut items: Vec<T>) -> Result<Vec<T>> {
        let matches = |filter: &Regex, item: &T| filter.is_match(&item.to_string());
        for filter in &self.filters {
            ensure!(
                items.iter().any(|item| matches(filter, item)),
                "no case matches `{filter}`; --list prints their names"
            );
        }
        items.retain(|item| self.filters.is_empty() || self.filters.iter().any(|filter| matches(filter, item)));
        Ok(items)
    }
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
