//! The Markdown table.

use crate::measure::Times;
use crate::peer::Camp;
use crate::replay::Step;
use crate::suite::{Entry, Work};
use crate::target::{Target, ik_verdict};
use crate::unit::Unit;

const ABSENT: &str = "-";

/// The columns after the case's name, with their widths: rows are printed before later ones are known.
const COLUMNS: [(&str, usize); 16] = [
    ("Unit", 7),
    ("tiermul", 7),
    ("Fastest peer", 23),
    ("Ratio", 5),
    ("Without ik", 10),
    ("To reach", 8),
    ("Goal", 5),
    ("Limit", 16),
    ("Share", 5),
    ("Speed-up", 8),
    ("Result", 6),
    ("Against ik", 15),
    ("ik result", 9),
    ("Error", 7),
    ("Peer's", 7),
    ("Every peer", 10),
];

/// Titles and widths.
pub struct Columns(pub Vec<(&'static str, usize)>);

impl Columns {
    pub fn heading(&self) -> String {
        let titles = self.line(self.0.iter().map(|&(title, _)| Some(title.into())));
        let rule = self.line(self.0.iter().map(|&(_, width)| Some("-".repeat(width))));
        format!("{titles}\n{rule}")
    }

    pub fn line(&self, cells: impl IntoIterator<Item = Option<String>>) -> String {
        let padded = std::iter::zip(cells, &self.0)
            .map(|(cell, (_, width))| format!("| {:width$} ", cell.as_deref().unwrap_or(ABSENT)));
        padded.collect::<String>() + "|"
    }
}

/// The line above a table.
pub fn caption(tier: &str) -> String {
    format!("{}, one thread unless a case names more.", host(tier))
}

pub fn host(tier: &str) -> String {
    format!("{}, tier `{tier}`", cpu_name().unwrap_or_else(|| std::env::consts::ARCH.into()))
}

pub struct Table {
    columns: Columns,
}

impl Table {
    pub fn new(entries: &[Entry], every_peer: bool) -> Self {
        let mut names: Vec<_> = entries.iter().map(Entry::to_string).collect();
        for entry in entries.iter().filter(|_| every_peer) {
            if let Work::Catalog { steps, .. } = &entry.work {
                names.extend(steps.iter().map(Step::to_string));
            }
        }
        let name_width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let mut columns = [&[("Case", name_width)], &COLUMNS[..]].concat();
        if !every_peer {
            columns.pop();
        }
        Self { columns: Columns(columns) }
    }

    pub fn heading(&self) -> String {
        self.columns.heading()
    }

    pub fn row(&self, name: &str, unit: Unit, target: Target, times: &Times) -> String {
        let rate = |seconds| unit.figure(seconds);
        let fastest = times.fastest();
        let every_peer = times.peers.iter().map(|peer| {
            format!("{} {}{}", peer.name, rate(peer.seconds), if peer.error.is_some() { "" } else { " (inexact)" })
        });
        let cells = [
            Some(name.into()),
            Some(unit.name().into()),
            Some(rate(times.ours)),
            fastest.map(|peer| format!("{} {}", peer.name, rate(peer.seconds))),
            times.ratio().map(|ratio| format!("{ratio:.2}")),
            times.ratio_against(Camp::Main).map(|ratio| format!("{ratio:.2}")),
            target.must_reach.map(|ratio| format!("{ratio:.2}")),
            target.goal.map(|(_, goal)| goal.to_string()),
            times.limit.as_ref().map(|limit| format!("{} {}", limit.name, rate(limit.seconds))),
            times.share().map(|share| format!("{:.0}%", share * 100.0)),
            times.speed_up().map(|speed_up| format!("{speed_up:.2}")),
            target.verdict(times).map(Into::into),
            against_ik(times),
            ik_verdict(times).map(Into::into),
            Some(format!("{:.2e}", times.error)),
            fastest.and_then(|peer| peer.error).map(|error| format!("{error:.2e}")),
            every_peer.reduce(|list, peer| format!("{list}, {peer}")),
        ];
        self.columns.line(cells)
    }
}

/// The ratio, with a mark if a wrong output was left out of it.
fn against_ik(times: &Times) -> Option<String> {
    let any_wrong = times.peers.iter().any(|peer| peer.camp == Camp::IkLlama && peer.error.is_none());
    match times.ratio_against(Camp::IkLlama) {
        Some(ratio) => Some(format!("{ratio:.2}{}", if any_wrong { ", one wrong" } else { "" })),
        None => any_wrong.then(|| "wrong".into()),
    }
}

fn cpu_name() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, name) = info.lines().find(|line| line.starts_with("model name"))?.split_once(':')?;
    Some(name.trim().into())
}
