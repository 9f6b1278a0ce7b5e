//! `TIERMUL_VERBOSE`: a line on stderr for each product, which `tiermul bench` can replay.

use core::fmt;
use std::sync::LazyLock;
use std::time::Instant;

use crate::operand::{Kind, Layout, Stored};
use crate::plan::operands::Operands;
use crate::support::environment;
use crate::tier::{Tier, TierCell};

/// The selected tier, once the variable is known to be off: a tiny product has only this to check.
static QUIET: TierCell = TierCell::new();

#[inline(always)]
pub fn quiet_tier() -> Option<Tier> {
    QUIET.get()
}

#[inline]
pub fn is_on() -> bool {
    static ON: LazyLock<bool> = LazyLock::new(|| {
        let on = environment::variable("TIERMUL_VERBOSE").is_some_and(|value| value != "0");
        QUIET.set(Tier::selection().ok().filter(|_| !on));
        on
    });
    quiet_tier().is_none() && *ON
}

/// Times a call, if the variable is on.
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    #[inline]
    pub fn start() -> Self {
        Self(is_on().then(Instant::now))
    }

    /// Logs a product that has run. `how` gives its path and its threads.
    #[inline]
    pub fn log(&self, operands: &Operands, tier: Tier, how: impl FnOnce() -> (&'static str, usize)) {
        if let Some(start) = self.0 {
            print(start, operands, tier, how());
        }
    }
}

#[cold]
fn print(start: Instant, Operands { family, a, b, c, .. }: &Operands, tier: Tier, (path, threads): (&str, usize)) {
    let nanoseconds = start.elapsed().as_nanos() as u64;
    let c = Stored::view(*c);
    let [a, b, c] = [Tensor(family.kinds.a, a), Tensor(family.kinds.b, b), Tensor(family.kinds.output, &c)];
    environment::print_line(format_args!(
        "tiermul: a={a} b={b} c={c} tier={tier} path={path} threads={threads} ns={nanoseconds}"
    ));
}

/// `type:sizes:strides`, or `type:sizes:packed`.
struct Tensor<'a>(Kind, &'a Stored);

impl fmt::Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(kind, Stored { layout: Layout { shape, strides }, blocks, panels, .. }) = self;
        write!(f, "{}:", blocks.map_or(kind.name(), |(format, _)| format.name()))?;
        list(f, shape, "x")?;
        f.write_str(":")?;
        if panels.is_some() { f.write_str("packed") } else { list(f, strides, ",") }
    }
}

fn list(f: &mut fmt::Formatter<'_>, values: &[impl fmt::Display], separator: &str) -> fmt::Result {
    values
        .iter()
        .enumerate()
        .try_for_each(|(axis, value)| write!(f, "{}{value}", if axis > 0 { separator } else { "" }))
}
