//! Inputs that have broken other libraries' block formats, with answers that don't come from the oracle.

use fastrand::Rng;
use tiermul::{Format, Matmul, f16};

use crate::harness::block_problem::Side;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::tensor::Tensor;
use crate::harness::weights::{EXTREME_BYTES, Filling, Weights, dequantized};

/// Values of m for matvec and for the tiles.
const TOKENS: [usize; 2] = [1, 5];

/// Rows of one block each, at an odd address, from the block's f16 fields and a byte for all its codes.
fn uniform(format: Format, scales: &[f32], codes: u8) -> Weights {
    let mut block: Vec<_> = scales.iter().flat_map(|&scale| f16::from_f32_const(scale).to_le_bytes()).collect();
    block.resize(format.block_bytes(), codes);
    let weights = Weights::new(format, &[17, 32], &block.repeat(17), 1);
    assert_eq!(weights.bytes().as_ptr().addr() % 2, 1);
    weights
}

fn q8_0_ones() -> Weights {
    uniform(Format::Q8_0, &[1.0], 1)
}

/// Asserts that `matmul` turns outputs of 5 into `expected`, give or take a `tolerance` relative to it.
#[track_caller]
fn assert_outputs(matmul: Matmul, w: &Weights, activation: f32, expected: f32, tolerance: f32) {
    for tier in cpu::tiers() {
        for (m, side) in TOKENS.into_iter().flat_map(|m| Side::BOTH.map(|side| (m, side))) {
            let x = Tensor::filled(&[m, 32], Layout::ROW_MAJOR, activation);
            let mut y = Tensor::filled(&[m, w.blocks().shape()[0]], Layout::ROW_MAJOR, 5.0);
            side.run(matmul.tier(tier), x.view(), w.blocks(), y.view_mut()).unwrap();
            for found in y.buffer {
                assert!((found - expected).abs() <= expected * tolerance, "{tier} gave {found:e} at m = {m}");
            }
        }
    }
}

#[test]
fn minus_128_is_never_negated() {
    assert_outputs(Matmul::new(), &uniform(Format::Q8_0, &[1.0], 0x80), -127.0, 520_192.0, 0.0);
}

#[test]
fn blocks_need_no_alignment() {
    assert_outputs(Matmul::new(), &q8_0_ones(), 127.0, 4064.0, 0.0);
}

#[test]
fn activations_have_no_f16_sum_or_scale() {
    // Weights of 1, as a code and as a minimum.
    assert_outputs(Matmul::new(), &uniform(Format::Q4_1, &[1.0, 0.0], 0x11), 4096.0, 131_072.0, 1e-6);
    assert_outputs(Matmul::new(), &uniform(Format::Q4_1, &[0.0, 1.0], 0), 4096.0, 131_072.0, 1e-6);
    assert_outputs(Matmul::new(), &q8_0_ones(), 1e7, 3.2e8, 1e-6);
    assert_outputs(Matmul::new(), &q8_0_ones(), 1e-6, 3.2e-5, 1e-6);
}

#[test]
fn tiny_scales_are_neither_inverted_nor_multiplied() {
    let tiny = uniform(Format::Q8_0, &[2f32.powi(-17)], 127);
    assert_outputs(Matmul::new(), &q8_0_ones(), 1e-38, 3.2e-37, 1e-4);
    assert_outputs(Matmul::new(), &tiny, 1e-38, 3.1006e-40, 1e-4);
    assert_outputs(Matmul::new(), &tiny, 0.0, 0.0, 0.0);
}

#[test]
fn the_largest_activations_do_not_overflow_early() {
    assert_outputs(Matmul::new(), &uniform(Format::Q8_0, &[2f32.powi(-6)], 1), f32::MAX, f32::MAX / 2.0, 1e-6);
}

#[test]
fn mxfp4_scales_neither_overflow_nor_underflow_before_the_result() {
    // The code 2 stands for 1.
    let ones =
        |exponent| Weights::new(Format::MXFP4, &[17, 32], &[[exponent].as_slice(), &[0x22; 16]].concat().repeat(17), 0);
    let power = |exponent| libm::scalbnf(1.0, exponent);
    for keep in [false, true] {
        let matmul = Matmul::new().f32_activations(keep);
        assert_outputs(matmul, &ones(254), power(-100), power(32), 1e-6);
        assert_outputs(matmul, &ones(254), f32::from_bits(1), power(-17), 1e-6);
        assert_outputs(matmul, &ones(0), power(127), power(5), 1e-6);
        assert_outputs(matmul, &ones(0), power(10), power(-112), 1e-6);
    }
}

#[test]
fn a_subnormal_scale_loses_no_activation() {
    let tiny = f32::from_bits(3);
    assert_outputs(Matmul::new(), &uniform(Format::Q8_0, &[32_768.0], 64), tiny, tiny * (1 << 26) as f32, 1e-6);
}

#[test]
fn beta_is_kept() {
    for keep in [false, true] {
        let matmul = Matmul::new().beta(1.0).f32_activations(keep);
        assert_outputs(matmul, &uniform(Format::Q4_0, &[1.0], 0x99), 127.0, 4069.0, 0.0);
    }
}

#[test]
fn extreme_codes_do_not_overflow_16_bit_sums() {
    let rng = &mut Rng::with_seed(3);
    for (format, tier) in cpu::formats_and_tiers() {
        let k = format.block_len();
        // A row for each pair of extremes.
        let pairs = EXTREME_BYTES.map(|codes| EXTREME_BYTES.map(|sub_scales| (Some(codes), Some(sub_scales))));
        let rows = pairs.as_flattened().iter().flat_map(|&(codes, sub_scales)| {
            let filling = Filling { codes, sub_scales, wide_scales: false };
            Weights::random(format, &[k], filling, 0, rng).bytes().to_vec()
        });
        let w = Weights::new(format, &[EXTREME_BYTES.len().pow(2), k], &rows.collect::<Vec<_>>(), 0);
        let floats = dequantized(w.blocks());
        for (m, activation) in TOKENS.into_iter().flat_map(|m| [(m, 127.0), (m, -127.0)]) {
            let x = Tensor::filled(&[m, k], Layout::ROW_MAJOR, activation);
            let y = Side::Right.product(Matmul::new().tier(tier), x.view(), w.blocks());
            for (&found, row) in y.iter().zip(floats.chunks(k).cycle()) {
                let terms = row.iter().map(|&weight| f64::from(weight) * f64::from(activation));
                let (exact, size) = (terms.clone().sum::<f64>(), terms.map(f64::abs).sum::<f64>());
                let error = (f64::from(found) - exact).abs();
                assert!(error <= 1e-5 * size, "{format} on {tier} gave {found} for {exact} at m = {m}");
            }
        }
    }
}

#[test]
fn a_non_finite_activation_spoils_only_its_own_token() {
    let [m, n, k] = [5, 3, 512];
    for (format, tier) in cpu::formats_and_tiers() {
        let w = Weights::random(format, &[n, k], Filling::RANDOM, 0, &mut Rng::with_seed(4));
        for (token, at, value) in [(0, 0, f32::NAN), (2, 300, f32::INFINITY), (4, k - 1, f32::NEG_INFINITY)] {
            let mut x = Tensor::filled(&[m, k], Layout::ROW_MAJOR, 1.0);
            x.buffer[token * k + at] = value;
            for keep in [false, true] {
                let y = Side::Right.product(Matmul::new().tier(tier).f32_activations(keep), x.view(), w.blocks());
                let right = y.iter().enumerate().all(|(at, y)| y.is_finite() == (at / n != token));
                assert!(right, "{format} on {tier} gave {y:?} for {value} in token {token}");
            }
        }
    }
}
