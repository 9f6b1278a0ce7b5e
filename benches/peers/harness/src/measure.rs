//! One case from start to end: prepare, check, then time.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::check::Reference;
use crate::limit::{self, Limit};
use crate::peer::NamedPeer;
use crate::{Buffer, Call, Case, Element, Peer, Problem, timing};

/// Median times, in seconds.
pub struct Times {
    pub ours: f64,
    /// Fastest first.
    pub peers: Vec<PeerTime>,
    pub limit: Option<Limit>,
}

pub struct PeerTime {
    pub name: &'static str,
    pub exact: bool,
    pub seconds: f64,
}

struct Entrant<'a> {
    name: &'static str,
    exact: bool,
    call: Call<'a>,
}

pub fn measure(case: Case, ours: &dyn Peer, peers: &[NamedPeer], budget: Duration) -> Result<Times> {
    let problem = Problem::new(case)?;
    let reference = Reference::new(&problem);
    let y = &mut problem.output()?;

    let mut ours = ours.prepare(&problem)?.context("tiermul has no such product")?;
    reference.check(&mut ours, y).context("tiermul")?;
    let mut entrants = Vec::new();
    for peer in peers {
        entrants.extend(admit(peer, &problem, &reference, y).context(peer.0)?);
    }
    let mut probes = limit::probes(&problem);

    let mut calls = vec![&mut ours];
    calls.extend(entrants.iter_mut().map(|entrant| &mut entrant.call));
    calls.extend(probes.iter_mut().map(|probe| &mut probe.call));
    let medians = timing::medians(calls, y, budget)?;
    let (peer_medians, probe_medians) = medians[1..].split_at(entrants.len());

    let mut peers: Vec<_> = std::iter::zip(entrants, peer_medians)
        .map(|(Entrant { name, exact, .. }, &seconds)| PeerTime { name, exact, seconds })
        .collect();
    peers.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(Times { ours: medians[0], peers, limit: limit::binding(&probes, probe_medians) })
}

/// A wrong integer output passes as saturation only if the peer is right on weights too small to saturate.
/// Any other wrong output is an error, since the call may be doing other work than the case asks.
fn admit<'a>(
    (name, peer): &'a NamedPeer,
    problem: &'a Problem,
    reference: &Reference,
    y: &mut Buffer,
) -> Result<Option<Entrant<'a>>> {
    let Some(mut call) = peer.prepare(problem)? else { return Ok(None) };
    let exact = match reference.check(&mut call, y) {
        Ok(()) => true,
        Err(error) if problem.case.output() != Element::I32 => return Err(error),
        Err(error) => {
            let small = Problem::with_small_weights(problem.case)?;
            Reference::new(&small).check(&mut peer.prepare(&small)?.ok_or(error)?, y)?;
            false
        }
    };
    Ok(Some(Entrant { name, exact, call }))
}
