//! The paths: the ways to run a product, a file for each. This is the only place that lists them.

mod blocked;
mod blocking;
mod by_columns;
mod cost;
pub mod direct;
mod dots;
pub mod job;
mod macro_kernel;
mod packed;
#[cfg(feature = "blocks")]
mod quantized;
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

/// The paths that compete for a product.
pub struct Rivals {
    plain: &'static [&'static dyn JobPath],
    /// For packed weights and blocks. The first that can read them does.
    prepared: &'static [&'static dyn JobPath],
}

impl Rivals {
    /// Inlined where the types are known, so that a program links only its own paths.
    #[inline(always)]
    pub fn of(family: &Family) -> &'static Self {
        const PANELS: &[&dyn JobPath] = &[&Prepacked, &Blocked::PACKING];
        match family.kinds.sum {
            #[cfg(feature = "blocks")]
            _ if !family.blocks.is_empty() => {
                &Self { plain: &[], prepared: &[&quantized::Quantized, &Blocked::DEQUANTIZING] }
            }
            Kind::I32 => &Self { plain: &[&Dots, &ByColumns, &Blocked::PACKING], prepared: PANELS },
            _ => &Self { plain: &[&Direct, &Dots, &Streaming, &Blocked::PACKING], prepared: PANELS },
        }
    }

    /// The cheapest path that can read the operands, and its route.
    #[inline(always)]
    fn cheapest(&self, request: &Request<'_>) -> (&'static dyn JobPath, Route) {
        let bids = |paths: &[&'static dyn JobPath], route: &Route, most| {
            let mut best = None;
            for &path in paths {
                let most = best.map_or(most, |(_, bid): (_, cost::Bid)| bid.cost);
                if most > 0
                    && let Some(bid) = path.bid(request, route).filter(|bid| bid.cost < most)
                {
                    best = Some((path, bid));
                }
            }
            best
        };
        let is_plain = matches!(request.form, Form::Plain);
        let mut route = Route::new(request, !is_plain && request.weights_first);
        let paths = if is_plain { self.plain } else { self.prepared };
        let (mut path, mut bid) = bids(paths, &route, u64::MAX).expect("`blocked` reads any operand");
        if is_plain && !request.indexed {
            let swapped = Route::new(request, true);
            if let Some(better) = bids(paths, &swapped, bid.cost) {
                (route, (path, bid)) = (swapped, better);
            }
        }
        (route.packs_left, route.stages_sums) = (bid.packs_left, bid.stages_sums);
        (path, route)
    }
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

impl<'a> Path<'a> {
    pub fn choose(request: &Request<'a>, rivals: &Rivals) -> Self {
        if request.entries == 0 {
            Self::Empty
        } else if let Some((tiny, threads)) = Tiny::new(request) {
            Self::Tiny(tiny, threads)
        } else {
            let (path, route) = rivals.cheapest(request);
            Self::Jobs(Schedule::new(request, path, &route))
        }
    }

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
