//! The functions of `c/bridge.h`, which has their contracts. No panic leaves them.

use std::alloc::{Layout, alloc};
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{from_ref, null_mut};
use std::slice::from_raw_parts;

use tiermul::{Executor, Matmul, Tier};

use crate::gate;
use crate::node::Node;
use crate::store::Store;
use crate::tensor::Tensor;

/// Mirrors `enum tiermul_status`.
#[repr(C)]
enum Status {
    Done,
    NoMemory,
    Failed,
}

/// Mirrors `struct tiermul_message`.
#[repr(C)]
struct Message([u8; 256]);

impl Message {
    /// Cuts a long text short.
    fn set(&mut self, text: impl std::fmt::Display) {
        self.0.fill(0);
        let [room @ .., _] = &mut self.0;
        let _ = write!(&mut room[..], "{text}");
    }
}

type Task = unsafe extern "C" fn(*const c_void);

/// Mirrors `struct tiermul_threads`.
#[repr(C)]
struct Threads {
    count: c_int,
    share: Option<unsafe extern "C" fn(*const Threads, Task, *const c_void)>,
    context: *mut c_void,
}

// SAFETY: only C follows the pointer, and only on the thread that runs the product.
unsafe impl Sync for Threads {}

impl Executor for Threads {
    /// Wakes all of ggml's threads, however few are wanted: OpenMP ends those that a smaller team leaves out.
    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        unsafe extern "C" fn task(work: *const c_void) {
            // SAFETY: it is the reference below, which outlives `share`.
            guarded((), unsafe { *work.cast::<&(dyn Fn() + Sync)>() });
        }
        if let Some(share) = self.share {
            // SAFETY: C gets its own structure back, and returns only when every call of the task has.
            unsafe { share(self, task, from_ref(&work).cast()) };
        }
    }
}

fn guarded<T>(after_panic: T, work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(after_panic)
}

#[unsafe(no_mangle)]
extern "C" fn tiermul_tier(message: &mut Message) -> bool {
    guarded(false, || Tier::selected().map(|tier| message.set(tier)).map_err(|error| message.set(error)).is_ok())
}

#[unsafe(no_mangle)]
extern "C" fn tiermul_takes(node: &Node, packable: bool, in_graph: bool) -> bool {
    guarded(false, || gate::takes(node, packable, in_graph))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tiermul_run(node: &Node, threads: &Threads, message: &mut Message) -> Status {
    let matmul = Matmul::new().threads(threads.count.max(1) as usize);
    let matmul = if threads.share.is_some() { matmul.executor(threads) } else { matmul };
    // SAFETY: ggml computes only graphs that are allocated, and gives a product an output of its own.
    match guarded(None, || Some(unsafe { node.run(matmul) })) {
        Some(Ok(())) => Status::Done,
        Some(Err(failure)) => {
            message.set(&failure);
            if failure.is_memory() { Status::NoMemory } else { Status::Failed }
        }
        None => {
            message.set("tiermul panicked");
            Status::Failed
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn tiermul_store_new(bytes: usize) -> *mut Store {
    let Some(store) = Store::new(bytes) else { return null_mut() };
    // SAFETY: a store has a size, and is written only to a place that was granted. `Box::new` would abort instead.
    unsafe {
        let place = alloc(Layout::new::<Store>()).cast::<Store>();
        if !place.is_null() {
            place.write(store);
        }
        place
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tiermul_store_free(store: *mut Store) {
    // SAFETY: it was allocated above as a box would be, and ggml frees a buffer once.
    drop(unsafe { Box::from_raw(store) });
}

#[unsafe(no_mangle)]
extern "C" fn tiermul_store_base(store: &Store) -> *mut u8 {
    store.base()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tiermul_store_pack(store: &Store, tensor: &Tensor, from: *const u8) -> bool {
    // SAFETY: the tensor is in this store, and `from` has all of its bytes.
    guarded(false, || unsafe { store.pack(tensor, from_raw_parts(from, tensor.bytes)) }.is_some())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tiermul_store_write(store: &Store, to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: ggml has checked that the range lies in a tensor of this store, and `from` has as many bytes.
    guarded((), || unsafe { store.write(to, from_raw_parts(from, bytes)) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tiermul_store_read(store: &Store, to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: ggml has checked that the range lies in a tensor of this store, and `to` has room for it.
    guarded((), || unsafe { store.read(from, to, bytes) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tiermul_store_fill(store: &Store, byte: u8) {
    // SAFETY: a buffer is not cleared while a graph uses it.
    guarded((), || unsafe { store.fill(byte) });
}
