//! The tier and the threads of the calls that take no options. Each variable is read once, and only with `std`.

#[cfg(feature = "std")]
use crate::support::environment::{print_line, variable};
use crate::tier::Tier;

/// For calls that can't return an error.
#[inline]
pub fn tier_or_best() -> Tier {
    Tier::selection().unwrap_or_else(|_error| {
        #[cfg(feature = "std")]
        {
            static WARNING: std::sync::Once = std::sync::Once::new();
            WARNING.call_once(|| print_line(format_args!("tiermul: warning: {_error}; using {}", Tier::best())));
        }
        Tier::best()
    })
}

/// For calls that take no options.
#[inline]
pub fn threads() -> usize {
    #[cfg(feature = "std")]
    {
        static THREADS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
            let Some(value) = variable("TIERMUL_NUM_THREADS") else { return 1 };
            value.trim().parse().ok().filter(|&count| count > 0).unwrap_or_else(|| {
                print_line(format_args!("tiermul: warning: TIERMUL_NUM_THREADS is {value:?}, not 1 or more; using 1"));
                1
            })
        });
        *THREADS
    }
    #[cfg(not(feature = "std"))]
    1
}
