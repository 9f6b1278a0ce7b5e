//! What quantizing loses, for activations and for weights, measured without the oracle.

use fastrand::Rng;
use tiermul::{Format, Matmul};

use crate::harness::block_problem::Side;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::sample::Values;
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights, byte_len, dequantized};

fn largest_magnitude(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |most, value| value.abs().max(most))
}

/// Rounding to the nearest step has a variance of step² / 12. Truncating has four times as much.
#[test]
fn activations_lose_no_more_than_rounding_must() {
    let [m, n, k] = [40, 5, 512];
    for (format, tier) in cpu::formats_and_tiers() {
        let (rng, len) = (&mut Rng::with_seed(1), format.block_len());
        let w = Weights::random(format, &[n, k], Filling::RANDOM, 0, rng);
        let x = Tensor::<f32>::random(&[m, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
        let floats = dequantized(w.blocks());
        let steps: Vec<_> = x.buffer.chunks(len).map(|group| largest_magnitude(group) / 127.0).collect();
        let y = Side::Right.product(Matmul::new().tier(tier), x.view(), w.blocks());

        let mut squared_errors = 0.0;
        for (at, &found) in y.iter().enumerate() {
            let (mut exact, mut variance) = (0.0, 0.0);
            for (&weight, index) in floats[at % n * k..][..k].iter().zip(at / n * k..) {
                exact += f64::from(weight) * f64::from(x.buffer[index]);
                variance += f64::from(weight * steps[index / len]).powi(2) / 12.0;
            }
            let squared_error = (f64::from(found) - exact).powi(2) / variance;
            assert!(squared_error < 25.0, "{format} on {tier} gave {found} for {exact}");
            squared_errors += squared_error;
        }
        let ratio = squared_errors / y.len() as f64;
        assert!(ratio < 1.5, "{format} on {tier} has {ratio} times the variance of rounding");
    }
}

/// Weights that are all 1, but for a 0 at the start of each block.
fn ones_after_a_zero() -> Weights {
    let mut block = [1; 34];
    block[..3].copy_from_slice(&[0x00, 0x3c, 0]);
    Weights::new(Format::Q8_0, &[1, 32], &block, 0)
}

/// The sum of `rest`, in a group whose first activation sets the scale and meets a weight of 0.
fn sum_beside(matmul: Matmul, first: f32, rest: &[f32]) -> f32 {
    let mut x = Tensor::filled(&[1, 32], Layout::ROW_MAJOR, 0.0);
    x.buffer[0] = first;
    x.buffer[1..=rest.len()].copy_from_slice(rest);
    Side::Right.product(matmul, x.view(), ones_after_a_zero().blocks())[0]
}

#[test]
fn activations_round_ties_to_even() {
    for tier in cpu::tiers() {
        let codes = [0.5, 1.5, 2.5, -0.5, -1.5, 126.5].map(|tie| sum_beside(Matmul::new().tier(tier), 127.0, &[tie]));
        assert_eq!(codes, [0.0, 2.0, 2.0, 0.0, -2.0, 126.0], "on {tier}");
    }
}

#[test]
fn f32_activations_survive_an_outlier() {
    for tier in cpu::tiers() {
        let sum = |keep| sum_beside(Matmul::new().tier(tier).f32_activations(keep), 1e4, &[1.0; 31]);
        assert_eq!([sum(false), sum(true)], [0.0, 31.0], "on {tier}");
    }
}

fn round_trip(format: Format, weights: &[f32]) -> Vec<f32> {
    let mut bytes = vec![0xff; byte_len(format, &[weights.len()])];
    format.quantize(weights, &mut bytes).unwrap();
    dequantized(Weights::new(format, &[weights.len()], &bytes, 0).blocks())
}

/// The formats that can quantize, and their codes of greatest magnitude.
const QUANTIZERS: [(Format, f32); 2] = [(Format::Q8_0, 127.0), (Format::Q4_0, 8.0)];

#[test]
fn weights_come_back_within_half_a_step() {
    let rng = &mut Rng::with_seed(2);
    for (format, extreme_code) in QUANTIZERS {
        for magnitude in [0.0, 1e-40, 1e-7, 1e-5, 1e-3, 1.0, 1e3, 65_504.0 * extreme_code] {
            let weights: Vec<_> = (0..640).map(|_| (rng.f32() * 2.0 - 1.0) * magnitude).collect();
            for (block, decoded) in weights.chunks(32).zip(round_trip(format, &weights).chunks(32)) {
                let step = largest_magnitude(block) / extreme_code;
                // Rounding the scale to f16 can leave the extreme weight beyond the last code.
                let slack = extreme_code * (step * 2f32.powi(-11)).max(2f32.powi(-25));
                for (weight, decoded) in block.iter().zip(decoded) {
                    // Q4_0's codes end at 7 on the side opposite the extreme.
                    let clipped = if format == Format::Q4_0 { weight.abs() - 7.0 * step } else { 0.0 };
                    let bound = clipped.max(step / 2.0) + slack;
                    assert!((weight - decoded).abs() <= bound, "{format} turned {weight:e} into {decoded:e}");
                }
            }
        }
    }
}

#[test]
fn weights_that_a_format_holds_come_back_exactly() {
    for (format, extreme_code) in QUANTIZERS {
        for scale in [0.25, -3.0, 2f32.powi(-24), 65_504.0] {
            let mut weights: Vec<_> = (0..32).map(|index| scale * (index % 15 - 7) as f32).collect();
            weights[20] = scale * extreme_code;
            assert_eq!(round_trip(format, &weights), weights, "{format}");
        }
    }
}
