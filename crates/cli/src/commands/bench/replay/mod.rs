//! Replaying a catalog: each of its products on random data.

mod report;

use anyhow::{Context, Result, ensure};
use tiermul::Tier;

use super::Options;
use super::report::Speed;
use super::runner::SAMPLES;
use crate::catalog::{Catalog, Row};
use crate::output::progress_bar;
use crate::timing::measure;
use crate::workload::{Batches, Case, Shape, Types};
pub use report::ReplayReport;
use report::RowResult;

/// A row that can't be read or run is listed in the report, and the others still run.
pub fn run(catalog: Catalog, file: String, tiers: &[Tier], options: &Options) -> Result<ReplayReport> {
    let Catalog { rows, mut skipped, unreadable: mut not_run, .. } = catalog;
    ensure!(options.m.is_empty(), "is a catalog, which has its own sizes: leave out --m");
    ensure!(!rows.is_empty() || !not_run.is_empty(), "holds no MUL_MAT rows");

    let progress = progress_bar(rows.len())?;
    let mut results = Vec::new();
    for row in progress.wrap_iter(rows.iter()) {
        progress.set_message(format!("line {}", row.line));
        match types_of(row) {
            Ok(types) if !options.filters.admits(&types) => {
                *skipped.entry("MUL_MAT of other types".into()).or_default() += 1;
            }
            types => match types.and_then(|types| run_row(row, types, tiers, options)) {
                Ok(on_each_tier) => results.extend(on_each_tier),
                Err(error) => not_run.push((row.line, format!("{error:#}"))),
            },
        }
    }
    ensure!(!results.is_empty() || !not_run.is_empty(), "no row matches --type");
    Ok(ReplayReport::new(file, options.mode, results, skipped, not_run))
}

fn types_of(Row { x_type, w_type, y_type, .. }: &Row) -> Result<Types> {
    Types::find(x_type, w_type, y_type)
        .with_context(|| format!("no product takes {w_type} weights and {x_type} activations to {y_type}"))
}

fn run_row(row: &Row, types: Types, tiers: &[Tier], options: &Options) -> Result<Vec<RowResult>> {
    let shape = Shape::new(row.m, row.n, row.k);
    let batches = Batches { x: row.x_batch.into(), w: row.w_batch.into(), grouped: true };
    let operations = shape.operations() * row.x_batch.iter().map(|&size| size as f64).product::<f64>();
    let mut workload = types.prepare(&Case { batches, ..Case::new(shape) })?;
    let run_tier = |&tier: &Tier| {
        let settings = options.mode.settings(tier, &types);
        let (accuracy, elapsed) = workload.verify(&settings, SAMPLES)?;
        let timing = measure(elapsed, options.seconds, |calls| workload.time(&settings, calls))?;
        Ok(RowResult {
            line: row.line,
            count: row.count,
            types: types.name,
            shape,
            x_batch: row.x_batch,
            w_batch: row.w_batch,
            tier: tier.name(),
            path: workload.path(&settings)?,
            operations,
            speed: Speed::new(timing, operations, workload.bytes()),
            accuracy: accuracy.found_in(|| format!("line {}, tier {tier}", row.line)),
        })
    };
    tiers.iter().map(run_tier).collect()
}
