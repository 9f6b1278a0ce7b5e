//! What keeps workers from harming the process: signal masks, a hook in forks, and a hold on their code.

#[cfg_attr(
    all(
        not(miri),
        any(
            target_os = "linux",
            target_os = "android",
            target_vendor = "apple",
            target_os = "freebsd",
            target_os = "dragonfly",
            target_os = "openbsd",
            target_os = "illumos",
            target_os = "solaris",
        )
    ),
    path = "posix.rs"
)]
#[cfg_attr(
    not(all(
        not(miri),
        any(
            target_os = "linux",
            target_os = "android",
            target_vendor = "apple",
            target_os = "freebsd",
            target_os = "dragonfly",
            target_os = "openbsd",
            target_os = "illumos",
            target_os = "solaris",
        )
    )),
    path = "other.rs"
)]
mod system;

pub use system::{call_in_forked_children, stay_loaded, unblock_faults, with_signals_blocked};
