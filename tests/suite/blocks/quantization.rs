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

#[test]
fn activations_round_ties_to_even() {
    for tier in cpu::tiers() {
        let codes = [0.5, 1.5, 2.5, -0.5, -1.5, 126.5].map(|tie| {
            // The rest of the group sets the scale, and meets weights of 0.
            let (mut x, mut block) = (Tensor::filled(&[1, 32], Layout::ROW_MAJOR, 127.0), [0; 34]);
            (x.buffer[0], block[1], block[2]) = (tie, 0x3c, 1);
            let w = Weights::new(Format::Q8_0, &[1, 32], &block, 0);
            Side::Right.product(Matmul::new().tier(tier), x.view(), w.blocks())[0]
        });
        assert_eq!(codes, [0.0, 2.0, 2.0, 0.0, -2.0, 126.0], "on {tier}");
    }
}

#[test]
fn weights_become_the_bytes_that_ggml_makes() {
    let mut records = include_bytes!("../../fixtures/quantized_blocks.bin").as_slice();
    for (format, _) in QUANTIZERS {
        let count = u32::from_le_bytes(records.split_off(..4).unwrap().try_into().unwrap()) as usize;
        let weights = records.split_off(..4 * count).unwrap().as_chunks().0;
        let weights: Vec<_> = weights.iter().copied().map(f32::from_le_bytes).collect();
        let mut bytes = vec![0; byte_len(format, &[count])];
        format.quantize(&weights, &mut bytes).unwrap();
        assert!(count > 0 && bytes == records.split_off(..bytes.len()).unwrap(), "{format}");
    }
}

#[test]
fn weights_round_ties_as_in_ggml() {
    for (format, first, second, mask, code) in [(Format::Q8_0, 127.0, 2.5, 0xff, 3), (Format::Q4_0, -8.0, 0.5, 0xf, 9)]
    {
        let (mut weights, mut bytes) = ([0.0; 32], vec![0; format.block_bytes()]);
        weights[..2].copy_from_slice(&[first, second]);
        format.quantize(&weights, &mut bytes).unwrap();
        assert_eq!(bytes[3] & mask, code, "{format}");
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
