//! Packed and borrowed blocks under a bias and an activation, against the oracle and each other.

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::Packed;
use tiermul::oracle::Oracle;

use crate::harness::batches::Batches;
use crate::harness::block_problem::{BlockProblem, Side, small_block_sizes};
use crate::harness::calls::run;
use crate::harness::expectation::Expectation;
use crate::harness::layer::{Class, Layer};
use crate::harness::problem::Problem;
use crate::harness::sample::bits;
use crate::harness::{cpu, for_all_formats};
use crate::layers::properties::blame;

fn check(problem: &BlockProblem) -> TestCaseResult {
    let ((x, w), dense) = (problem.operands(), &problem.dense);
    let (x, w) = (x.view(), w.blocks());
    let on_the_left = matches!(problem.side, Side::Left);
    let dense = if on_the_left { Problem { m: dense.n, n: dense.m, ..dense.clone() } } else { dense.clone() };
    let layer = Layer::random([Class::F32; 3], [dense.m, dense.n], dense.seed);
    let matmul = layer.matmul(&dense);
    let expectation = if on_the_left {
        let oracle = Oracle::new(&matmul, w, x.t())?;
        Expectation::new(dense.output::<f32>(), |index, previous| oracle.expect(index, previous))
    } else {
        let oracle = Oracle::new(&matmul, x, w.t())?;
        Expectation::new(dense.output::<f32>(), |index, previous| oracle.expect(index, previous))
    };
    let borrowed = expectation.outputs(&mut |tier, y| {
        if on_the_left { run(matmul.tier(tier), w, x.t(), y) } else { run(matmul.tier(tier), x, w.t(), y) }
    });
    let packed = expectation.outputs(&mut |tier, y| {
        let w = Packed::for_tier(w, tier)?;
        if on_the_left { run(matmul, w.view(), x.t(), y) } else { run(matmul, x, w.t(), y) }
    });
    let (borrowed, packed) = (borrowed.map_err(blame("borrowed"))?, packed.map_err(blame("packed"))?);
    if !dense.f32_activations {
        for ((borrowed, packed), tier) in borrowed.iter().zip(&packed).zip(cpu::tiers()) {
            prop_assert_eq!(bits(&borrowed.buffer), bits(&packed.buffer), "on {}", tier);
        }
    }
    Ok(())
}

#[test]
fn match_the_oracle_and_the_bits_of_borrowed_ones() {
    let single = |format| BlockProblem::all(format, small_block_sizes());
    let batched = |format| {
        (BlockProblem::all(format, [1..=3usize, 1..=18, 1..=64]), Batches::up_to(4))
            .prop_map(|(problem, batches)| problem.batched(batches))
    };
    let cases = if cpu::emulated().is_some() { 16 } else { 64 };
    for_all_formats(
        cases,
        |format| prop_oneof![3 => single(format), 1 => batched(format)],
        |_, problem| check(&problem),
    );
}
