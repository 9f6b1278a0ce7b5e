//! With quantized activations, an output's bits depend on its own token and row of weights alone.

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::{Format, Matmul};

use crate::harness::block_problem::{BlockProblem, Side, small_block_sizes};
use crate::harness::hashes::{assert_stored, has_fma};
use crate::harness::layout::Layout;
use crate::harness::sample::{Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights};
use crate::harness::{cpu, for_all_formats};

const SIZES: [usize; 3] = [13, 37, 768];

/// The bits of the first `m` rows of one fixed product, whose rows repeat.
fn first_rows(format: Format) -> impl Fn(Matmul, Side, usize) -> Vec<u64> {
    let ([m, n, k], rng) = (SIZES, &mut Rng::with_seed(format.ggml_type().into()));
    let w = Weights::random(format, &[n, k], Filling::RANDOM, 0, rng);
    let [x, y] = [k, n].map(|len| Tensor::<f32>::random(&[m, len], Layout::ROW_MAJOR, Values::Ordinary, rng));
    move |matmul, side, m| {
        let [x, mut y] = [(&x, k), (&y, n)].map(|(all, len)| {
            Tensor::from_fn(&[m, len], Layout::ROW_MAJOR, |at| all.buffer[at[0] % SIZES[0] * len + at[1]])
        });
        side.run(matmul.alpha(0.3).beta(0.7), x.view(), w.blocks(), y.view_mut()).unwrap();
        bits(&y.buffer)
    }
}

#[test]
fn at_every_m_and_on_either_side() {
    for (format, tier) in cpu::formats_and_tiers() {
        let (rows, matmul) = (first_rows(format), Matmul::new().tier(tier));
        let all = rows(matmul, Side::Right, SIZES[0]);
        for side in Side::BOTH {
            for m in 1..=5 {
                assert_eq!(rows(matmul, side, m), all[..m * SIZES[1]], "{format} on {tier}, {side:?}, m = {m}");
            }
        }
    }
}

#[test]
fn at_any_layout_address_and_cache_size() {
    let problems = |format| BlockProblem::all(format, small_block_sizes());
    for_all_formats(24, problems, |_, mut problem| {
        problem.dense.f32_activations = false;
        let ((x, w), before) = (problem.operands(), problem.dense.output::<f32>());
        let plain_x = x.row_major();
        let plain_w = Weights::new(w.blocks().format(), w.blocks().shape(), w.bytes(), 0);
        for tier in cpu::tiers() {
            let (mut y, mut plain_y) = (before.clone(), before.row_major());
            problem.run(tier, x.view(), w.blocks(), y.view_mut())?;
            let matmul = problem.dense.matmul().tier(tier).cache_sizes(32 << 10, 1 << 20);
            Side::Right.run(matmul, plain_x.view(), plain_w.blocks(), plain_y.view_mut())?;
            prop_assert_eq!(bits(&y.elements()), bits(&plain_y.buffer), "on {}", tier);
        }
        Ok(())
    });
}

#[test]
fn on_every_tier_with_fma() {
    for tier in cpu::tiers().into_iter().filter(has_fma) {
        // Three times the rows fill two strips of matrix instructions.
        let m = SIZES[0] * if cpu::has_matrices() { 3 } else { 1 };
        for format in Format::all() {
            let all = first_rows(format)(Matmul::new().tier(tier), Side::Right, m);
            assert_stored(tier, all.chunks(SIZES[0] * SIZES[1]).map(|bits| (format.to_string(), bits.to_vec())));
        }
    }
}
