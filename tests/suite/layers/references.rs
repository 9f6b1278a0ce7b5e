//! Results that the generators in `fixtures` got from ONNX's reference evaluator and TOSA's reference model.

use std::fmt::Debug;
use std::str::FromStr;

use tiermul::{Matmul, Per, Product, Requantize, Rounding, Scale, View, ZeroPoint};

use super::known_values::assert_requantized;
use crate::harness::calls::product;
use crate::harness::cpu;
use crate::harness::sample::Sample;

trait Number: FromStr<Err: Debug> {}

impl<T: FromStr<Err: Debug>> Number for T {}

fn numbers<T: Number>(field: &str) -> Vec<T> {
    field.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

fn cases(fixture: &str) -> Vec<Vec<&str>> {
    let cases: Vec<_> = fixture.lines().map(|line| line.split(';').collect()).collect();
    assert!(!cases.is_empty());
    cases
}

fn check_onnx<A: Sample + Number, B: Sample + Number, C: Sample + Number>(fields: &[&str])
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let [a_shape, a, a_zero, b_shape, b, b_zero, shape, expected, requantization @ ..] = fields else {
        panic!("too few fields in {fields:?}");
    };
    let (a, b, zeros) = (numbers::<A>(a), numbers::<B>(b), [a_zero, b_zero].map(|field| numbers(field)));
    let (a, b) = (View::new(&a, &numbers(a_shape)).unwrap(), View::new(&b, &numbers(b_shape)).unwrap());
    let floats: Vec<Vec<f32>> = requantization.iter().map(|field| numbers(field)).collect();
    let mut matmul = Matmul::new().zero_points(ZeroPoint::Each(&zeros[0]), ZeroPoint::Each(&zeros[1]));
    if let [a_scale, b_scale, scale, zero] = &floats[..] {
        let requantize = Requantize::onnx(Per::Row(scale), Per::Tensor(zero[0] as i32));
        matmul = matmul.scales(Scale::Each(a_scale), Scale::Each(b_scale)).requantize(requantize);
    }
    for tier in cpu::tiers() {
        let found: Vec<C> = product(matmul.tier(tier), a, b, &numbers(shape));
        assert_eq!(found, numbers::<C>(expected), "{fields:?} on {tier}");
    }
}

#[test]
fn matmul_integer_and_qlinear_matmul_follow_onnx() {
    for case in cases(include_str!("../../fixtures/onnx_products.txt")) {
        let check = match case[0] {
            "uint8 uint8 int32" => check_onnx::<u8, u8, i32>,
            "uint8 int8 int32" => check_onnx::<u8, i8, i32>,
            "int8 uint8 int32" => check_onnx::<i8, u8, i32>,
            "int8 int8 int32" => check_onnx::<i8, i8, i32>,
            "uint8 uint8 uint8" => check_onnx::<u8, u8, u8>,
            "uint8 int8 uint8" => check_onnx::<u8, i8, u8>,
            "int8 int8 int8" => check_onnx::<i8, i8, i8>,
            types => panic!("no check for {types}"),
        };
        check(&case[1..]);
    }
}

#[test]
fn rescale_follows_tosa() {
    for case in cases(include_str!("../../fixtures/tosa_rescales.txt")) {
        let rounding = if case[0] == "DOUBLE_ROUND" { Rounding::Double } else { Rounding::Single };
        let [multiplier, shift, zero, sums, expected] = [1, 2, 3, 4, 5].map(|at| numbers::<i32>(case[at]));
        let layer = |zero| {
            let [multiplier, shift] = [&multiplier, &shift].map(|values| Per::Column(values));
            Matmul::new().requantize(Requantize::tosa(multiplier, shift, rounding, Per::Tensor(zero)))
        };
        assert_requantized::<i8>(layer(zero[0]), &sums, &expected);
        // An unsigned output is the same, 128 higher.
        let raised: Vec<_> = expected.iter().map(|value| value + 128).collect();
        assert_requantized::<u8>(layer(zero[0] + 128), &sums, &raised);
    }
}
