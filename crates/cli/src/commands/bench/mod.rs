//! `tiermul bench`: its options, and the choice of what to run.

mod mode;
mod replay;
mod report;
mod runner;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tiermul::Tier;
use tiermul_models::Files;

use super::Filters;
use crate::source::{Input, Suite, built_in, model_suite};
use crate::workload::Shape;
use mode::Mode;
use replay::ReplayReport;
use report::{BenchReport, Heading};
use runner::Runner;

/// One token, a short draft, and a prompt.
const DEFAULT_BATCH_SIZES: [usize; 3] = [1, 7, 512];

#[derive(Args)]
pub struct Options {
    /// A safetensors or GGUF model (its file, any part, its index or its folder), a .tsv catalog of operations or a TIERMUL_VERBOSE log, to run in place of the built-in shapes
    file: Option<PathBuf>,
    #[command(flatten)]
    filters: Filters,
    /// Rows of activations for the model's matrices, or for the built-in layer alone [default: 1,7,512]
    #[arg(long = "m", short, value_name = "M", value_delimiter = ',')]
    m: Vec<NonZeroUsize>,
    /// Run these shapes on random data: Y[M, N] = X[M, K] times W[N, K] transposed
    #[arg(long = "shape", value_name = "MxNxK", value_delimiter = ',', conflicts_with_all = ["file", "m"])]
    shapes: Vec<Shape>,
    #[command(flatten)]
    mode: Mode,
    /// How long to time each row
    #[arg(long, default_value = "0.2", value_parser = parse_seconds)]
    seconds: Duration,
}

pub enum Outcome {
    Suite(BenchReport),
    Replay(ReplayReport),
}

pub fn run(options: &Options) -> Result<Outcome> {
    let tiers = options.filters.tiers()?;
    let thorough = if options.filters.tiers.is_empty() { vec![Tier::selected()?] } else { tiers.clone() };

    let files;
    let suite = match &options.file {
        Some(path) => match Input::open(path).with_context(|| describe(path))? {
            Input::Calls(log) => {
                let report = replay::run(log, describe(path), &thorough, options);
                return report.map(Outcome::Replay).with_context(|| describe(path));
            }
            Input::Model(model) => {
                files = model;
                options.file_suite(&files).with_context(|| describe(path))?
            }
        },
        None => options.random_suite()?,
    };
    let results = Runner::new(tiers, thorough, options.seconds, options.mode).run(&suite.entries)?;
    let heading = Heading::new(options.file.as_deref().map(describe), options.mode);
    Ok(Outcome::Suite(BenchReport::new(heading, results, suite.skipped)))
}

impl Options {
    fn batch_sizes(&self) -> Vec<usize> {
        if self.m.is_empty() { DEFAULT_BATCH_SIZES.into() } else { self.m.iter().map(|m| m.get()).collect() }
    }

    fn file_suite<'a>(&self, files: &'a Files) -> Result<Suite<'a>> {
        let mut suite = model_suite(files.tensors()?, &self.batch_sizes())?;
        suite.entries.retain(|entry| self.filters.admits(&entry.types));
        ensure!(!suite.entries.is_empty(), "no matrix matches --type");
        Ok(suite)
    }

    fn random_suite(&self) -> Result<Suite<'static>> {
        let types = &self.filters.types;
        if !self.shapes.is_empty() {
            built_in::with_shapes(types, &self.shapes)
        } else if !self.m.is_empty() {
            built_in::layer(types, &self.batch_sizes())
        } else {
            built_in::standard(types, &DEFAULT_BATCH_SIZES)
        }
    }
}

fn describe(path: &Path) -> String {
    path.display().to_string()
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
