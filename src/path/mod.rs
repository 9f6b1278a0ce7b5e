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
use self::quantized::Quantized;
use self::request::{Form, Request};
use self::schedule::{JobPath, Schedule};
use self::streaming::Streaming;
use crate::threads::Threads;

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
    /// The cheapest that can read the operands.
    pub fn choose(request: &Request<'a>) -> Self {
        let mut best =
            Cheapest { request, cost: u64::MAX, schedule: Schedule::new::<Blocked>, swapped: request.weights_first };
        match request.form {
            _ if request.entries == 0 => return Self::Empty,
            Form::Plain => {
                if let Some((tiny, threads)) = Tiny::new(request) {
                    return Self::Tiny(tiny, threads);
                }
                best.consider::<Direct>(false).consider::<Direct>(true);
                best.consider::<Dots>(false)
                    .consider::<Streaming>(false)
                    .consider::<ByColumns>(false)
                    .consider::<Blocked>(false);
                if !request.indexed {
                    best.consider::<Dots>(true)
                        .consider::<Streaming>(true)
                        .consider::<ByColumns>(true)
                        .consider::<Blocked>(true);
                }
            }
            // What these two can't read, `Blocked` can.
            Form::Panels(_) => _ = best.consider::<Prepacked>(request.weights_first),
            Form::Blocks { .. } => _ = best.consider::<Quantized>(request.weights_first),
        }
        Self::Jobs((best.schedule)(request, best.swapped))
    }

    /// Its name, and its threads.
    pub fn summary(&self) -> (&'static str, usize) {
        match self {
            Self::Empty => ("empty", 1),
            Self::Tiny(_, threads) => ("tiny", threads.count),
            Self::Jobs(schedule) => (schedule.name, schedule.threads.count),
        }
    }

    pub fn scratch_bytes(&self) -> usize {
        if let Self::Jobs(schedule) = self { schedule.scratch.bytes } else { 0 }
    }
}

struct Cheapest<'r, 'a> {
    request: &'r Request<'a>,
    cost: u64,
    schedule: fn(&Request<'a>, bool) -> Schedule<'a>,
    swapped: bool,
}

impl Cheapest<'_, '_> {
    /// Inlined, with the path and the side constant, most of the work folds away or is shared.
    #[inline(always)]
    fn consider<P: JobPath>(&mut self, swapped: bool) -> &mut Self {
        if let Some(cost) = P::cost(self.request, &P::route(self.request, swapped)).filter(|&cost| cost < self.cost) {
            (self.cost, self.schedule, self.swapped) = (cost, Schedule::new::<P>, swapped);
        }
        self
    }
}
