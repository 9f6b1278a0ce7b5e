//! The memory behind one of the backend's buffers.
//!
//! ggml lays tensors out in a plain region. A packed tensor lives elsewhere, and its part of the region stays untouched,
//! so the system gives that no pages. Any use that needs the plain bytes there unpacks the tensor for good.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ops::Range;
use std::ptr::NonNull;
use std::slice::from_raw_parts_mut;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::mapping;
use crate::tensor::Tensor;
use crate::weights::Weights;

/// `TIERMUL_ALIGNMENT` in the bridge.
const ALIGNMENT: usize = 64;

pub struct Store {
    allocation: NonNull<u8>,
    layout: Layout,
    /// In order of address, with no overlaps. Several contexts may share a model, each on its own thread.
    packed: RwLock<Vec<Entry>>,
}

/// A dense tensor inside the region, which is not empty.
struct Entry {
    tensor: Tensor,
    weights: Weights,
}

impl Entry {
    /// # Safety
    /// The store is locked for writing, so that nothing else reaches this tensor's part of the region.
    unsafe fn restore_row<'a>(&self, row: usize, place: usize) -> &'a [u8] {
        let len = self.tensor.nb[1];
        assert!(place < self.tensor.bytes / len);
        // SAFETY: it is a row of the tensor, in the region, which was zeroed; the caller has it alone.
        let bytes = unsafe { from_raw_parts_mut(self.tensor.data.add(place * len), len) };
        self.weights.copy_row(row, bytes);
        bytes
    }
}

/// The entries that hold any of those addresses.
fn touched(entries: &[Entry], addresses: &Range<usize>) -> Range<usize> {
    let first = entries.partition_point(|entry| entry.tensor.addresses().end <= addresses.start);
    let count = entries[first..].iter().take_while(|entry| entry.tensor.data.addr() < addresses.end).count();
    first..first + if addresses.is_empty() { 0 } else { count }
}

impl Store {
    pub fn new(bytes: usize) -> Option<Self> {
        // Aligned by hand, since the allocator zeroes a more aligned block by writing to every page.
        let layout = Layout::array::<u8>(bytes.checked_add(ALIGNMENT)?).ok()?;
        // SAFETY: the size is not zero.
        Some(Self { allocation: NonNull::new(unsafe { alloc_zeroed(layout) })?, layout, packed: RwLock::default() })
    }

    pub fn base(&self) -> *mut u8 {
        self.allocation.as_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT))
    }

    fn shared(&self) -> RwLockReadGuard<'_, Vec<Entry>> {
        self.packed.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn alone(&self) -> RwLockWriteGuard<'_, Vec<Entry>> {
        self.packed.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the region hold the plain bytes at those addresses.
    pub fn unpack(&self, addresses: Range<usize>) {
        if touched(&self.shared(), &addresses).is_empty() {
            return;
        }
        let mut entries = self.alone();
        let range = touched(&entries, &addresses);
        for entry in entries.drain(range) {
            for row in 0..entry.tensor.bytes / entry.tensor.nb[1] {
                // SAFETY: the lock is held.
                unsafe { entry.restore_row(row, row) };
            }
        }
    }

    /// Lends `work` the packed form of exactly this tensor, or else `None`, with its plain bytes in the region.
    pub fn with_weights<T>(&self, tensor: &Tensor, work: impl FnOnce(Option<&Weights>) -> T) -> T {
        let entries = self.shared();
        if let [entry] = &entries[touched(&entries, &tensor.addresses())]
            && entry.tensor == *tensor
        {
            return work(Some(&entry.weights));
        }
        drop(entries);
        self.unpack(tensor.addresses());
        work(None)
    }

    /// Sets a whole tensor by packing `source`. `None` means that it can't be packed, and is still to be written.
    ///
    /// # Safety
    /// The tensor lies in the region.
    pub unsafe fn pack(&self, tensor: &Tensor, source: &[u8]) -> Option<()> {
        let kind = tensor.usable_kind()?;
        let from = Tensor { data: source.as_ptr().cast_mut(), ..*tensor };
        if tensor.is_empty() || source.len() != tensor.bytes || tensor.dense_at(kind, tensor.data)? != *tensor {
            return None;
        }
        // SAFETY: it is dense, so its bytes are exactly `source`.
        let weights = Weights::new(unsafe { from.borrow(from.usable_kind()?) }.ok()?).ok()?;
        let mut entries = self.alone();
        let range = touched(&entries, &tensor.addresses());
        match &mut entries[range.clone()] {
            [entry] if entry.tensor == *tensor => entry.weights = weights,
            [] => {
                entries.try_reserve(1).ok()?;
                entries.insert(range.start, Entry { tensor: *tensor, weights });
            }
            _ => return None,
        }
        mapping::release(source);
        Some(())
    }

    /// # Safety
    /// As many bytes from `to` lie in the region, and no product is using them.
    pub unsafe fn write(&self, to: *mut u8, source: &[u8]) {
        self.unpack(to.addr()..to.addr() + source.len());
        // SAFETY: by the caller's promise.
        unsafe { to.copy_from(source.as_ptr(), source.len()) };
    }

    /// Copies out the bytes that were set, and unpacks nothing.
    ///
    /// # Safety
    /// `len` bytes from `from` lie in the region, and no product is writing them. As many from `to` are writable.
    pub unsafe fn read(&self, from: *const u8, to: *mut u8, len: usize) {
        let (entries, end, mut done) = (self.alone(), from.addr() + len, 0);
        // SAFETY: `done` only counts up to `len`, each piece ends by then, and the lock is held.
        unsafe {
            for entry in &entries[touched(&entries, &(from.addr()..end))] {
                let (held, row_len) = (entry.tensor.addresses(), entry.tensor.nb[1]);
                let plain = held.start.saturating_sub(from.addr() + done);
                to.add(done).copy_from(from.add(done), plain);
                done += plain;
                while from.addr() + done < held.end.min(end) {
                    let offset = from.addr() + done - held.start;
                    // The first row's place is spare, so a read needs no memory and can't fail.
                    let rest = &entry.restore_row(offset / row_len, 0)[offset % row_len..];
                    let piece = rest.len().min(len - done);
                    to.add(done).copy_from(rest.as_ptr(), piece);
                    done += piece;
                }
            }
            to.add(done).copy_from(from.add(done), len - done);
        }
    }

    /// # Safety
    /// No product is using the store.
    pub unsafe fn fill(&self, byte: u8) {
        self.alone().clear();
        // SAFETY: the base is less than `ALIGNMENT` into the allocation, and the caller has it alone.
        unsafe { self.base().write_bytes(byte, self.layout.size() - ALIGNMENT) };
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.allocation.as_ptr(), self.layout) };
    }
}
