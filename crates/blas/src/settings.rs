//! The options of every product, from the environment.

use std::sync::LazyLock;

use tiermul::{Matmul, Tier};

use crate::print_line;

#[inline]
pub fn matmul() -> Matmul<'static> {
    static SETTINGS: LazyLock<(Option<Tier>, usize)> = LazyLock::new(|| (tier(), threads()));
    let (tier, threads) = *SETTINGS;
    let matmul = Matmul::new().threads(threads);
    tier.map_or(matmul, |tier| matmul.tier(tier))
}

fn tier() -> Option<Tier> {
    Tier::selected().map(Some).unwrap_or_else(|error| {
        Tier::available().next().inspect(|best| print_line(format!("warning: {error}; using {best}")))
    })
}

/// The pool takes no more threads than there are cores.
fn threads() -> usize {
    // OpenMP's has a count for each level of nesting, outermost first.
    count("TIERMUL_NUM_THREADS", &[]).or_else(|| count("OMP_NUM_THREADS", &[','])).unwrap_or(usize::MAX)
}

/// The first count in a variable. Empty counts as unset.
fn count(name: &str, separators: &[char]) -> Option<usize> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    let count = value.to_string_lossy().split(separators).next()?.trim().parse().ok().filter(|&count| count > 0);
    if count.is_none() {
        print_line(format!("warning: {name} is {value:?}, not 1 or more; ignoring it"));
    }
    count
}
