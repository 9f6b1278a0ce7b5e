//! Each library's error on real weights, side by side.

use std::io::{Write, stdout};
use std::iter::zip;

use anyhow::{Context, Result};

use crate::check::{self, Reference};
use crate::element::Types;
use crate::ggml::Ggml;
use crate::model::{Matrix, ROWS};
use crate::peer::NamedPeer;
use crate::table::Columns;
use crate::{Case, Peer, Problem, element};

/// So that the check covers every output.
const BATCH: usize = check::SAMPLES / ROWS;

/// Prints a row for each encoded type.
pub fn report(matrices: &[Matrix], ours: &dyn Peer, peers: &[NamedPeer], ggml: Ggml) -> Result<()> {
    let columns = Columns(vec![
        ("Type", 7),
        ("Matrices", 8),
        ("Weights", 8),
        ("tiermul", 8),
        ("Most accurate peer", 22),
        ("Ratio", 5),
        ("Worst", 5),
    ]);
    writeln!(stdout(), "{}", columns.heading())?;
    for (name, types) in element::products().filter(|(_, types)| types.1.is_encoded()) {
        let errors = Errors::measure(types, matrices, ours, peers, ggml).context(name)?;
        writeln!(stdout(), "{}", columns.line(errors.cells(name)))?;
    }
    Ok(())
}

/// Relative RMS errors, one for each matrix whose rows are whole blocks.
struct Errors {
    /// Of the decoded weights, against the file's.
    weights: Vec<f64>,
    /// Of the product, against the exact one of the decoded weights.
    ours: Vec<f64>,
    peers: Vec<(&'static str, Vec<f64>)>,
}

impl Errors {
    fn measure(types: Types, matrices: &[Matrix], ours: &dyn Peer, peers: &[NamedPeer], ggml: Ggml) -> Result<Self> {
        let mut errors = Self {
            weights: Vec::new(),
            ours: Vec::new(),
            peers: peers.iter().map(|&(name, _)| (name, Vec::new())).collect(),
        };
        let rng = &mut fastrand::Rng::with_seed(4);
        for matrix in matrices.iter().filter(|matrix| matrix.columns.is_multiple_of(types.1.block_len())) {
            let case = Case::new(types, [BATCH, ROWS, matrix.columns]);
            let problem = Problem::encoded(case, &matrix.values, ggml, rng)?;
            let reference = Reference::new(&problem);
            let error_of = |name: &str, peer: &dyn Peer| -> Result<Option<f64>> {
                let Some(mut call) = peer.prepare(&problem)? else { return Ok(None) };
                let error = reference.check(peer, &mut call, &mut problem.output()?);
                if error.is_err() && peer.has_wrong_kernels() {
                    return Ok(None);
                }
                error.map(Some).with_context(|| format!("{}: {name}", matrix.name))
            };
            let pairs = zip(0.., &matrix.values).map(|(index, &value)| (problem.weight(index), value.into()));
            errors.weights.push(check::relative_rms_error(pairs));
            errors.ours.push(error_of("tiermul", ours)?.context("tiermul has no such product")?);
            for ((name, peer), (_, list)) in zip(peers, &mut errors.peers) {
                list.extend(error_of(name, peer.as_ref())?);
            }
        }
        // A peer that skipped a matrix, or got one wrong, can't be compared.
        errors.peers.retain(|(_, list)| !list.is_empty() && list.len() == errors.ours.len());
        Ok(errors)
    }

    fn cells(&self, name: &str) -> [Option<String>; 7] {
        let pooled = |list: &[f64]| (!list.is_empty()).then(|| format!("{:.2e}", rms(list)));
        let best = self.peers.iter().min_by(|a, b| rms(&a.1).total_cmp(&rms(&b.1)));
        let worst = best.and_then(|(_, list)| zip(&self.ours, list).map(|(a, b)| a / b).reduce(f64::max));
        [
            Some(name.into()),
            Some(self.ours.len().to_string()),
            pooled(&self.weights),
            pooled(&self.ours),
            best.and_then(|(peer, list)| Some(format!("{peer} {}", pooled(list)?))),
            best.map(|(_, list)| format!("{:.3}", rms(&self.ours) / rms(list))),
            worst.map(|ratio| format!("{ratio:.3}")),
        ]
    }
}

fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}
