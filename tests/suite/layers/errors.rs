//! Options of a wrong length, out of range, or of no use to the product.

use tiermul::{Activation, Complex, ErrorKind, Matmul, Per, Product, Requantize, Rounding, Scale, View, ZeroPoint};

use crate::errors::assert_refused;
use crate::harness::calls::run;
use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, bits};
use crate::harness::tensor::Tensor;

const NO_ZERO: ZeroPoint = ZeroPoint::Scalar(0);
const UNIT: Scale = Scale::Scalar(1.0);
const ONE: Per<i32> = Per::Tensor(1);

/// Tries the options on 4 entries of 2 rows and 3 columns.
#[track_caller]
fn refuse<A: Sample, B: Sample, C: Sample>(matmul: Matmul, words: &str)
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for k in [0, 5] {
        let a = Tensor::filled(&[4, 2, k], Layout::ROW_MAJOR, A::SPECIAL[1]);
        let b = Tensor::filled(&[k, 3], Layout::ROW_MAJOR, B::SPECIAL[1]);
        let mut c = Tensor::filled(&[4, 2, 3], Layout::ROW_MAJOR, C::POISON);
        assert_refused(ErrorKind::Option, &[words], || run(matmul, a.view(), b.view(), c.view_mut()));
        assert_eq!(bits(&c.buffer), [C::POISON.bits(); 24]);
    }
}

fn onnx<'a>(scale: Per<'a, f32>, zero_point: Per<'a, i32>) -> Matmul<'a> {
    Matmul::new().requantize(Requantize::onnx(scale, zero_point))
}

fn tosa<'a>(multiplier: Per<'a, i32>, shift: Per<'a, i32>) -> Matmul<'a> {
    Matmul::new().requantize(Requantize::tosa(multiplier, shift, Rounding::Single, ONE))
}

#[test]
fn a_slice_has_one_value_or_one_for_each_row_or_column() {
    // None, the other axis's size, the batch's, the depth, and the rows of all entries.
    for (rows, columns) in [(0, 0), (3, 2), (4, 4), (5, 5), (8, 12)] {
        let (twos, ones, layer) = ([2; 12], [1f32; 12], onnx(Per::Tensor(1.0), ONE));
        let cases = [
            (layer.zero_points(ZeroPoint::Each(&twos[..rows]), NO_ZERO), "a's zero point", rows),
            (layer.zero_points(NO_ZERO, ZeroPoint::Each(&twos[..columns])), "b's zero point", columns),
            (layer.scales(Scale::Each(&ones[..rows]), UNIT), "a's scale", rows),
            (layer.scales(UNIT, Scale::Each(&ones[..columns])), "b's scale", columns),
            (layer.bias(Per::Row(&twos[..rows])), "the bias", rows),
            (layer.bias(Per::Column(&twos[..columns])), "the bias", columns),
            (onnx(Per::Row(&ones[..rows]), ONE), "the output's scale", rows),
            (onnx(Per::Tensor(1.0), Per::Column(&twos[..columns])), "the output's zero point", columns),
            (tosa(Per::Column(&twos[..columns]), Per::Tensor(2)), "the multiplier", columns),
            (tosa(ONE, Per::Row(&twos[..rows])), "the shift", rows),
        ];
        for (matmul, option, len) in cases {
            refuse::<u8, i8, u8>(matmul, &format!("{option} has {len} values"));
        }
    }
}

#[test]
fn values_must_be_in_range() {
    let (unit, layer) = (Per::Tensor(1.0), onnx(Per::Tensor(1.0), ONE));
    let cases = [
        (layer.zero_points(ZeroPoint::Scalar(-1), NO_ZERO), "a's zero point is -1"),
        (layer.zero_points(ZeroPoint::Each(&[255, 256]), NO_ZERO), "a's zero point at index 1 is 256"),
        (layer.zero_points(NO_ZERO, ZeroPoint::Each(&[128])), "b's zero point is 128"),
        (layer.zero_points(NO_ZERO, ZeroPoint::Each(&[127, -128, -129])), "at index 2 is -129"),
        (layer.scales(Scale::Scalar(f32::NAN), UNIT), "a's scale is NaN"),
        (layer.scales(UNIT, Scale::Each(&[1.0, f32::INFINITY, 1.0])), "b's scale at index 1 is inf"),
        (onnx(Per::Tensor(0.0), ONE), "the output's scale is 0"),
        (onnx(Per::Row(&[1.0, f32::NAN]), ONE), "the output's scale at index 1 is NaN"),
        (onnx(unit, Per::Tensor(256)), "the output's zero point is 256"),
        (onnx(unit, Per::Tensor(-1)), "the output's zero point is -1"),
        (tosa(Per::Tensor(-1), Per::Tensor(2)), "the multiplier is -1"),
        (tosa(ONE, ONE), "the shift is 1"),
        (tosa(ONE, Per::Column(&[2, 62, 63])), "the shift at index 2 is 63"),
        (layer.activation(Activation::Clamp(2.0, 1.0)), "least value is 2"),
        (layer.activation(Activation::Clamp(f64::NAN, 1.0)), "least value is NaN"),
        (layer.activation(Activation::Clamp(0.0, f64::NAN)), "clamp"),
        (layer.alpha(2.0), "alpha is 2"),
        (layer.beta(1.0), "beta is 1"),
    ];
    for (matmul, words) in cases {
        refuse::<u8, i8, u8>(matmul, words);
    }
    refuse::<i8, i8, i8>(onnx(unit, Per::Tensor(128)), "the output's zero point is 128");
    refuse::<f32, u8, f32>(Matmul::new().zero_points(ZeroPoint::Scalar(1), NO_ZERO), "a's zero point is 1");
}

#[test]
fn a_product_must_be_able_to_use_each_option() {
    let (plain, requantized) = (Matmul::new(), tosa(ONE, Per::Tensor(2)));
    refuse::<f32, f32, f32>(plain.zero_points(NO_ZERO, NO_ZERO), "zero_points");
    refuse::<Complex<f32>, Complex<f32>, Complex<f32>>(plain.scales(UNIT, UNIT), "a real output");
    refuse::<Complex<f32>, Complex<f32>, Complex<f32>>(plain.bias(Per::Tensor(1_f32)), "a real output");
    refuse::<f32, f32, f32>(plain.complex_alpha(Complex::new(1.0, 1.0)), "a complex output");
    refuse::<u8, i8, i32>(plain.complex_beta(Complex::new(0.0, 1.0)), "a complex output");
    refuse::<f32, f32, f32>(requantized, "requantize");
    refuse::<f32, f32, f32>(plain.bias(ONE), "bias");
    refuse::<f32, f32, f32>(plain.bias(Per::Tensor(1f64)), "bias");
    refuse::<f64, f64, f64>(plain.bias(Per::Tensor(1f32)), "bias");
    refuse::<u8, i8, f32>(plain.bias(ONE), "bias");
    refuse::<u8, i8, f32>(requantized, "requantize");
    refuse::<u8, i8, i32>(plain.bias(Per::Tensor(1f32)), "bias");
    refuse::<u8, i8, i32>(plain.scales(UNIT, UNIT), "scales");
    refuse::<u8, i8, i32>(requantized, "requantize");
    refuse::<u8, i8, u8>(plain, "needs the option requantize");
    refuse::<u8, i8, u8>(requantized.scales(UNIT, UNIT), "scales");
    for activation in [Activation::Gelu, Activation::GeluTanh, Activation::Silu] {
        refuse::<u8, i8, i32>(plain.activation(activation), "activation");
        refuse::<u8, i8, u8>(requantized.activation(activation), "activation");
    }
}

#[test]
fn values_by_entry_count_the_operands_own_entries() {
    let ones = [1_f32; 12];
    for len in [0, 2, 12] {
        refuse::<u8, i8, f32>(
            Matmul::new().scales(Scale::EachEntry(&ones[..len]), UNIT),
            "each of the 4 entries, or of their rows",
        );
    }
    refuse::<u8, i8, f32>(Matmul::new().scales(UNIT, Scale::EachEntry(&ones[..4])), "b's scale has 4 values");
}
