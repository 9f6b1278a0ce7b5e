//! The paths: the ways to run a product, a file for each. This is the only place that lists them.

mod blocked;
mod blocking;
mod by_columns;
#[cfg(feature = "complex")]
mod complex;
mod cost;
#[cfg(feature = "blocks")]
mod decoding;
pub mod direct;
mod dots;
#[cfg(feature = "blocks")]
mod fp8;
pub mod job;
mod macro_kernel;
mod matrix;
mod packed;
#[cfg(feature = "blocks")]
pub mod quantized;
pub mod request;
mod route;
pub mod schedule;
mod scratch;
mod streaming;
pub mod worker;

use self::blocked::Blocked;
use self::by_columns::ByColumns;
use self::direct::jobs::Direct;
use self::direct::tiny::Tiny;
use self::dots::Dots;
use self::packed::Prepacked;
use self::request::{Form, Request};
use self::route::Route;
use self::schedule::{JobPath, Schedule};
use self::streaming::Streaming;
use crate::operand::Kind;
use crate::tables::Family;
use crate::threads::Threads;

/// Chooses the path of a request that has entries.
pub type Chooser = for<'a> fn(&Request<'a>) -> Path<'a>;

/// The paths that compete for a family's products. It is inlined where the types are known, so that a program links
/// only its own.
#[inline(always)]
pub fn chooser(family: &Family) -> Chooser {
    static FLOATS: &[&dyn JobPath] = &[&Direct, &Dots, &Streaming, &Blocked::PACKING];
    static PANELS: &[&dyn JobPath] = &[&Prepacked, &Blocked::PACKING];
    match family.kinds.sum {
        #[cfg(feature = "complex")]
        _ if family.kinds.output.is_complex() => |request| match complex::tiny(request) {
            Some((tiny, threads)) => Path::Tiny(tiny, threads),
            None => Path::Jobs(complex::cheapest(request, &[&complex::DOTS, &complex::STREAMING, &complex::BLOCKED])),
        },
        #[cfg(feature = "blocks")]
        _ if matches!(family.encoded, Some(crate::tables::Encodings::Fp8(_))) => {
            |request| choose(request, &[], &[&fp8::Fp8Panels, &decoding::FP8], None)
        }
        #[cfg(feature = "blocks")]
        _ if family.encoded.is_some() => {
            |request| choose(request, &[], &[&quantized::Quantized, &decoding::BLOCKS], None)
        }
        Kind::I32 => |request| choose(request, &[&Dots, &ByColumns, &Blocked::PACKING], PANELS, Some(matrix::undercut)),
        _ if family.matrices.is_some() => |request| choose(request, FLOATS, PANELS, Some(matrix::undercut)),
        _ => |request| choose(request, FLOATS, PANELS, None),
    }
}

/// That of [`matrix::undercut`].
type Undercut = fn(&Request<'_>, &Route, u64) -> Option<(&'static dyn JobPath, Route)>;

/// The cheapest of the `plain` paths, either way round, or for packed weights and blocks of the `prepared` ones.
#[inline(never)]
fn choose<'a>(
    request: &Request<'a>,
    plain: &[&'static dyn JobPath],
    prepared: &[&'static dyn JobPath],
    undercut: Option<Undercut>,
) -> Path<'a> {
    if let Some((tiny, threads)) = Tiny::new(request) {
        return Path::Tiny(tiny, threads);
    }
    let is_plain = matches!(request.form, Form::Plain);
    let cheapest = |route: &Route, mut most: u64| {
        let mut best = None;
        for &path in if is_plain { plain } else { prepared } {
            if most > 0
                && let Some(bid) = path.bid(request, route).filter(|bid| bid.cost < most)
            {
                (best, most) = (Some((path, bid)), bid.cost);
            }
        }
        best
    };
    let mut route = Route::new(request, request.starts_swapped());
    let (mut path, mut bid) = cheapest(&route, u64::MAX).expect("`blocked` reads any operand");
    if request.may_swap() {
        let swapped = Route::new(request, true);
        if let Some(better) = cheapest(&swapped, bid.cost) {
            (route, (path, bid)) = (swapped, better);
        }
    }
    (route.packs_left, route.stages_sums) = (bid.packs_left || route.rounds_left, bid.stages_sums);
    if let Some(better) = undercut.and_then(|undercut| undercut(request, &route, bid.cost)) {
        (path, route) = better;
    }
    Path::Jobs(Schedule::new(request, path, &route))
}

/// How to run each entry of a batch.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "a box would allocate")]
// A tag of its own takes one comparison.
#[repr(usize)]
pub enum Path<'a> {
    Empty,
    Tiny(Tiny, Threads<'a>),
    Jobs(Schedule<'a>),
}

impl Path<'_> {
    /// Its name, and its threads.
    pub fn summary(&self) -> (&'static str, usize) {
        match self {
            Self::Empty => ("empty", 1),
            Self::Tiny(_, threads) => ("tiny", threads.count),
            Self::Jobs(schedule) => (schedule.path.name(), schedule.threads.count),
        }
    }

    pub fn scratch_bytes(&self) -> usize {
        if let Self::Jobs(schedule) = self { schedule.scratch.bytes } else { 0 }
    }
}
