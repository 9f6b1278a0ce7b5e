//! Products on memory that touches unmapped pages. The outputs' gaps hold canaries.

use std::os::fd::AsRawFd;

use proptest::prelude::*;
use tiermul::{Blocks, Product, View, bf16};

use crate::harness::block_problem::{BlockProblem, small_block_sizes};
use crate::harness::fence::{Edge, fenced};
use crate::harness::problem::{Problem, matrix_sizes, small_sizes};
use crate::harness::sample::{Sample, bits};
use crate::harness::weights::dequantized;
use crate::harness::{allocator, cpu, every_path, for_all, for_all_formats, for_each_pairing};

fn edges() -> impl Strategy<Value = Edge> {
    prop_oneof![4 => Just(Edge::End), 1 => Just(Edge::Start)]
}

fn fenced_copy<T: Copy>(buffer: &[T], edge: Edge) -> Vec<T> {
    fenced(edge, || buffer.to_vec())
}

/// Packed weights and scratch are fenced here too.
#[test]
fn every_path_stays_inside_all_of_its_memory() {
    for (tier, edge) in cpu::tiers().into_iter().flat_map(|tier| [(tier, Edge::Start), (tier, Edge::End)]) {
        allocator::on_new_thread(|| fenced(edge, || every_path::run(tier))).unwrap();
    }
}

/// The kernel reports a page that it can't read, where a load would fault.
#[test]
fn the_byte_beyond_an_edge_is_unreadable() {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: the call only reads, and checks the address.
    let readable = |at: *const u8| unsafe { libc::write(writer.as_raw_fd(), at.cast(), 1) == 1 };
    let [start, end] = [Edge::Start, Edge::End].map(|edge| fenced_copy(&[0_u8; 5], edge));
    let places = [start.as_ptr().wrapping_sub(1), start.as_ptr(), end.as_ptr().wrapping_add(4), end.as_ptr_range().end];
    assert_eq!(places.map(readable), [false, true, true, false]);
}

fn stays_inside_its_slices<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    compare_with_fenced::<A, B, C>(400, Problem::all::<C>(small_sizes()).boxed());
}
for_each_pairing!(stays_inside_its_slices);

#[test]
fn matrix_instructions_stay_inside_their_slices() {
    if cpu::has_matrices() {
        compare_with_fenced::<u8, i8, i32>(240, Problem::all::<i32>(matrix_sizes()).boxed());
    }
    if cpu::tiers().into_iter().any(cpu::multiplies_bf16) {
        let problems =
            Problem::all::<f32>(matrix_sizes()).prop_map(|problem| Problem { bf16_activations: true, ..problem });
        compare_with_fenced::<bf16, f32, f32>(240, problems.boxed());
    }
}

fn compare_with_fenced<A: Sample, B: Sample, C: Sample>(cases: u32, problems: BoxedStrategy<Problem>)
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for_all(cases, (problems, edges()), |(mut problem, edge)| {
        [problem.a.layout.margin, problem.b.layout.margin, problem.c.layout.margin] = [0; 3];
        let (a, b) = problem.operands::<A, B>();
        let (fenced_a, fenced_b) = (fenced_copy(&a.buffer, edge), fenced_copy(&b.buffer, edge));
        let (fenced_a, fenced_b) = (a.placement.view(&fenced_a), b.placement.view(&fenced_b));
        for tier in cpu::tiers() {
            let (matmul, mut c) = (problem.matmul().tier(tier), problem.output::<C>());
            let mut fenced_c = fenced_copy(&c.buffer, edge);
            matmul.run(fenced_a, fenced_b, c.placement.view_mut(&mut fenced_c))?;
            matmul.run(a.view(), b.view(), c.view_mut())?;
            prop_assert!(bits(&c.buffer) == bits(&fenced_c), "on {}", tier);
        }
        Ok(())
    });
}

#[test]
fn blocks_stay_inside_their_slices() {
    let problems = |format| (BlockProblem::all(format, small_block_sizes()), edges());
    for_all_formats(40, problems, |format, (mut problem, edge)| {
        [problem.dense.a.layout.margin, problem.dense.c.layout.margin] = [0; 2];
        let (x, w) = problem.operands();
        let (fenced_x, fenced_w) = (fenced_copy(&x.buffer, edge), fenced_copy(w.bytes(), edge));
        let fenced_x = x.placement.view(&fenced_x);
        let fenced_w = Blocks::new(format, &fenced_w, w.blocks().shape())?;
        prop_assert!(dequantized(fenced_w) == dequantized(w.blocks()));
        for tier in cpu::tiers() {
            let mut y = problem.dense.output::<f32>();
            let mut fenced_y = fenced_copy(&y.buffer, edge);
            problem.run(tier, fenced_x, fenced_w, y.placement.view_mut(&mut fenced_y))?;
            problem.run(tier, x.view(), w.blocks(), y.view_mut())?;
            prop_assert!(bits(&y.buffer) == bits(&fenced_y), "on {}", tier);
        }
        Ok(())
    });
}
