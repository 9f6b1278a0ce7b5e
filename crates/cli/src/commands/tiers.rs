//! `tiermul tiers`: what this machine can run.

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use tiermul::Tier;

use crate::machine::Machine;
use crate::output::Report;
use crate::output::text::{Column, table};

#[derive(Serialize)]
struct TiersReport {
    #[serde(flatten)]
    machine: Machine,
    selected: &'static str,
    tiers: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    usable: bool,
    missing_features: Vec<&'static str>,
}

pub fn run() -> Result<impl Report> {
    let unusable = Tier::unavailable().map(|tier| Row {
        name: tier.name(),
        usable: false,
        missing_features: tier.missing_features().collect(),
    });
    let usable = Tier::available().map(|tier| Row { name: tier.name(), usable: true, missing_features: Vec::new() });
    Ok(TiersReport {
        machine: Machine::detect(),
        selected: Tier::selected()?.name(),
        tiers: usable.chain(unusable).collect(),
    })
}

impl fmt::Display for TiersReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.tiers.iter().map(|row| {
            let status = match row.usable {
                true if row.name == self.selected => "selected",
                true => "usable",
                false => "unusable",
            };
            [row.name.into(), status.into(), row.missing_features.join(" ")]
        });
        let table = table(["tier", "status", "missing features"].map(Column::Text), rows);
        write!(f, "{}\nSelected tier: {}\n\n{table}", self.machine, self.selected)
    }
}

impl Report for TiersReport {
    fn passed(&self) -> bool {
        true
    }
}
