//! Times one entry of the suite, and reports it.

use std::io::{Write, stdout};

use anyhow::{Context, Result};

use crate::measure::{self, Times};
use crate::options::Options;
use crate::peer::{Camp, NamedPeer};
use crate::results::Results;
use crate::suite::{Entry, Work};
use crate::table::Table;
use crate::target::{Target, ik_verdict};
use crate::timing::Schedule;
use crate::unit::Unit;
use crate::{Problem, Subject, replay};

pub struct Race<'a> {
    pub ours: &'a dyn Subject,
    pub peers: Vec<NamedPeer>,
    pub options: &'a Options,
    pub table: Table,
    pub results: Results,
}

impl Race<'_> {
    /// Returns its ratio, if it has a peer.
    pub fn run(&mut self, entry: &Entry) -> Result<Option<f64>> {
        let (unit, times) = self.measure(entry)?;
        writeln!(stdout(), "{}", self.table.row(&entry.to_string(), unit, entry.target, &times))?;
        self.results.append(record(entry, unit, &times)).map(|()| times.ratio())
    }

    fn measure(&self, entry: &Entry) -> Result<(Unit, Times)> {
        let Self { ours, peers, options, table, .. } = self;
        let schedule = Schedule { prunes: !options.all, ..Schedule::new(options.seconds, entry.threads()) };
        let problem = |case| Problem::new(case, options.prefix.as_deref());
        let time = |case| measure::measure(&problem(case)?, *ours, peers, schedule);
        let times = match entry.work {
            Work::Product(case) => return Ok((Unit::of(case), time(case)?)),
            Work::Pack(case) => {
                return Ok((Unit::of_weights(case), measure::packing(&problem(case)?, *ours, schedule)?));
            }
            Work::Beside { case, name, other } => {
                measure::beside(&problem(case)?, name, &problem(other)?, *ours, schedule)?
            }
            Work::Catalog { ref steps, .. } => {
                let mut each = Vec::new();
                for step in steps {
                    let times = time(step.case).context(step.case)?;
                    if options.all {
                        let row = table.row(&step.to_string(), Unit::fitting(times.ours), Target::NONE, &times);
                        writeln!(stdout(), "{row}")?;
                    }
                    each.push(times);
                }
                replay::total(steps, &each)
            }
        };
        Ok((Unit::fitting(times.ours), times))
    }
}

/// The row of the results file. Its last columns are in seconds, for the plots.
fn record(entry: &Entry, unit: Unit, times: &Times) -> [(&'static str, Option<String>); 20] {
    let number = |value: Option<f64>| value.map(|value| format!("{value:.4}"));
    let seconds = |value: f64| format!("{value:.4e}");
    let peers = |exact: bool| {
        let peers = times.peers.iter().filter(|peer| peer.error.is_some() == exact);
        peers.map(|peer| format!("{}={}", peer.name, seconds(peer.seconds))).reduce(|list, peer| list + "," + &peer)
    };
    let (fastest, limit) = (times.fastest(), times.limit.as_ref());
    [
        ("Case", Some(entry.to_string())),
        ("Row", entry.target.goal.map(|(row, _)| row.into())),
        ("Unit", Some(unit.name().into())),
        ("tiermul", Some(unit.figure(times.ours))),
        ("Peer", fastest.map(|peer| peer.name.into())),
        ("Peer's", fastest.map(|peer| unit.figure(peer.seconds))),
        ("Ratio", number(times.ratio())),
        ("Without ik", number(times.ratio_against(Camp::Main))),
        ("To reach", number(entry.target.must_reach)),
        ("Goal", entry.target.goal.map(|(_, goal)| goal.to_string())),
        ("Limit", limit.map(|limit| limit.name.into())),
        ("Share", number(times.share())),
        ("Speed-up", number(times.speed_up())),
        ("Result", entry.target.verdict(times).map(Into::into)),
        ("Against ik", number(times.ratio_against(Camp::IkLlama))),
        ("ik result", ik_verdict(times).map(Into::into)),
        ("Seconds", Some(seconds(times.ours))),
        ("Limit seconds", limit.map(|limit| seconds(limit.seconds))),
        ("Exact peers", peers(true)),
        ("Inexact peers", peers(false)),
    ]
}
