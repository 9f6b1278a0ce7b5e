//! No integer wraps, and no scale overflows before its result does.

use tiermul::{Activation, Error, ErrorKind, Matmul, Per, Product, Requantize, Rounding, Scale, View, ViewMut};

use crate::harness::calls::{product, run};
use crate::harness::cpu;
use crate::harness::sample::Sample;

/// Asserts what `a · b` at a depth of 1 makes of an output that holds `old`, or that it is refused for overflow.
#[track_caller]
fn assert_result<C: Sample>(matmul: Matmul, (a, b): (u8, i8), old: C, expected: Option<C>)
where
    for<'a> View<'a, u8>: Product<View<'a, i8>, C>,
{
    for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 7)]) {
        let (a, b, mut c) = (vec![a; m], [b], vec![old; m]);
        let (a, b) = (View::new(&a, &[m, 1]).unwrap(), View::new(&b, &[1, 1]).unwrap());
        let result = run(matmul.tier(tier), a, b, ViewMut::new(&mut c, &[m, 1]).unwrap());
        assert_eq!(result.map_err(|error| error.kind()), expected.map(drop).ok_or(ErrorKind::Overflow), "on {tier}");
        assert_eq!(c, vec![expected.unwrap_or(old); m], "on {tier}");
    }
}

fn onnx(scale: f32) -> Matmul<'static> {
    Matmul::new().requantize(Requantize::onnx(Per::Tensor(scale), Per::Tensor(0)))
}

fn scaled(matmul: Matmul, a: f32, b: f32) -> Matmul {
    matmul.scales(Scale::Scalar(a), Scale::Scalar(b))
}

#[test]
fn a_bias_never_wraps() {
    let bias = Per::Tensor(i32::MAX);
    assert_result(onnx((1 << 24) as f32).bias(bias), (10, 1), 0u8, Some(128));
    let tosa = Requantize::tosa(Per::Tensor(i32::MAX), Per::Tensor(57), Rounding::Single, Per::Tensor(0));
    assert_result(Matmul::new().requantize(tosa).bias(bias).bias(bias).bias(bias), (10, 1), 0u8, Some(96));
    assert_result(Matmul::new().bias(bias), (10, 1), 5i64, Some(2_147_483_657));
    assert_result(Matmul::new().bias(bias), (10, 1), 5i32, None);
    assert_result(Matmul::new().bias(bias), (10, -1), 5i32, Some(i32::MAX - 10));
    assert_result(Matmul::new().bias(bias).activation(Activation::Clamp(0.0, 9.0)), (10, 1), 5i32, Some(9));
}

#[test]
fn beta_never_wraps() {
    let adding = Matmul::new().beta(1.0);
    assert_result(adding, (10, 1), i32::MAX - 10, Some(i32::MAX));
    assert_result(adding, (10, 1), i32::MAX - 9, None);
    assert_result(adding, (10, -1), i32::MIN + 10, Some(i32::MIN));
    assert_result(adding, (10, -1), i32::MIN + 9, None);
    assert_result(adding.activation(Activation::Relu), (10, -1), i32::MIN, Some(0));
    assert_result(adding, (10, 1), i64::MAX - 10, Some(i64::MAX));
    assert_result(adding, (10, 1), i64::MAX - 9, None);
    assert_result(adding.bias(Per::Tensor(-10)), (10, 1), i64::MAX, Some(i64::MAX));
}

#[test]
fn one_result_that_does_not_fit_leaves_every_batch_entry_and_expert_alone() -> Result<(), Error> {
    let (a, b) = (View::new(&[1u8; 3], &[3, 1, 1])?, View::new(&[1i8, 1, 2], &[3, 1, 1])?);
    let (matmul, mut c) = (Matmul::new().bias(Per::Tensor(i32::MAX - 1)), [7i32; 3]);
    let batched = run(matmul, a, b, ViewMut::new(&mut c, &[3, 1, 1])?).unwrap_err();
    let indexed =
        matmul.run_indexed(a.remove_axis(1)?, b, View::new(&[0, 1, 2], &[3])?, ViewMut::new(&mut c, &[3, 1])?);
    assert_eq!((batched.kind(), indexed, c), (ErrorKind::Overflow, Err(batched.clone()), [7; 3]));
    assert_eq!(batched.to_string(), "a result at depth 1 doesn't fit an output of i32: use one of i64");
    Ok(())
}

#[test]
fn a_clamp_under_scales_has_real_bounds() {
    let relu6 = |matmul: Matmul<'static>| matmul.activation(Activation::Clamp(0.0, 6.0));
    assert_result(relu6(scaled(onnx(6.0 / 255.0), 0.02, 0.01)), (200, 100), 0u8, Some(170));
    assert_result(relu6(scaled(onnx(0.05), 0.2, 0.01)), (200, 100), 0u8, Some(120));
    assert_result(relu6(scaled(onnx(-0.05), 0.2, 0.01)), (200, 100), 0i8, Some(-120));
    assert_result(relu6(scaled(Matmul::new(), 0.2, 0.01)), (200, 100), 0f32, Some(6.0));
    assert_result(scaled(onnx(1.0), -1.0, 1.0).activation(Activation::Relu), (2, -3), 0i8, Some(6));
}

#[test]
fn a_clamp_of_a_bare_sum_rounds_inward() {
    let clamp = |least, greatest| Matmul::new().activation(Activation::Clamp(least, greatest));
    assert_result(clamp(0.5, 6.5), (3, -1), 0i32, Some(1));
    assert_result(clamp(0.5, 6.5), (9, 1), 0i32, Some(6));
    assert_result(clamp(-6.5, -0.5), (3, 1), 0i64, Some(-1));
    assert_result(clamp(3e9, 4e9), (3, 1), 0i64, Some(3_000_000_000));
    assert_result(clamp(3e9, 4e9), (3, 1), 0i32, None);
    let one = View::new(&[1u8], &[1]).unwrap();
    let error = run(clamp(0.25, 0.75), one, one, ViewMut::new(&mut [0i32], &[]).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "a clamp of integers needs an integer between its bounds");
}

#[test]
fn scales_neither_overflow_nor_underflow_before_the_result() {
    let power = |exponent| libm::scalbnf(1.0, exponent);
    assert_result(scaled(Matmul::new(), 1e20, 1e20), (0, 1), 5f32, Some(0.0));
    assert_result(
        scaled(Matmul::new().alpha(power(-100).into()), power(100), power(100)),
        (3, 1),
        5f32,
        Some(3.0 * power(100)),
    );
    for sign in [1, -1] {
        let matmul = scaled(Matmul::new().alpha(libm::scalbn(1.0, 200 * sign)), power(-100 * sign), power(-100 * sign));
        assert_result(matmul, (3, 1), 5f32, Some(3.0));
    }
    assert_result(scaled(Matmul::new(), power(-76), power(-76)), (128, 64), 5f32, Some(power(-139)));
    assert_result(scaled(onnx(power(127)), power(64), power(64)), (3, 1), 0u8, Some(6));
    assert_result(scaled(onnx(power(-149)), power(-75), power(-76)), (200, 1), 0u8, Some(50));
    let x = [0f32, power(-100)];
    let (x, w) = (View::new(&x, &[2, 1]).unwrap(), View::new(&[1u8], &[1]).unwrap());
    assert_eq!(product::<_, _, f32>(scaled(Matmul::new(), power(100), power(100)), x, w, &[2]), [0.0, power(100)]);
}

#[test]
fn biases_add_up() {
    let both = Matmul::new().bias(Per::Row(&[100f32])).bias(Per::Column(&[1f32]));
    assert_result(both, (0, 0), 5f32, Some(101.0));
    let one = View::new(&[1f32], &[1]).unwrap();
    let four = both.bias(Per::Tensor(1f32)).bias(Per::Tensor(1f32));
    let error = run(four, one, one, ViewMut::new(&mut [0f32], &[]).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "bias needs to be given at most three times");
}
