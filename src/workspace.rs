//! Scratch memory: reserved fallibly and, with `std`, kept for the thread's next call.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use crate::error::{Cause, Error};
use crate::kernel::CACHE_LINE;

#[repr(align(64))]
struct Line(#[allow(dead_code, reason = "reached through raw pointers")] MaybeUninit<[u8; CACHE_LINE]>);

#[derive(Default)]
pub struct Workspace(Vec<Line>);

impl Workspace {
    /// At least `bytes` of memory on a cache line's boundary, with no particular contents.
    fn reserve(&mut self, bytes: usize) -> Result<*mut u8, Error> {
        let lines = bytes.div_ceil(CACHE_LINE);
        if self.0.capacity() < lines {
            // Free first: the contents don't matter, and old and new together would pass the limit.
            self.0 = Vec::new();
            self.0.try_reserve_exact(lines).map_err(|_| Cause::Memory { bytes })?;
        }
        Ok(self.0.as_mut_ptr().cast())
    }
}

#[cfg(feature = "std")]
std::thread_local! {
    static KEPT: core::cell::Cell<Workspace> = const { core::cell::Cell::new(Workspace(Vec::new())) };
}

/// Lends `work` at least `bytes` of aligned memory.
pub fn with_scratch(bytes: usize, work: impl FnOnce(*mut u8)) -> Result<(), Error> {
    // Taken out while in use, so that a call from a thread's destructors or from within another gets its own.
    #[cfg(feature = "std")]
    let mut workspace = KEPT.try_with(core::cell::Cell::take).unwrap_or_default();
    #[cfg(not(feature = "std"))]
    let mut workspace = Workspace::default();
    work(workspace.reserve(bytes)?);
    #[cfg(feature = "std")]
    let _ = KEPT.try_with(|kept| kept.set(workspace));
    Ok(())
}
