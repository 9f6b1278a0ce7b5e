//! Layers whose results are known, many from faults in other libraries.

use tiermul::{Error, Matmul, Per, Product, Requantize, Rounding, Scale, View, ViewMut, ZeroPoint};

use crate::harness::calls::product;
use crate::harness::cpu;
use crate::harness::sample::Sample;

#[test]
fn pair_sums_with_zero_points_do_not_saturate() -> Result<(), Error> {
    let a8 = View::new(&[238u8, 115, 94, 245, 111, 102, 158, 225, 48], &[3, 3])?;
    let b8 = View::new(&[25i8, 36, 125, 42, -123, 76, -81, -86, 35], &[3, 3])?;
    let expected = [12100, 1951, 40214, 11745, 2293, 41351, 18030, -10919, 36548];
    let (m, n, per_column, mut acc) = (3, 3, vec![-26; 3], [0i32; 9]);
    Matmul::new().zero_points(ZeroPoint::Scalar(42), ZeroPoint::Each(&per_column)).run(
        a8,
        b8,
        ViewMut::new(&mut acc, &[m, n])?,
    )?;
    assert_eq!(acc, expected);
    for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 3)]) {
        let matmul = Matmul::new().tier(tier).zero_points(ZeroPoint::Scalar(42), ZeroPoint::Scalar(-26));
        let found: Vec<i32> = product(matmul, a8.slice(0, 0..m)?, b8, &[m, n]);
        assert_eq!(found, expected[..m * n], "on {tier}");
    }
    Ok(())
}

/// Asserts that these sums become those bytes, with the options' values along the columns. The sums come in as a
/// bias, which reaches all of `i32`.
pub fn assert_requantized<C>(matmul: Matmul, sums: &[i32], expected: &[i32])
where
    C: Sample + Into<i32>,
    for<'a> View<'a, i8>: Product<View<'a, i8>, C>,
{
    let zeros = |shape: &[usize]| View::new(&[0i8], &[]).and_then(|zero| zero.broadcast_to(shape)).unwrap();
    for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 7)]) {
        let (layer, n) = (matmul.tier(tier).bias(Per::Column(sums)), sums.len());
        let found: Vec<C> = product(layer, zeros(&[m, 1]), zeros(&[1, n]), &[m, n]);
        let found: Vec<i32> = found.into_iter().map(C::into).collect();
        assert_eq!(found, expected.repeat(m), "{layer:?}");
    }
}

fn onnx(scale: f32, zero_point: i32) -> Matmul<'static> {
    Matmul::new().requantize(Requantize::onnx(Per::Tensor(scale), Per::Tensor(zero_point)))
}

fn tosa(multiplier: i32, shift: i32, rounding: Rounding) -> Matmul<'static> {
    let [multiplier, shift, zero_point] = [multiplier, shift, 0].map(Per::Tensor);
    Matmul::new().requantize(Requantize::tosa(multiplier, shift, rounding, zero_point))
}

#[test]
fn tosa_rounds_once_or_twice() {
    for rounding in [Rounding::Single, Rounding::Double] {
        assert_requantized::<i8>(tosa(1 << 30, 31, rounding), &[1, -1, 3, -3, 5], &[1, 0, 2, -1, 3]);
    }
    let sums = [1, -1, 2, -2, 5, -6];
    assert_requantized::<i8>(tosa(1 << 30, 32, Rounding::Single), &sums, &[0, 0, 1, 0, 1, -1]);
    assert_requantized::<i8>(tosa(1 << 30, 32, Rounding::Double), &sums, &[1, 0, 1, -1, 2, -2]);
}

#[test]
fn onnx_rounds_to_even_before_it_adds_the_zero_point() {
    assert_requantized::<i8>(onnx(2.0, 1), &[1, -1, 3, -3, 5], &[1, 1, 3, -1, 3]);
    // An f32 would drop the last 1, and see a tie.
    assert_requantized::<i8>(onnx((1 << 25) as f32, 0), &[1 << 24, (1 << 24) + 1], &[0, 1]);
}

#[test]
fn conversion_saturates_before_it_overflows() {
    let sums = [10_000, -10_000, i32::MAX, i32::MIN, 0];
    let by = |scale| onnx(1.0, 0).scales(Scale::Scalar(scale), Scale::Scalar(scale));
    for matmul in [by(1e3), by(1e30), tosa(i32::MAX, 2, Rounding::Double)] {
        assert_requantized::<u8>(matmul, &sums, &[255, 0, 255, 0, 0]);
        assert_requantized::<i8>(matmul, &sums, &[127, -128, 127, -128, 0]);
    }
}

#[test]
fn single_values_never_broadcast() -> Result<(), Error> {
    let shapes: [[&[usize]; 3]; 9] = [
        [&[2], &[2], &[]],
        [&[3, 2], &[2], &[3]],
        [&[2], &[2, 3], &[3]],
        [&[1, 2], &[2, 1], &[1, 1]],
        [&[3, 2], &[2, 1], &[3, 1]],
        [&[1, 2], &[2, 3], &[1, 3]],
        [&[2, 1, 2], &[2, 3], &[2, 1, 3]],
        [&[3, 1, 2], &[3, 2, 1], &[3, 1, 1]],
        [&[3, 3, 2], &[2], &[3, 3]],
    ];
    let (none, two) = (ZeroPoint::Scalar(0), [ZeroPoint::Scalar(2), ZeroPoint::Each(&[2])]);
    // Each sum is 2·(10 − za)·(5 − zb).
    let mixes = two.into_iter().flat_map(|two| [(two, none, 80), (none, two, 60), (two, two, 48)]);
    for ((a_zero, b_zero, sum), [a, b, c]) in mixes.flat_map(|mix| shapes.map(|shapes| (mix, shapes))) {
        let (a, b) = (View::new(&[10u8], &[])?.broadcast_to(a)?, View::new(&[5i8], &[])?.broadcast_to(b)?);
        for tier in cpu::tiers() {
            let (len, matmul) = (c.iter().product(), Matmul::new().tier(tier).zero_points(a_zero, b_zero));
            assert_eq!(product::<_, _, i32>(matmul, a, b, c), vec![sum; len], "{c:?}, {matmul:?}");
            let scaled = matmul.scales(Scale::Each(&[0.5]), Scale::Scalar(0.5));
            let found: Vec<f32> = product(scaled.bias(Per::Row(&[1f32])), a, b, c);
            assert_eq!(found, vec![(sum / 4 + 1) as f32; len], "{c:?}, {scaled:?}");
            let narrowed = scaled.requantize(Requantize::onnx(Per::Column(&[0.5]), Per::Row(&[3])));
            assert_eq!(product::<_, _, u8>(narrowed, a, b, c), vec![sum as u8 / 2 + 3; len], "{c:?}, {narrowed:?}");
        }
    }
    Ok(())
}

/// The shapes of ONNX's zero points for `a[2, 1, 2, 1]` and `b[3, 1, 1]`: `[2, 1, 2, 1]` and `[3, 1, 1]`.
#[test]
fn values_by_entry_follow_their_operand_through_broadcasting() -> Result<(), tiermul::Error> {
    use tiermul::{View, ViewMut, ZeroPoint};
    let (a, b, mut c) = (View::new(&[10_u8; 4], &[2, 1, 2, 1])?, View::new(&[5_u8; 3], &[3, 1, 1])?, [0.0_f32; 12]);
    let matmul = Matmul::new().zero_points(ZeroPoint::EachEntry(&[9, 8, 7, 6]), ZeroPoint::EachEntry(&[4, 3, 2]));
    matmul.scales(Scale::EachEntry(&[1.0, 10.0]), Scale::Scalar(1.0)).run(
        a,
        b,
        ViewMut::new(&mut c, &[2, 3, 2, 1])?,
    )?;
    assert_eq!(c, [1.0, 2.0, 2.0, 4.0, 3.0, 6.0, 30.0, 40.0, 60.0, 80.0, 90.0, 120.0]);
    Ok(())
}
