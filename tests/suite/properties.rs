//! Every tier against the oracle, over shapes, strides, scalars, values and cache sizes.

use proptest::prelude::*;
use tiermul::{Product, View};

use crate::harness::problem::{Problem, Sizes, small_sizes};
use crate::harness::sample::{Sample, bits};
use crate::harness::{cpu, for_all, for_each_pairing};

pub fn check_against_oracle<A: Sample, B: Sample, C: Sample>(cases: u32, sizes: impl Strategy<Value = Sizes>)
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for_all(cases, Problem::all::<C>(sizes), |problem| {
        let (a, b) = problem.operands::<A, B>();
        problem.check::<_, _, C>(a.view(), b.view())
    });
}

fn matches_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    check_against_oracle::<A, B, C>(1500, small_sizes());
}
for_each_pairing!(matches_the_oracle);

fn has_the_same_bits_at_any_address<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for_all(150, (Problem::all::<C>(small_sizes()), [0..64usize, 0..64, 0..64]), |(problem, margins)| {
        let mut moved = problem.clone();
        [moved.a.layout.margin, moved.b.layout.margin, moved.c.layout.margin] = margins;
        for tier in cpu::tiers() {
            let [here, there] = [&problem, &moved].map(|problem| {
                let ((a, b), mut c) = (problem.operands::<A, B>(), problem.output::<C>());
                problem.matmul().tier(tier).run(a.view(), b.view(), c.view_mut()).unwrap();
                bits(&c.elements())
            });
            prop_assert_eq!(here, there, "on {}", tier);
        }
        Ok(())
    });
}
for_each_pairing!(has_the_same_bits_at_any_address);
