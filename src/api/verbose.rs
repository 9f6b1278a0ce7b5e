//! `TIERMUL_VERBOSE`: a line on stderr for each product, which `tiermul bench` can replay.

use core::fmt;
use std::sync::LazyLock;
use std::time::Instant;

use crate::operand::{Layout, Stored};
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
fn print(start: Instant, operands @ Operands { a, b, c, .. }: &Operands, tier: Tier, (path, threads): (&str, usize)) {
    let nanoseconds = start.elapsed().as_nanos() as u64;
    let (c, names) = (Stored::view(*c), operands.type_names());
    let [a, b, c] = [Tensor(names[0], a), Tensor(names[1], b), Tensor(names[2], &c)];
    environment::print_line(format_args!(
        "tiermul: a={a} b={b} c={c} tier={tier} path={path} threads={threads} ns={nanoseconds}"
    ));
}

/// `type:sizes:strides`, or `type:sizes:packed`.
struct Tensor<'a>(&'static str, &'a Stored);

impl fmt::Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(name, Stored { layout: Layout { shape, strides }, panels, .. }) = self;
        write!(f, "{name}:")?;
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
