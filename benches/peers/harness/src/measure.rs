//! One case from start to end: prepare, check, then time.

use anyhow::{Context, Result};

use crate::check::Reference;
use crate::limit::{self, Limit};
use crate::peer::{Camp, NamedPeer};
use crate::timing::{Player, Schedule};
use crate::{Buffer, Call, Case, Element, Form, Peer, Problem, Subject};

/// Median times, in seconds.
pub struct Times {
    pub ours: f64,
    /// Our relative RMS error.
    pub error: f64,
    /// Fastest first.
    pub peers: Vec<PeerTime>,
    pub limit: Option<Limit>,
    /// For a case on several threads, our time on one.
    pub alone: Option<f64>,
}

impl Times {
    /// The fastest peer whose output is right.
    pub fn fastest(&self) -> Option<&PeerTime> {
        self.peers.iter().find(|peer| peer.error.is_some())
    }

    pub fn ratio(&self) -> Option<f64> {
        self.fastest().map(|peer| peer.seconds / self.ours)
    }

    pub fn ratio_against(&self, camp: Camp) -> Option<f64> {
        let fastest = self.peers.iter().find(|peer| peer.camp == camp && peer.error.is_some());
        fastest.map(|peer| peer.seconds / self.ours)
    }

    pub fn share(&self) -> Option<f64> {
        self.limit.as_ref().map(|limit| limit.seconds / self.ours)
    }

    pub fn speed_up(&self) -> Option<f64> {
        self.alone.map(|alone| alone / self.ours)
    }
}

pub struct PeerTime {
    pub name: &'static str,
    pub camp: Camp,
    /// The relative RMS error, or `None` if the peer saturates or is otherwise wrong.
    pub error: Option<f64>,
    pub seconds: f64,
}

struct Entrant<'a> {
    name: &'static str,
    camp: Camp,
    error: Option<f64>,
    call: Call<'a>,
}

pub fn measure(problem: &Problem, ours: &dyn Peer, peers: &[NamedPeer], schedule: Schedule) -> Result<Times> {
    let reference = Reference::new(problem);
    let one_thread = Problem { case: Case { threads: 1, ..problem.case }, ..problem.clone() };
    let y = &mut problem.output()?;

    let (mut our_call, error) = checked(ours, problem, &reference, y)?;
    let alone = (problem.case.threads > 1).then(|| checked(ours, &one_thread, &reference, y));
    let mut alone = alone.transpose()?.map(|(call, _)| call);
    let mut entrants = Vec::new();
    for peer in peers {
        entrants.extend(admit(peer, problem, &reference, y).context(peer.0)?);
    }
    let mut probes = limit::probes(problem);

    let mut players = vec![Player::new(&mut our_call)];
    players.extend(
        entrants.iter_mut().map(|entrant| Player::new(&mut entrant.call).rival(entrant.error.map(|_| entrant.camp))),
    );
    players.extend(probes.iter_mut().map(|probe| Player::new(&mut probe.call)));
    players.extend(alone.as_mut().map(Player::new));
    let mut medians = schedule.medians(players, y)?;
    let alone = alone.and_then(|_| medians.pop());
    let (peer_medians, probe_medians) = medians[1..].split_at(entrants.len());

    let mut peers: Vec<_> = std::iter::zip(entrants, peer_medians)
        .map(|(Entrant { name, camp, error, .. }, &seconds)| PeerTime { name, camp, error, seconds })
        .collect();
    peers.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(Times { ours: medians[0], error, peers, limit: limit::binding(&probes, probe_medians), alone })
}

/// Times tiermul on `problem` in turns with itself on `other`, which stands as the only peer under `name`.
pub fn beside(
    problem: &Problem,
    name: &'static str,
    other: &Problem,
    ours: &dyn Peer,
    schedule: Schedule,
) -> Result<Times> {
    let (y, other_y) = (&mut problem.output()?, &mut other.output()?);
    let (mut call, error) = checked(ours, problem, &Reference::new(problem), y)?;
    let (mut other_call, other_error) = checked(ours, other, &Reference::new(other), other_y)?;
    let mut other_call: Call = Box::new(move |_, repeats| other_call(other_y, repeats));
    let medians = schedule.medians(vec![Player::new(&mut call), Player::new(&mut other_call)], y)?;
    let peers = vec![PeerTime { name, camp: Camp::Main, error: Some(other_error), seconds: medians[1] }];
    Ok(Times { ours: medians[0], error, peers, limit: None, alone: None })
}

/// Times tiermul's packing of W. The error is that of one product on packed weights.
pub fn packing(problem: &Problem, ours: &dyn Subject, schedule: Schedule) -> Result<Times> {
    let one_thread = Problem { case: Case { threads: 1, ..problem.case }, ..problem.clone() };
    let y = &mut problem.output()?;
    let (_, error) = checked(ours, problem, &Reference::new(problem), y)?;
    let mut calls = vec![ours.pack(problem)?];
    if problem.case.threads > 1 {
        calls.push(ours.pack(&one_thread)?);
    }
    let medians = schedule.medians(calls.iter_mut().map(Player::new).collect(), y)?;
    Ok(Times { ours: medians[0], error, peers: Vec::new(), limit: None, alone: medians.get(1).copied() })
}

/// Our call, and its error.
pub fn checked<'a>(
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
/// Any other wrong output is an error, since the call may be doing other work than the case asks, unless the
/// peer is known for wrong kernels.
fn admit<'a>(
    (name, peer): &'a NamedPeer,
    problem: &'a Problem,
    reference: &Reference,
    y: &mut Buffer,
) -> Result<Option<Entrant<'a>>> {
    let enters = match problem.case.form {
        Form::Planned => peer.plans(),
        Form::Packed => peer.packs(),
        Form::TransposedX => peer.transposes_x(),
        Form::Syrk => peer.has_syrk(),
        Form::BiasRelu | Form::Pitch(_) => false,
        _ => true,
    };
    if !enters {
        return Ok(None);
    }
    let Some(mut call) = peer.prepare(problem)? else { return Ok(None) };
    let error = match reference.check(peer.as_ref(), &mut call, y) {
        Ok(error) => Some(error),
        Err(_) if peer.has_wrong_kernels() => None,
        Err(error) if problem.case.output() != Element::I32 => return Err(error),
        Err(error) => {
            let small = Problem::with_small_weights(problem.case)?;
            Reference::new(&small).check(peer.as_ref(), &mut peer.prepare(&small)?.ok_or(error)?, y)?;
            None
        }
    };
    Ok(Some(Entrant { name, camp: peer.camp(), error, call }))
}
