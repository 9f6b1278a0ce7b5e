//! Products of operands that chains of view operations have made.

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::{Format, Product, View};

use crate::harness::block_problem::BlockProblem;
use crate::harness::chain::{Model, Operation, chains};
use crate::harness::layout::Layout;
use crate::harness::problem::Problem;
use crate::harness::sample::{Sample, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Weights, dequantized};
use crate::harness::{for_all, for_all_formats, for_each_pairing};

/// The view after each operation that it accepts, with at least one axis.
fn rearranged<'a, T: Sample>(tensor: &'a Tensor<T>, seeds: &[u64]) -> View<'a, T> {
    let step = |view: View<'a, T>, &seed| Operation::draw(view.shape(), seed).on_view(view).unwrap_or(view);
    let view = seeds.iter().fold(tensor.view(), step);
    if view.shape().is_empty() { view.insert_axis(0).unwrap() } else { view }
}

/// For a right operand of this shape: the shapes of a left one with that many rows, and of the result.
fn left_and_result(right: &[usize], rows: usize) -> [Vec<usize>; 2] {
    match right {
        [batch @ .., depth, columns] => [vec![rows, *depth], [batch, &[rows, *columns]].concat()],
        _ => [vec![rows, right[0]], vec![rows]],
    }
}

/// The same for a left operand.
fn right_and_result(left: &[usize], columns: usize) -> [Vec<usize>; 2] {
    let (depth, rest) = left.split_last().unwrap();
    [vec![*depth, columns], [rest, &[columns]].concat()]
}

fn match_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let problems = Problem::all::<C>([1..=1usize, 1..=1, 1..=1]);
    for_all(96, (problems, chains(), 1..6usize, any::<bool>()), |(problem, (shape, seeds), size, on_left)| {
        let Problem { a, b, seed, .. } = problem;
        if on_left {
            let a = a.tensor::<A>(&shape, seed);
            let a = rearranged(&a, &seeds);
            let [right, result] = right_and_result(a.shape(), size);
            problem.check_into::<_, _, C>(a, b.tensor::<B>(&right, !seed).view(), &result)
        } else {
            let b = b.tensor::<B>(&shape, seed);
            let b = rearranged(&b, &seeds);
            let [left, result] = left_and_result(b.shape(), size);
            problem.check_into::<_, _, C>(a.tensor::<A>(&left, !seed).view(), b, &result)
        }
    });
}
for_each_pairing!(match_the_oracle);

#[test]
fn sliced_blocks_match_the_model_and_the_oracle() {
    let problems = |format: Format| {
        let seeds = prop::collection::vec(any::<u64>().no_shrink(), 1..6);
        (BlockProblem::all(format, [1..=3usize, 1..=5, 1..=300]), prop::collection::vec(1..=2usize, 0..3), seeds)
    };
    for_all_formats(16, problems, |format, (BlockProblem { dense, filling, .. }, batch, seeds)| {
        let (rank, block) = (batch.len() + 2, format.block_len());
        let shape = [&batch[..], &[dense.n.unwrap_or(1), dense.k]].concat();
        let weights = Weights::random(format, &shape, filling, 3, &mut Rng::with_seed(dense.seed));
        let (mut w, mut model) = (weights.blocks(), Model::of(&Layout::ROW_MAJOR.place(&shape)));
        let mut transposed = false;
        for mut rng in seeds.into_iter().map(Rng::with_seed) {
            let axis = rng.usize(..=rank);
            let Some(&size) = model.shape.get(axis) else {
                (w, model, transposed) = (w.t(), model.after(&Operation::Transpose).unwrap(), !transposed);
                continue;
            };
            let unit = if axis + 1 + usize::from(transposed) == rank { block } else { 1 };
            let start = rng.usize(..size / unit) * unit;
            let end = rng.usize(start / unit + 1..=size / unit) * unit;
            prop_assert!(w.slice(axis, start..size + unit).is_err());
            prop_assert_eq!(w.slice(axis, start + 1..end).is_ok(), unit == 1);
            prop_assert_eq!(w.slice(axis, start..end - 1).is_ok(), unit == 1);
            (w, model) = (w.slice(axis, start..end)?, model.after(&Operation::Slice(axis, start..end)).unwrap());
        }
        let all = dequantized(weights.blocks());
        let kept: Vec<_> = model.positions.iter().map(|&at| all[at]).collect();
        prop_assert!(w.shape() == model.shape && bits(&dequantized(w)) == bits(&kept));

        let partner = if transposed { left_and_result } else { right_and_result };
        let [x, result] = partner(w.shape(), dense.m.unwrap_or(1));
        let x = dense.a.tensor::<f32>(&x, dense.seed);
        if transposed {
            dense.check_into::<_, _, f32>(x.view(), w, &result)
        } else {
            dense.check_into::<_, _, f32>(w, x.view(), &result)
        }
    });
}
