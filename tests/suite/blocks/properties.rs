//! Every format on every tier against the oracle.

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::Format;

use crate::harness::block_problem::{BlockProblem, matrix_block_sizes, small_block_sizes};
use crate::harness::problem::Sizes;
use crate::harness::sample::{Sample, Values};
use crate::harness::{cpu, for_all_formats};

pub fn check_against_oracle(cases: u32, sizes: impl Strategy<Value = Sizes>) {
    let problems = |format| BlockProblem::all(format, &sizes);
    for_all_formats(cases, problems, |_, problem| {
        let (x, w) = problem.operands();
        problem.check(x.view(), w.blocks())
    });
}

#[test]
fn matches_the_oracle() {
    check_against_oracle(80, small_block_sizes());
    if cpu::has_matrices() {
        check_against_oracle(40, matrix_block_sizes());
    }
}

#[test]
fn each_group_of_activations_has_its_own_scale() {
    // 127 divided by less than about 3.7e-37 overflows.
    const MAGNITUDES: [f32; 10] = [0.0, 1e-45, 1e-43, 1e-38, 3e-37, 5e-37, 1e-6, 1.0, 1e7, 1e30];
    let problems = |format: Format| (BlockProblem::all(format, [1..=5usize, 1..=9, 1..=512]), any::<u64>());
    for_all_formats(32, problems, |format, (problem, seed)| {
        let ((mut x, w), rng, mut magnitude) = (problem.operands(), &mut Rng::with_seed(seed), 0.0);
        x.placement.for_each(|index, at| {
            if index[index.len() - 1].is_multiple_of(format.block_len()) {
                magnitude = rng.choice(MAGNITUDES).unwrap();
            }
            x.buffer[at] = magnitude * f32::draw(Values::Ordinary, rng);
        });
        problem.check(x.view(), w.blocks())
    });
}
