//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use regex_lite::Regex;

use crate::suite::{self, Entry, Work};
use crate::{Case, peer};

/// Times tiermul beside other libraries on Y[m, n] = X[m, k] · W[n, k]ᵀ, and prints a Markdown table.
#[derive(clap::Parser)]
#[command(name = "run", bin_name = "benches/peers/run")]
pub struct Options {
    /// Run the cases whose names match any of these regular expressions [default: all]
    #[arg(value_name = "FILTER", value_parser = Regex::new)]
    filters: Vec<Regex>,

    /// Run a case of your own, such as f32/7x6912x1152/nk; may be repeated
    #[arg(short, long = "case", value_name = "TYPE/MxNxK[/LAYOUT[/FORM]]")]
    cases: Vec<Case>,

    /// Time only these peers, separated by commas [default: all]
    #[arg(short, long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(peer::names().chain(["none"])))]
    pub peers: Vec<String>,

    /// The time to spend on each case; slow cases overrun it to finish three rounds
    #[arg(short, long, default_value = "2", value_parser = parse_seconds)]
    pub seconds: Duration,

    /// List every peer's rate, inexact ones too, and every row of a catalog
    #[arg(short, long)]
    pub all: bool,

    /// Print the names of the chosen cases and stop
    #[arg(short, long)]
    pub list: bool,

    /// Time nothing; compare the libraries' errors on the matrices of a safetensors file
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["filters", "cases", "seconds", "all", "list"])]
    pub errors: Option<PathBuf>,

    /// Where `run` has installed the C peers
    #[arg(long, env = "TIERMUL_PEERS_DIR", hide = true)]
    pub prefix: Option<PathBuf>,
}

impl Options {
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = suite::entries()?;
        let matches = |filter: &Regex, entry: &Entry| filter.is_match(&entry.to_string());
        for filter in &self.filters {
            ensure!(
                entries.iter().any(|entry| matches(filter, entry)),
                "no case matches `{filter}`; --list prints their names"
            );
        }
        if !self.filters.is_empty() || !self.cases.is_empty() {
            entries.retain(|entry| self.filters.iter().any(|filter| matches(filter, entry)));
        }
        entries.extend(self.cases.iter().map(|&case| Entry {
            group: "custom",
            work: Work::Product(case),
            must_reach: None,
        }));
        Ok(entries)
    }
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
