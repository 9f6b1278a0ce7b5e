//! Operands that touch unmapped memory, so that a stray read faults even if its value is dropped.

use std::ptr::null_mut;

use proptest::prelude::*;
use tiermul::{Blocks, Product, View};

use crate::harness::block_problem::{BlockProblem, small_block_sizes};
use crate::harness::problem::{Problem, small_sizes};
use crate::harness::sample::{Sample, bits};
use crate::harness::weights::dequantized;
use crate::harness::{cpu, for_all, for_all_formats, for_each_pairing};

/// A whole number of pages, at any page size that Linux uses.
const GUARD_BYTES: usize = 1 << 16;

/// A copy of a buffer, between two inaccessible regions and against one of them.
struct Fenced<T> {
    mapping: *mut libc::c_void,
    mapped_bytes: usize,
    start: *mut T,
    len: usize,
}

impl<T: Sample> Fenced<T> {
    fn new(buffer: &[T], at_end: bool) -> Self {
        let bytes = size_of_val(buffer);
        // QEMU refuses to protect an empty range.
        let open_bytes = bytes.max(1).next_multiple_of(GUARD_BYTES);
        let mapped_bytes = open_bytes + 2 * GUARD_BYTES;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new, and the copy fills `bytes` of the `open_bytes` that are made writable.
        // It starts a whole number of elements from a page's edge, so it is aligned.
        unsafe {
            let mapping = libc::mmap(null_mut(), mapped_bytes, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let open = mapping.byte_add(GUARD_BYTES);
            assert_eq!(libc::mprotect(open, open_bytes, libc::PROT_READ | libc::PROT_WRITE), 0);
            let start = open.byte_add(if at_end { open_bytes - bytes } else { 0 }).cast::<T>();
            start.copy_from_nonoverlapping(buffer.as_ptr(), buffer.len());
            Self { mapping, mapped_bytes, start, len: buffer.len() }
        }
    }

    fn buffer(&mut self) -> &mut [T] {
        // SAFETY: `new` initialised this many elements, and `self` owns them.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl<T> Drop for Fenced<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows it now.
        unsafe { libc::munmap(self.mapping, self.mapped_bytes) };
    }
}

fn stays_inside_its_slices<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for_all(400, (Problem::all::<C>(small_sizes()), prop::bool::weighted(0.8)), |(mut problem, at_end)| {
        [problem.a.layout.margin, problem.b.layout.margin, problem.c.layout.margin] = [0; 3];
        let (a, b) = problem.operands::<A, B>();
        let (mut fenced_a, mut fenced_b) = (Fenced::new(&a.buffer, at_end), Fenced::new(&b.buffer, at_end));
        let (fenced_a, fenced_b) = (a.placement.view(fenced_a.buffer()), b.placement.view(fenced_b.buffer()));
        for tier in cpu::tiers() {
            let (matmul, mut c) = (problem.matmul().tier(tier), problem.output::<C>());
            let mut fenced_c = Fenced::new(&c.buffer, at_end);
            matmul.run(fenced_a, fenced_b, c.placement.view_mut(fenced_c.buffer()))?;
            matmul.run(a.view(), b.view(), c.view_mut())?;
            prop_assert!(bits(&c.buffer) == bits(fenced_c.buffer()), "on {}", tier);
        }
        Ok(())
    });
}
for_each_pairing!(stays_inside_its_slices);

#[test]
fn blocks_stay_inside_their_slices() {
    let problems = |format| (BlockProblem::all(format, small_block_sizes()), prop::bool::weighted(0.8));
    for_all_formats(80, problems, |format, (mut problem, at_end)| {
        [problem.dense.a.layout.margin, problem.dense.c.layout.margin] = [0; 2];
        let (x, w) = problem.operands();
        let (mut fenced_x, mut fenced_w) = (Fenced::new(&x.buffer, at_end), Fenced::new(w.bytes(), at_end));
        let fenced_x = x.placement.view(fenced_x.buffer());
        let fenced_w = Blocks::new(format, fenced_w.buffer(), w.blocks().shape())?;
        prop_assert!(dequantized(fenced_w) == dequantized(w.blocks()));
        for tier in cpu::tiers() {
            let mut y = problem.dense.output::<f32>();
            let mut fenced_y = Fenced::new(&y.buffer, at_end);
            problem.run(tier, fenced_x, fenced_w, y.placement.view_mut(fenced_y.buffer()))?;
            problem.run(tier, x.view(), w.blocks(), y.view_mut())?;
            prop_assert!(bits(&y.buffer) == bits(fenced_y.buffer()), "on {}", tier);
        }
        Ok(())
    });
}
