//! A spike among the activations costs the rest of its group little.

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::{Format, Matmul, Packed};

use crate::harness::block_problem::{BlockProblem, Side, small_block_sizes};
use crate::harness::calls::product;
use crate::harness::hashes::{assert_stored, has_fma};
use crate::harness::layout::Layout;
use crate::harness::sample::{Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights, dequantized};
use crate::harness::{cpu, for_all_formats};

#[test]
fn the_rest_of_the_group_is_kept() {
    // Q8_0 weights that are all 1, but for the first.
    let mut block = [1; 34];
    block[..3].copy_from_slice(&[0x00, 0x3c, 0]);
    let w = Weights::new(Format::Q8_0, &[1, 32], &block, 0);
    for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 5)]) {
        // Zeros don't pass for the typical value.
        for (spike, ones) in [(255.0, 31), (-1e4, 31), (1e30, 31), (255.0, 2), (255.0, 1)] {
            let value = |at: &[usize]| if at[1] == 0 { spike } else { f32::from(at[1] <= ones) };
            let x = Tensor::from_fn(&[m, 32], Layout::ROW_MAJOR, value);
            for keep in [false, true] {
                let y = Side::Right.product(Matmul::new().tier(tier).f32_activations(keep), x.view(), w.blocks());
                assert_eq!(y, vec![ones as f32; m], "on {tier}, beside {spike}");
            }
        }
    }
}

#[test]
fn spikes_may_outnumber_the_other_values_of_a_sparse_group() {
    let mut block = [0; 34];
    block[..5].copy_from_slice(&[0x00, 0x3c, 0, 0, 1]);
    let w = Weights::new(Format::Q8_0, &[1, 32], &block, 0);
    for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 5)]) {
        let x = Tensor::from_fn(&[m, 32], Layout::ROW_MAJOR, |at| *[1e3, 1e3, 1.0].get(at[1]).unwrap_or(&0.0));
        assert_eq!(Side::Right.product(Matmul::new().tier(tier), x.view(), w.blocks()), vec![1.0; m], "on {tier}");
    }
}

/// Makes about one value in `period` a spike of 100 to 10^6 times the others.
fn add_spikes(x: &mut Tensor<f32>, period: usize, rng: &mut Rng) {
    for run in x.buffer.chunks_mut(period) {
        let spike = (100 << rng.u32(..14)) as f32 * (1.0 + rng.f32());
        run[rng.usize(..run.len())] = if rng.bool() { spike } else { -spike };
    }
}

/// The error is held to what rounding the others alone would give, with room for `f32`'s rounding of the spikes.
#[test]
fn one_in_every_32_costs_nothing() {
    let [n, k] = [9, 512];
    for (format, tier) in cpu::formats_and_tiers() {
        let rng = &mut Rng::with_seed(5);
        let w = Weights::random(format, &[n, k], Filling::RANDOM, 0, rng);
        let floats = dequantized(w.blocks());
        for m in [1, 5] {
            let mut x = Tensor::<f32>::random(&[m, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
            x.buffer.iter_mut().step_by(32).for_each(|x| *x = 300.0 + 3000.0 * rng.f32());
            let y = Side::Right.product(Matmul::new().tier(tier), x.view(), w.blocks());
            for (at, &found) in y.iter().enumerate() {
                let pairs = floats[at % n * k..][..k].iter().zip(&x.buffer[at / n * k..]);
                let exact: f64 = pairs.clone().map(|(&w, &x)| f64::from(w) * f64::from(x)).sum();
                let variance: f64 = pairs.map(|(&w, _)| (f64::from(w) / 127.0).powi(2) / 12.0).sum();
                assert!(
                    (f64::from(found) - exact).powi(2) < 25.0 * variance,
                    "{format} on {tier}: {found} for {exact}"
                );
            }
        }
    }
}

#[test]
fn match_the_oracle() {
    let problems = |format| (BlockProblem::all(format, small_block_sizes()), 3..300usize, any::<u64>());
    for_all_formats(24, problems, |_, (mut problem, period, seed)| {
        problem.dense.f32_activations = false;
        let (mut x, w) = problem.operands();
        add_spikes(&mut x, period, &mut Rng::with_seed(seed));
        problem.check(x.view(), w.blocks())
    });
}

#[test]
fn have_the_same_bits_at_every_m_packed_or_not_and_on_every_tier_with_fma() {
    let [m, n, k] = [6, 19, 768];
    for tier in cpu::tiers() {
        let mut all = Vec::new();
        for format in Format::all() {
            let (rng, matmul) = (&mut Rng::with_seed(6), Matmul::new().tier(tier));
            let w = Weights::random(format, &[n, k], Filling::RANDOM, 0, rng);
            let mut x = Tensor::<f32>::random(&[m, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
            add_spikes(&mut x, 50, rng);
            // A token without any, among those that have some.
            x.buffer[k..2 * k].iter_mut().for_each(|x| *x = x.clamp(-1.0, 1.0));
            let (whole, packed) =
                (Side::Right.product(matmul, x.view(), w.blocks()), Packed::for_tier(w.blocks(), tier).unwrap());
            for (rows, matmul) in [(0..1, matmul), (1..2, matmul), (1..4, matmul.cache_sizes(0, 0))] {
                let (x, expected) =
                    (x.view().slice(0, rows.clone()).unwrap(), bits(&whole[rows.start * n..rows.end * n]));
                assert_eq!(bits(&Side::Left.product(matmul, x, w.blocks())), expected, "{format} on {tier}");
                assert_eq!(
                    bits::<f32>(&product(matmul, x, packed.t(), &[rows.len(), n])),
                    expected,
                    "{format} on {tier}"
                );
            }
            all.extend(bits(&whole));
        }
        if has_fma(&tier) {
            let (first, rest) = all.split_at(13 * m * n);
            assert_stored(tier, [("outliers".into(), first.to_vec()), ("more outliers".into(), rest.to_vec())]);
        }
    }
}
