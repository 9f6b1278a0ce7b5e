//! Stands for `verbose` where there is no `std`.

use crate::plan::operands::Operands;
use crate::tier::Tier;

#[inline(always)]
pub fn quiet_tier() -> Option<Tier> {
    Some(Tier::best())
}

pub const fn is_on() -> bool {
    false
}

pub struct Stopwatch;

impl Stopwatch {
    pub const fn start() -> Self {
        Self
    }

    pub fn log(&self, _: &Operands, _: Tier, _: impl FnOnce() -> (&'static str, usize)) {}
}
