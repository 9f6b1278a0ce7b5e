//! What keeps workers from harming the process: signal masks, a hook in forks, and a hold on their code.

#[cfg_attr(all(posix, not(miri)), path = "posix.rs")]
#[cfg_attr(not(all(posix, not(miri))), path = "other.rs")]
mod system;

pub use system::*;
