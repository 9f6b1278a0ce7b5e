//! The threads of every product, from the environment.

use std::sync::LazyLock;

use crate::print_line;

/// The pool takes no more threads than there are cores.
#[inline]
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| {
        // OpenMP's has a count for each level of nesting, outermost first.
        count("TIERMUL_NUM_THREADS", &[]).or_else(|| count("OMP_NUM_THREADS", &[','])).unwrap_or(usize::MAX)
    });
    *THREADS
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
