//! The Markdown table.

use crate::measure::Times;
use crate::suite::Entry;
use crate::{Case, Element};

/// A row that misses its ratio still passes at this share of the limit.
const PASSING_SHARE: f64 = 0.9;
const ABSENT: &str = "-";

/// The columns after the case's name, with their widths: rows are printed before later ones are known.
const COLUMNS: [(&str, usize); 9] = [
    ("Unit", 7),
    ("tiermul", 7),
    ("Fastest exact peer", 20),
    ("Ratio", 5),
    ("To reach", 8),
    ("Limit", 14),
    ("Share", 5),
    ("Result", 6),
    ("Every peer", 10),
];

pub struct Table {
    columns: Vec<(&'static str, usize)>,
}

impl Table {
    pub fn new(entries: &[Entry], every_peer: bool) -> Self {
        let name_width = entries.iter().map(|entry| entry.to_string().len()).max().unwrap_or(0);
        let mut columns = [&[("Case", name_width)], &COLUMNS[..]].concat();
        if !every_peer {
            columns.pop();
        }
        Self { columns }
    }

    pub fn heading(&self, tier: &str) -> String {
        let cpu = cpu_name().unwrap_or_else(|| std::env::consts::ARCH.into());
        let titles = self.line(self.columns.iter().map(|&(title, _)| title.into()));
        let rule = self.line(self.columns.iter().map(|&(_, width)| "-".repeat(width)));
        format!("{cpu}, tier `{tier}`, one thread.\n\n{titles}\n{rule}")
    }

    pub fn row(&self, entry: &Entry, times: &Times) -> String {
        let (unit, work) = unit_and_work(entry.case);
        let rate = |seconds: f64| format!("{:.1}", work / seconds / 1e9);
        let fastest = times.peers.iter().find(|peer| peer.exact);
        let ratio = fastest.map(|peer| peer.seconds / times.ours);
        let share = times.limit.as_ref().map(|limit| limit.seconds / times.ours);
        let every_peer = times.peers.iter().map(|peer| {
            format!("{} {}{}", peer.name, rate(peer.seconds), if peer.exact { "" } else { " (inexact)" })
        });
        let cells = [
            Some(entry.to_string()),
            Some(unit.into()),
            Some(rate(times.ours)),
            fastest.map(|peer| format!("{} {}", peer.name, rate(peer.seconds))),
            ratio.map(|ratio| format!("{ratio:.2}")),
            entry.must_reach.map(|ratio| format!("{ratio:.2}")),
            times.limit.as_ref().map(|limit| format!("{} {}", limit.name, rate(limit.seconds))),
            share.map(|share| format!("{:.0}%", share * 100.0)),
            passes(ratio, entry.must_reach, share).map(|pass| if pass { "pass" } else { "short" }.into()),
            every_peer.reduce(|list, peer| format!("{list}, {peer}")),
        ];
        self.line(cells.into_iter().map(|cell| cell.unwrap_or_else(|| ABSENT.into())))
    }

    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        cells.zip(&self.columns).map(|(cell, (_, width))| format!("| {cell:width$} ")).collect::<String>()
            + "|"
    }
}

/// `None` when the run has too little to judge by.
fn passes(ratio: Option<f64>, must_reach: Option<f64>, share: Option<f64>) -> Option<bool> {
    let at_limit = share.map(|share| share >= PASSING_SHARE);
    match (ratio, must_reach) {
        _ if at_limit == Some(true) => at_limit,
        (Some(ratio), Some(must_reach)) => Some(ratio >= must_reach),
        (None, None) => at_limit,
        _ => None,
    }
}

fn unit_and_work(case: Case) -> (&'static str, f64) {
    match (case.output(), case.shape) {
        (Element::I32, _) => ("GOP/s", case.operations()),
        (_, [1, _, _]) => ("GB/s", case.weight_bytes()),
        _ => ("GFLOP/s", case.operations()),
    }
}

fn cpu_name() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, name) = info.lines().find(|line| line.starts_with("model name"))?.split_once(':')?;
    Some(name.trim().into())
}
