//! 8-bit floats against their definition.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use tiermul::{Error, ErrorKind, FloatBytes, Fp8, Fp8Weights, Matmul, Packed, ScaleOf, View, ViewMut};

use super::{check_product, sizes};
use crate::errors::assert_refused;
use crate::harness::calls::{product, run};
use crate::harness::sample::bits;
use crate::harness::{cpu, for_all};

const ONE: FloatBytes = FloatBytes::F32(&1_f32.to_le_bytes());

fn value(kind: Fp8, code: u8) -> f32 {
    let (fraction_bits, bias) = if kind == Fp8::E4M3 { (3, 7) } else { (2, 15) };
    let (exponent, fraction) = (i32::from(code & 0x7f) >> fraction_bits, i32::from(code) & ((1 << fraction_bits) - 1));
    let magnitude = match exponent {
        31 if fraction == 0 => f32::INFINITY,
        31 => f32::NAN,
        0 => libm::scalbnf(fraction as f32, 1 - bias - fraction_bits),
        _ => libm::scalbnf((fraction + (1 << fraction_bits)) as f32, exponent - bias - fraction_bits),
    };
    if code < 0x80 { magnitude } else { -magnitude }
}

#[test]
fn every_code_has_its_value_in_both_steps_of_a_pair() -> Result<(), Error> {
    assert_eq!([value(Fp8::E4M3, 0x7e), value(Fp8::E4M3, 1), value(Fp8::E5M2, 0x7b)], [448.0, 1.0 / 512.0, 57_344.0]);
    for (kind, step) in [Fp8::E4M3, Fp8::E5M2].into_iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        let all = Vec::from_iter((0..=255).filter(|code| kind == Fp8::E5M2 || code & 0x7f != 0x7f));
        let codes = Vec::from_iter(all.iter().flat_map(|&code| if step == 0 { [code, 0] } else { [0, code] }));
        // Adding 0 takes the sign off a zero, as a sum does.
        let expected = bits(&Vec::from_iter(all.iter().map(|&code| value(kind, code) + 0.0)));
        for tier in cpu::tiers() {
            let w = Packed::for_tier(Fp8Weights::new(kind, [all.len(), 2], &codes, ONE, ScaleOf::Tensor)?, tier)?;
            for m in [1, 30] {
                let y: Vec<f32> =
                    product(Matmul::new(), View::new(&[1_f32; 60][..2 * m], &[m, 2])?, w.t(), &[m, all.len()]);
                assert_eq!(bits(&y), expected.repeat(m), "{kind:?} on {tier}");
            }
        }
    }
    Ok(())
}

#[test]
fn products_and_rows_match_the_scaled_values() {
    let scales_of = select(&[ScaleOf::Tensor, ScaleOf::Row, ScaleOf::Tile]);
    let sizes = prop_oneof![8 => sizes(), 1 => [1..=2usize, 129..=260, 129..=260]];
    for_all(
        200,
        (sizes, select(&[Fp8::E4M3, Fp8::E5M2]), scales_of, any::<u64>()),
        |(sizes @ [_, n, k], kind, scale_of, seed)| {
            let (rng, across) = (&mut Rng::with_seed(seed), k.div_ceil(128));
            let codes = Vec::from_iter((0..n * k).map(|_| rng.u8(..0x7c) | rng.u8(..) & 0x80));
            let (count, index): (_, &dyn Fn(usize) -> usize) = match scale_of {
                ScaleOf::Tensor => (1, &|_| 0),
                ScaleOf::Row => (n, &|at| at / k),
                _ => (n.div_ceil(128) * across, &|at| at / k / 128 * across + at % k / 128),
            };
            let scales = Vec::from_iter((0..count).map(|_| (rng.f32() - 0.5) / 64.0));
            let weights =
                Vec::from_iter(codes.iter().enumerate().map(|(at, &code)| value(kind, code) * scales[index(at)]));
            let scales = Vec::from_iter(scales.iter().flat_map(|scale| scale.to_le_bytes()));
            for tier in cpu::tiers() {
                let w =
                    Packed::for_tier(Fp8Weights::new(kind, [n, k], &codes, FloatBytes::F32(&scales), scale_of)?, tier)?;
                if let Some(row) = n.checked_sub(1) {
                    let mut found = vec![f32::NAN; k];
                    w.dequantize_row(row, &mut found)?;
                    prop_assert_eq!(&found, &weights[row * k..]);
                }
                check_product(sizes, &weights, seed, &|matmul, x, y| {
                    if seed % 2 == 0 { run(matmul, x, w.t(), y) } else { run(matmul, w.view(), x.t(), y.t()) }
                })?;
            }
            Ok(())
        },
    );
}

#[test]
fn no_bit_depends_on_the_threads() -> Result<(), Error> {
    let ([m, n, k], mut rng) = ([6, 4, 32_768], Rng::with_seed(1));
    let (x, codes) =
        (Vec::from_iter((0..m * k).map(|_| rng.f32())), Vec::from_iter((0..n * k).map(|_| rng.u8(..0x7c))));
    let (x, w) =
        (View::new(&x, &[m, k])?, Packed::new(Fp8Weights::new(Fp8::E4M3, [n, k], &codes, ONE, ScaleOf::Tensor)?)?);
    let [alone, shared] =
        [1, 2].map(|threads| bits::<f32>(&product(Matmul::new().threads(threads), x, w.t(), &[m, n])));
    assert_eq!(alone, shared);
    Ok(())
}

#[test]
fn bad_tensors_and_other_plans_are_refused() -> Result<(), Error> {
    let new = |codes, scales, scale_of| Fp8Weights::new(Fp8::E4M3, [2, 1], codes, scales, scale_of);
    assert_refused(ErrorKind::Layout, &["weight of shape [2, 1]", "has 3"], || new(&[0; 3], ONE, ScaleOf::Tile));
    assert_refused(ErrorKind::Layout, &["weight_scale", "8 bytes"], || new(&[0; 2], ONE, ScaleOf::Row));
    assert_refused(ErrorKind::Option, &["weight at index 1 is NaN"], || new(&[0, 0xff], ONE, ScaleOf::Tile));
    assert_refused(ErrorKind::Option, &["weight_scale", "inf"], || {
        new(&[0; 2], FloatBytes::F16(&[0, 0x7c]), ScaleOf::Tile)
    });

    let [one, other] =
        [Fp8::E4M3, Fp8::E5M2].map(|kind| Packed::new(Fp8Weights::new(kind, [1, 1], &[0], ONE, ScaleOf::Row)?));
    let ((one, other), x, mut y) = ((one?, other?), View::new(&[1_f32], &[1])?, [0_f32]);
    let plan = Matmul::new().plan(x, one.t(), &ViewMut::new(&mut y, &[1])?)?;
    assert_refused(ErrorKind::Plan, &["b is in one encoding"], || plan.run(x, other.t(), ViewMut::new(&mut y, &[1])?));
    let blocks = Packed::new(tiermul::GroupedWeights::onnx(
        tiermul::Grouping { bits: 2, group_len: 16 },
        [1, 1],
        &[0; 4],
        ONE,
        None,
    )?)?;
    assert_refused(ErrorKind::Plan, &["grouped", "fp8"], || plan.run(x, blocks.t(), ViewMut::new(&mut y, &[1])?));
    Ok(())
}
