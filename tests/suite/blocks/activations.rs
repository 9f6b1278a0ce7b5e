//! Activations that are halves, or were quantized beforehand, give the bits of the same `f32`s.

use fastrand::Rng;
use tiermul::{Error, ErrorKind, Format, Matmul, Packed, View, bf16, f16};

use crate::errors::assert_refused;
use crate::harness::calls::product;
use crate::harness::cpu;
use crate::harness::sample::bits;
use crate::harness::weights::{Filling, Weights};

const SIZES: [usize; 3] = [5, 9, 512];

/// With outliers, and exact in both halves.
fn activations(rng: &mut Rng) -> Vec<f32> {
    Vec::from_iter((0..SIZES[0] * SIZES[2]).map(|at| f32::from(rng.i8(..)) / if at % 61 == 0 { 8.0 } else { 1024.0 }))
}

#[test]
fn halves_are_widened_and_outputs_rounded_once() -> Result<(), Error> {
    let ([m, n, k], rng) = (SIZES, &mut Rng::with_seed(1));
    let x = activations(rng);
    let halves = Vec::from_iter(x.iter().map(|&x| f16::from_f32_const(x)));
    let by_columns = Vec::from_iter((0..k * m).map(|at| bf16::from_f32_const(x[at % m * k + at / m])));
    let (x, halves, by_columns) =
        (View::new(&x, &[m, k])?, View::new(&halves, &[m, k])?, View::new(&by_columns, &[k, m])?);
    for (tier, format) in cpu::tiers().into_iter().flat_map(|tier| [(tier, Format::Q4_0), (tier, Format::Q2_K)]) {
        let w = Weights::random(format, &[n, k], Filling::RANDOM, 0, rng);
        for keeps in [false, true] {
            let (matmul, packed) =
                (Matmul::new().tier(tier).f32_activations(keeps), Packed::for_tier(w.blocks(), tier)?);
            let expected: Vec<f32> = product(matmul, x, w.blocks().t(), &[m, n]);
            let found: Vec<f16> = product(matmul, halves, packed.t(), &[m, n]);
            assert_eq!(
                bits(&found),
                bits(&Vec::from_iter(expected.iter().map(|&y| f16::from_f32_const(y)))),
                "on {tier}"
            );
            let found: Vec<bf16> = product(matmul, w.blocks(), by_columns, &[n, m]);
            let transposed = (0..n * m).map(|at| bf16::from_f32_const(expected[at % m * n + at / m]));
            assert_eq!(bits(&found), bits(&Vec::from_iter(transposed)), "on {tier}");
        }
    }
    Ok(())
}

#[test]
fn quantizing_beforehand_changes_no_bit() -> Result<(), Error> {
    let ([m, n, k], rng) = (SIZES, &mut Rng::with_seed(2));
    let x = activations(rng);
    let all = View::new(&x, &[m, k])?;
    for (tier, x) in
        cpu::tiers().into_iter().flat_map(|tier| [all.step_by(0, -2), all.slice(0, 1..2)].map(|x| (tier, x)))
    {
        let (matmul, x) = (Matmul::new().tier(tier), x?);
        // The first has none of its own.
        let ready = matmul.threads(2).quantize(x, Format::all().skip(1))?;
        for format in Format::all() {
            let (w, shape) = (Weights::random(format, &[n, k], Filling::RANDOM, 0, rng), [x.shape()[0], n]);
            let (found, expected): (Vec<f32>, Vec<f32>) =
                (product(matmul, &ready, w.blocks().t(), &shape), product(matmul, x, w.blocks().t(), &shape));
            assert_eq!(bits(&found), bits(&expected), "{format} on {tier}");
        }
    }
    Ok(())
}

#[test]
fn only_rows_of_whole_blocks_are_quantized() {
    let quantize = |shape: &[usize]| Matmul::new().quantize(View::new(&[0.0; 64], shape)?, [Format::Q8_0]);
    assert!(quantize(&[64]).is_ok());
    assert_refused(ErrorKind::Layout, &["Q8_0", "32"], || quantize(&[4, 16]));
    assert_refused(ErrorKind::Shape, &["rank 3"], || quantize(&[1, 2, 32]));
}
