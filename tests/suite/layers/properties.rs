//! Every mix of a layer's options on every tier against the oracle, with plain and with packed operands.

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::oracle::Oracle;
use tiermul::{Matmul, PackedView, Product, View};

use crate::harness::batches::batched_problems;
use crate::harness::calls::{Pack, run};
use crate::harness::expectation::Expectation;
use crate::harness::layer::{Class, Layer};
use crate::harness::problem::{Problem, matrix_sizes, sizes_up_to, small_sizes};
use crate::harness::sample::Sample;
use crate::harness::{cpu, for_all, for_each_pairing};

fn problems() -> BoxedStrategy<Problem> {
    let single = |sizes: BoxedStrategy<_>| Problem::all::<f32>(sizes);
    let batched = |entries, limits| batched_problems::<f32>(entries, sizes_up_to(limits));
    prop_oneof![
        4 => single(small_sizes().boxed()),
        // Rank-0 results and size-1 axes, where a value could be mistaken for one of another axis.
        1 => single(sizes_up_to([1, 1, 5]).boxed()),
        2 => batched(12, [1, 3, 3]),
        2 => batched(6, [3, 8, 40]),
    ]
    .boxed()
}

/// Not generic, so that the search is compiled once.
#[inline(never)]
fn for_all_layers(classes: [Class; 3], check: &dyn Fn(&Problem, Matmul) -> TestCaseResult) {
    // Each case runs three products, and each of their outputs goes through the oracle's activation.
    let cases = if cpu::emulated().is_some() { 128 } else { 600 };
    let check = |problem: Problem| {
        let problem = problem.for_output(classes[2]);
        let problem = if problem.seed >> 4 & 3 == 0 { problem.halved() } else { problem };
        let layer = Layer::random(classes, [problem.m, problem.n], problem.seed);
        let layer = if problem.batches.c.is_empty() { layer } else { layer.by_entry(classes, &problem) };
        check(&problem, layer.matmul(&problem)).map_err(|error| TestCaseError::fail(format!("{error}\n{layer:?}")))
    };
    for_all(cases, problems(), check);
    if cpu::has_matrices() && classes[..2].iter().all(|class| class.is_byte()) {
        for_all(160, Problem::all::<f32>(matrix_sizes()), check);
    }
    // The loops over pieces of the depth are the same on every tier, and too long for an emulator.
    if cpu::emulated().is_none() {
        for_all(6, Problem::all::<f32>([1..=3usize, 1..=3, 32_769..=140_000]), check);
    }
}

pub fn blame(operands: &'static str) -> impl Fn(TestCaseError) -> TestCaseError {
    move |error| TestCaseError::fail(format!("{operands}: {error}"))
}

fn match_the_oracle<A: Pack, B: Pack, C: Sample>()
where
    for<'a, 'b> View<'a, A>: Product<View<'b, B>, C> + Product<PackedView<'b, B>, C>,
    for<'a, 'b> PackedView<'a, A>: Product<View<'b, B>, C>,
{
    for_all_layers([Class::of::<A>(), Class::of::<B>(), Class::of::<C>()], &|problem, matmul| {
        let (a, b) = problem.operands::<A, B>();
        let (a, b) = (a.view(), b.view());
        let oracle = Oracle::<View<A>, View<B>, C>::new(&matmul, a, b)?;
        let expectation = Expectation::new(problem.output(), |index, previous| oracle.expect(index, previous));
        expectation.check(|tier, c| run(matmul.tier(tier), a, b, c)).map_err(blame("plain"))?;
        expectation.check(|tier, c| run(matmul, a, B::pack(b.t(), tier)?.t(), c)).map_err(blame("b packed"))?;
        expectation.check(|tier, c| run(matmul, A::pack(a, tier)?.view(), b, c)).map_err(blame("a packed"))
    });
}
for_each_pairing! { match_the_oracle:
    f32_f32: f32, f32 => f32;
    f64_f64: f64, f64 => f64;
    f16_bf16: tiermul::f16, tiermul::bf16 => tiermul::f16;
    bf16_f16: tiermul::bf16, tiermul::f16 => tiermul::bf16;
    f32_u8: f32, u8 => f32;
    i8_f32: i8, f32 => f32;
    u8_i8: u8, i8 => i32;
    i8_u8: i8, u8 => i32;
    u8_u8: u8, u8 => i32;
    i8_i8: i8, i8 => i32;
    i8_u8_i64: i8, u8 => i64;
    u8_i8_f32: u8, i8 => f32;
    u8_i8_u8: u8, i8 => u8;
    i8_i8_i8: i8, i8 => i8;
}
