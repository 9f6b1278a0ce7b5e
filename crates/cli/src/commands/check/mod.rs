//! `tiermul check`: every tier against the oracle.

mod cases;

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::Filters;
use crate::machine::Machine;
use crate::output::text::{Column, table, verdict};
use crate::output::{Report, progress_bar};
use crate::workload::{Accuracy, Types};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    filters: Filters,
}

#[derive(Serialize)]
struct CheckReport {
    #[serde(flatten)]
    machine: Machine,
    passed: bool,
    results: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    types: &'static str,
    tier: &'static str,
    products: usize,
    #[serde(flatten)]
    accuracy: Accuracy,
}

pub fn run(options: &Options) -> Result<impl Report> {
    let tiers = options.filters.tiers()?;
    let all_types: Vec<_> = Types::all().iter().filter(|types| options.filters.admits(types)).collect();
    let progress = progress_bar(all_types.len() * tiers.len())?;
    let mut results = Vec::new();
    for types in all_types {
        let trials = cases::trials(types);
        for &tier in &tiers {
            progress.set_message(format!("{types} on {tier}"));
            let mut accuracy = Accuracy::default();
            for trial in &trials {
                let (case, settings) = (&trial.case, trial.settings(tier, types));
                let (found, _) = types.prepare(case)?.verify(&settings, trial.samples)?;
                accuracy.merge(found.found_in(|| format!("{types} at {case}, {settings}")));
            }
            results.push(Row { types: types.name, tier: tier.name(), products: trials.len(), accuracy });
            progress.inc(1);
        }
    }
    let passed = results.iter().all(|row| row.accuracy.mismatches == 0);
    Ok(CheckReport { machine: Machine::detect(), passed, results })
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Column::{Number, Text};
        let columns = [Text("types"), Text("tier"), Number("products"), Number("outputs"), Number("error (of bound)")];
        let rows = self.results.iter().map(|Row { types, tier, products, accuracy }| {
            [types as &dyn ToString, tier, products, &accuracy.outputs, accuracy].map(ToString::to_string)
        });
        let verdict = verdict(self.results.iter().map(|row| &row.accuracy));
        write!(f, "{}\n\n{}\n\n{verdict}", self.machine, table(columns, rows))
    }
}

impl Report for CheckReport {
    fn passed(&self) -> bool {
        self.passed
    }
}
