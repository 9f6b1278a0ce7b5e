//! Batch axes up to rank 8: matched, broadcast and grouped.

use proptest::prelude::*;
use tiermul::{Error, Matmul, Product, View, ViewMut};

use crate::harness::batches::{Batches, batched_problems};
use crate::harness::block_problem::BlockProblem;
use crate::harness::problem::{Problem, Sizes, sizes_up_to};
use crate::harness::sample::Sample;
use crate::harness::{cpu, for_all, for_all_formats, for_each_pairing};

pub fn check_batches<A: Sample, B: Sample, C: Sample>(cases: u32, problems: impl Strategy<Value = Problem>)
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for_all(cases, problems, |problem| {
        let (a, b) = problem.operands::<A, B>();
        problem.check::<_, _, C>(a.view(), b.view())
    });
}

fn match_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let problems = prop_oneof![
        1 => batched_problems::<C>(8, [0..=2usize, 0..=2, 0..=2]),
        3 => batched_problems::<C>(96, [1..=3usize, 1..=3, 1..=3]),
        3 => batched_problems::<C>(12, sizes_up_to([3, 8, 50])),
    ];
    check_batches::<A, B, C>(192, problems);
}
for_each_pairing!(match_the_oracle);

pub fn check_block_batches(cases: u32, entries: usize, sizes: impl Strategy<Value = Sizes>) {
    let problems = |format| (BlockProblem::all(format, &sizes), Batches::up_to(entries));
    for_all_formats(cases, problems, |_, (problem, batches)| {
        let problem = problem.batched(batches);
        let (x, w) = problem.operands();
        problem.check(x.view(), w.blocks())
    });
}

#[test]
fn blocks_match_the_oracle() {
    check_block_batches(16, 8, [1..=2usize, 1..=4, 1..=64]);
}

#[test]
fn head_h_uses_key_head_h_over_8() -> Result<(), Error> {
    let queries: Vec<_> = (1..=32u8).map(f32::from).collect();
    let keys = [1f32, 100.0, 1e4, -1.0];
    let expected: Vec<_> = (0..32).map(|head| queries[head] * keys[head / 8]).collect();
    let (queries, keys) = (View::new(&queries, &[32, 1, 1])?, View::new(&keys, &[4, 1, 1])?);
    for tier in cpu::tiers() {
        for (a, b) in [(queries, keys), (keys, queries)] {
            let mut scores = [f32::NAN; 32];
            Matmul::new().tier(tier).grouped_heads(true).run(a, b, ViewMut::new(&mut scores, &[32, 1, 1])?)?;
            assert_eq!(scores[..], expected, "on {tier}");
        }
    }
    Ok(())
}
