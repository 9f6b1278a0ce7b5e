//! A global allocator that watches each thread apart, so that tests can run side by side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static LARGEST: Cell<usize> = const { Cell::new(0) };
    static EXHAUSTED: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread has asked for a block so large that only a product would, since the last call.
pub fn wanted_scratch() -> bool {
    LARGEST.take() >= 8192
}

/// Runs a product while every allocation of this thread fails, and checks that it asked for scratch.
pub fn exhausted(product: impl FnOnce()) {
    LARGEST.set(0);
    EXHAUSTED.set(true);
    product();
    EXHAUSTED.set(false);
    assert!(wanted_scratch(), "the product needed no memory");
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every block is `System`'s, and the cells neither allocate nor panic.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        if EXHAUSTED.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}
