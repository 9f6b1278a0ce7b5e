//! Scratch memory: reserved fallibly and, with `std`, kept for the thread's next call.

use alloc::vec::Vec;
use core::fmt;

use crate::error::Error;
use crate::operand::IndexedRow;
use crate::support::{CACHE_LINE, CacheLine, reserve};

/// Scratch memory that a caller owns, for [`Plan::run_in`](crate::Plan::run_in). It grows as needed, to under 8 MiB.
///
/// With `std` each thread already keeps one. Without, a call that is given none allocates its own.
#[derive(Default)]
pub struct Workspace {
    pub(crate) buffer: Buffer,
    rows: Vec<IndexedRow>,
}

#[derive(Default)]
pub struct Buffer(Vec<CacheLine>);

impl Buffer {
    /// At least `bytes` of memory on a cache line's boundary, with no particular contents.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Result<*mut u8, Error> {
        reserve(&mut self.0, bytes.div_ceil(CACHE_LINE)).map_err(Error::memory)?;
        Ok(self.0.as_mut_ptr().cast())
    }
}

#[cfg(feature = "std")]
std::thread_local! {
    static KEPT: core::cell::RefCell<Workspace> = const { core::cell::RefCell::new(Workspace::new()) };
    static MAY_KEEP: core::cell::Cell<bool> = const { core::cell::Cell::new(false) };
}

/// A thread's first use of `KEPT` allocates a record of its destructor.
#[cfg(feature = "std")]
#[inline]
fn may_keep() -> bool {
    if !MAY_KEEP.get() {
        MAY_KEEP.set(crate::support::has_room(4096));
    }
    MAY_KEEP.get()
}

impl Workspace {
    /// An empty one, which allocates nothing.
    pub const fn new() -> Self {
        Self { buffer: Buffer(Vec::new()), rows: Vec::new() }
    }

    /// A list with room for `count` indexed rows, and the buffer.
    pub(crate) fn with_rows(&mut self, count: usize) -> Result<(&mut Vec<IndexedRow>, &mut Buffer), Error> {
        reserve(&mut self.rows, count).map_err(Error::memory)?;
        Ok((&mut self.rows, &mut self.buffer))
    }

    /// Lends `work` the thread's own.
    pub(crate) fn borrowed<T>(work: impl Fn(&mut Self) -> T) -> T {
        #[cfg(feature = "std")]
        if may_keep()
            && let Ok(Ok(result)) = KEPT.try_with(|kept| kept.try_borrow_mut().map(|mut kept| work(&mut kept)))
        {
            return result;
        }
        // A call from a thread's destructors or from within another gets a new one.
        work(&mut Self::new())
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Workspace {{ bytes: {} }}", self.buffer.0.capacity() * CACHE_LINE)
    }
}
