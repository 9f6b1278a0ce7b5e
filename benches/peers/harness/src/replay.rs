//! A catalog as a list of cases, and their total time.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use crate::case::types_named;
use crate::catalog::{Catalog, Row};
use crate::measure::{PeerTime, Times};
use crate::peer::Camp;
use crate::{Case, Element, Form};

/// A row of a catalog.
pub struct Step {
    pub case: Case,
    pub count: u64,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} × {}", self.count, self.case)
    }
}

pub fn steps(file: &[u8]) -> Result<Vec<Step>> {
    let catalog = Catalog::read(file);
    if let Some((line, cause)) = catalog.unreadable.first() {
        bail!("line {line}: {cause}");
    }
    ensure!(!catalog.rows.is_empty(), "no row is a MUL_MAT");
    catalog.rows.iter().map(|row| step(row).with_context(|| format!("line {}", row.line))).collect()
}

fn step(row: &Row) -> Result<Step> {
    let types = types_named(&row.w_type)?;
    ensure!(types.0 == Element::F32 && row.x_type == "f32" && row.y_type == "f32", "X and Y must be f32");
    let form = Form::Heads { x: row.x_batch, w: row.w_batch };
    let case = Case { form, ..Case::new(types, [row.m, row.n, row.k]) }.validated()?;
    Ok(Step { case, count: row.count })
}

/// Sums the steps' times by their counts. The one peer is the faster of ggml's two paths on each step, since
/// no other library takes heads. Errors are the largest of any step.
pub fn total(steps: &[Step], times: &[Times]) -> Times {
    let weighted = || std::iter::zip(steps.iter().map(|step| step.count as f64), times);
    let peer = weighted().try_fold((0.0, 0.0), |(seconds, error), (count, times)| {
        let peer = times.fastest()?;
        Some((seconds + count * peer.seconds, f64::max(error, peer.error?)))
    });
    Times {
        ours: weighted().map(|(count, times)| count * times.ours).sum(),
        error: times.iter().map(|times| times.error).fold(0.0, f64::max),
        peers: Vec::from_iter(peer.map(|(seconds, error)| PeerTime {
            name: "ggml",
            camp: Camp::Main,
            error: Some(error),
            seconds,
        })),
        limit: None,
        alone: None,
    }
}
