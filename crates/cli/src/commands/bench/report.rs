//! What `bench` prints.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::mode::Mode;
use super::runner::LONGEST_CALL;
use crate::machine::Machine;
use crate::output::Report;
use crate::output::text::{Column, duration, escape, table, verdict};
use crate::source::{Entry, describe_skipped};
use crate::timing::Timing;
use crate::workload::{Accuracy, Layouts, Shape};

/// Longer names lose their start, which a model's tensors mostly share.
const NAME_WIDTH: usize = 30;

#[derive(Serialize)]
pub struct BenchReport {
    #[serde(flatten)]
    heading: Heading,
    passed: bool,
    results: Vec<EntryResult>,
    skipped: BTreeMap<String, usize>,
}

/// What was run, and where.
#[derive(Serialize)]
pub struct Heading {
    #[serde(flatten)]
    machine: Machine,
    file: Option<String>,
    #[serde(flatten)]
    mode: Mode,
}

#[derive(Serialize)]
pub struct EntryResult {
    types: &'static str,
    #[serde(flatten)]
    shape: Shape,
    layouts: Layouts,
    matrices: Vec<String>,
    tiers: Vec<TierResult>,
}

#[derive(Serialize)]
pub struct TierResult {
    pub tier: &'static str,
    /// `None` if the tier was too slow to run.
    #[serde(flatten)]
    pub speed: Option<Speed>,
    pub matrices_checked: usize,
    #[serde(flatten)]
    pub accuracy: Accuracy,
}

#[derive(Serialize)]
pub struct Speed {
    pub runs: u64,
    pub seconds: f64,
    pub gops: f64,
    pub gb_per_second: f64,
}

impl Heading {
    pub fn new(file: Option<String>, mode: Mode) -> Self {
        Self { machine: Machine::detect(), file, mode }
    }
}

impl fmt::Display for Heading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.machine)?;
        if let Some(file) = &self.file {
            writeln!(f, "File: {}", escape(file))?;
        }
        write!(f, "{}", self.mode)
    }
}

impl Speed {
    pub fn new(Timing { seconds, runs }: Timing, operations: f64, bytes: usize) -> Self {
        Self { runs, seconds, gops: operations / seconds / 1e9, gb_per_second: bytes as f64 / seconds / 1e9 }
    }
}

impl EntryResult {
    pub fn new(entry: &Entry, tiers: Vec<TierResult>) -> Self {
        let matrices = entry.matrices.iter().map(|matrix| matrix.name.clone()).collect();
        Self { types: entry.types.name, shape: entry.shape, layouts: entry.layouts, matrices, tiers }
    }

    /// A row per tier, of which the first names the product.
    fn rows(&self) -> impl Iterator<Item = [String; 9]> {
        let mut product = Some([shorten(&self.matrices[0]), self.types.into(), self.shape.to_string()]);
        self.tiers.iter().map(move |result| {
            let [name, types, shape] = product.take().unwrap_or_default();
            let [time, gops, bandwidth, error] = match &result.speed {
                Some(speed) => [
                    duration(speed.seconds),
                    format!("{:.1}", speed.gops),
                    format!("{:.1}", speed.gb_per_second),
                    result.accuracy.to_string(),
                ],
                None => ["too slow", "", "", ""].map(String::from),
            };
            let checked = format!("{}/{}", result.matrices_checked, self.matrices.len());
            [name, types, shape, result.tier.into(), time, gops, bandwidth, error, checked]
        })
    }
}

impl BenchReport {
    pub fn new(heading: Heading, results: Vec<EntryResult>, skipped: BTreeMap<String, usize>) -> Self {
        let passed = tier_results(&results).all(|result| result.accuracy.mismatches == 0);
        Self { heading, passed, results, skipped }
    }
}

impl fmt::Display for BenchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Column::{Number, Text};
        let columns = [
            Text("weights"),
            Text("types"),
            Number("m x n x k"),
            Text("tier"),
            Number("time"),
            Number("GOP/s"),
            Number("GB/s"),
            Number("error (of bound)"),
            Number("checked"),
        ];
        writeln!(f, "{}\n{}\n", self.heading, table(columns, self.results.iter().flat_map(EntryResult::rows)))?;
        if !self.skipped.is_empty() {
            writeln!(f, "Skipped tensors: {}.", describe_skipped(&self.skipped))?;
        }
        if tier_results(&self.results).any(|result| result.speed.is_none()) {
            writeln!(f, "Too slow: a call would take over {LONGEST_CALL:?}. Name the tier with --tier to run it.")?;
        }
        f.write_str(&verdict(tier_results(&self.results).map(|result| &result.accuracy)))
    }
}

impl Report for BenchReport {
    fn passed(&self) -> bool {
        self.passed
    }
}

fn tier_results(results: &[EntryResult]) -> impl Iterator<Item = &TierResult> {
    results.iter().flat_map(|entry| &entry.tiers)
}

fn shorten(name: &str) -> String {
    match name.chars().count().saturating_sub(NAME_WIDTH) {
        0 => name.into(),
        excess => "…".chars().chain(name.chars().skip(excess + 1)).collect(),
    }
}
