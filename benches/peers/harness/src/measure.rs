//! One case from start to end: prepare, check, then time.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::check::Reference;
use crate::limit::{self, Limit};
use crate::peer::NamedPeer;
use crate::{Buffer, Call, Element, Form, Peer, Problem, timing};

/// Median times, in seconds.
pub struct Times {
    pub ours: f64,
    /// Our relative RMS error.
    pub error: f64,
    /// Fastest first.
    pub peers: Vec<PeerTime>,
    pub limit: Option<Limit>,
}

impl Times {
    /// The fastest peer that doesn't saturate.
    pub fn fastest(&self) -> Option<&PeerTime> {
        self.peers.iter().find(|peer| peer.error.is_some())
    }
}

pub struct PeerTime {
    pub name: &'static str,
    /// The relative RMS error, or `None` if the peer saturates.
    pub error: Option<f64>,
    pub seconds: f64,
}

struct Entrant<'a> {
    name: &'static str,
    error: Option<f64>,
    call: Call<'a>,
}

pub fn measure(problem: &Problem, ours: &dyn Peer, peers: &[NamedPeer], budget: Duration) -> Result<Times> {
    let reference = Reference::new(problem);
    let y = &mut problem.output()?;

    let (mut our_call, error) = checked(ours, problem, &reference, y)?;
    let mut entrants = Vec::new();
    for peer in peers {
        entrants.extend(admit(peer, problem, &reference, y).context(peer.0)?);
    }
    let mut probes = limit::probes(problem);

    let mut calls = vec![&mut our_call];
    calls.extend(entrants.iter_mut().map(|entrant| &mut entrant.call));
    calls.extend(probes.iter_mut().map(|probe| &mut probe.call));
    let medians = timing::medians(calls, y, budget)?;
    let (peer_medians, probe_medians) = medians[1..].split_at(entrants.len());

    let mut peers: Vec<_> = std::iter::zip(entrants, peer_medians)
        .map(|(Entrant { name, error, .. }, &seconds)| PeerTime { name, error, seconds })
        .collect();
    peers.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(Times { ours: medians[0], error, peers, limit: limit::binding(&probes, probe_medians) })
}

/// Times tiermul on `problem` in turns with itself on `other`, which stands as the only peer under `name`.
pub fn beside(
    problem: &Problem,
    name: &'static str,
    other: &Problem,
    ours: &dyn Peer,
    budget: Duration,
) -> Result<Times> {
    let (y, other_y) = (&mut problem.output()?, &mut other.output()?);
    let (mut call, error) = checked(ours, problem, &Reference::new(problem), y)?;
    let (mut other_call, other_error) = checked(ours, other, &Reference::new(other), other_y)?;
    let mut other_call: Call = Box::new(move |_, repeats| other_call(other_y, repeats));
    let medians = timing::medians(vec![&mut call, &mut other_call], y, budget)?;
    let peers = vec![PeerTime { name, error: Some(other_error), seconds: medians[1] }];
    Ok(Times { ours: medians[0], error, peers, limit: None })
}

/// Our call, and its error.
fn checked<'a>(
    ours: &'a dyn Peer,
    problem: &'a Problem,
    reference: &Reference,
    y: &mut Buffer,
) -> Result<(Call<'a>, f64)> {
    let mut call = ours.prepare(problem)?.context("tiermul has no such product")?;
    let error = reference.check(ours, &mut call, y).context("tiermul")?;
    Ok((call, error))
}

/// A wrong integer output passes as saturation only if the peer is right on weights too small to saturate.
/// Any other wrong output is an error, since the call may be doing other work than the case asks.
fn admit<'a>(
    (name, peer): &'a NamedPeer,
    problem: &'a Problem,
    reference: &Reference,
    y: &mut Buffer,
) -> Result<Option<Entrant<'a>>> {
    let enters = match problem.case.form {
        Form::Planned => peer.plans(),
        Form::Packed => peer.packs(),
        Form::BiasRelu | Form::Threads(_) => false,
        _ => true,
    };
    if !enters {
        return Ok(None);
    }
    let Some(mut call) = peer.prepare(problem)? else { return Ok(None) };
    let error = match reference.check(peer.as_ref(), &mut call, y) {
        Ok(error) => Some(error),
        Err(error) if problem.case.output() != Element::I32 => return Err(error),
        Err(error) => {
            let small = Problem::with_small_weights(problem.case)?;
            Reference::new(&small).check(peer.as_ref(), &mut peer.prepare(&small)?.ok_or(error)?, y)?;
            None
        }
    };
    Ok(Some(Entrant { name, error, call }))
}
