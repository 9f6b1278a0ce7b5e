//! Every pairing of element types, plain and packed, in every kind of call, with any layer, against the oracle.
#![no_main]

use arbitrary::Arbitrary;
use fastrand::Rng;
use tiermul::oracle::Oracle;
use tiermul::{Activation, Element, Matmul, Packable, Packed, PackedView, Per, Product, Requantize, Rounding, Scale};
use tiermul::{Complex, Triangle, View, ZeroPoint, bf16, f16};
use tiermul_fuzz::{Call, Layout, Matrix, Options, Sizes};

#[derive(Arbitrary, Debug)]
struct Case {
    types: u8,
    options: Options,
    call: Call,
    sizes: Sizes,
    layouts: [Layout; 3],
    scaling: Option<[i8; 2]>,
    zero_points: Option<[u8; 2]>,
    bias: bool,
    lower: Option<bool>,
    imaginary: Option<[i8; 2]>,
    conjugated: [bool; 2],
    activation: Option<u8>,
    tosa: Option<(i32, u8)>,
    seed: u64,
}

trait Value: Element + PartialEq {
    /// For bytes.
    const LEAST: Option<i32> = None;
    fn draw(rng: &mut Rng) -> Self;
}

macro_rules! values {
    ($($element:ty $(, least $least:literal)?: |$rng:ident| $draw:expr;)*) => {$(
        impl Value for $element {
            $(const LEAST: Option<i32> = Some($least);)?
            fn draw($rng: &mut Rng) -> Self {
                $draw
            }
        }
    )*};
}

values! {
    f32: |rng| rng.f32() - 0.5;
    f64: |rng| rng.f64() - 0.5;
    f16: |rng| f16::from_f32(f32::draw(rng));
    bf16: |rng| bf16::from_f32(f32::draw(rng));
    Complex<f32>: |rng| Complex::new(f32::draw(rng), f32::draw(rng));
    Complex<f64>: |rng| Complex::new(f64::draw(rng), f64::draw(rng));
    u8, least 0: |rng| rng.u8(..);
    i8, least -128: |rng| rng.i8(..);
    // Half are so near a limit that adding to them may overflow.
    i32: |rng| if rng.bool() { rng.i32(..) } else { i32::MAX - rng.i32(0..1 << 24) };
    i64: |rng| rng.i64(..) / 2;
}

type Check = fn(&Case, Matmul);

fn check<A: Value, B: Value, C: Value>(case: &Case, matmul: Matmul)
where
    for<'a> View<'a, A>: Product<View<'a, B>, C> + Product<PackedView<'a, B>, C>,
    for<'a> View<'a, B>: Packable<Weights = B>,
{
    let (rng, [m, n, k]) = (&mut Rng::with_seed(case.seed), case.sizes.get(1));
    let points = |least: Option<i32>, byte: u8, count| vec![least.map_or(0, |least| least + i32::from(byte)); count];
    let zero_points = case.zero_points.filter(|_| A::LEAST.or(B::LEAST).is_some());
    let zero_points = zero_points.map(|[a, b]| [points(A::LEAST, a, m), points(B::LEAST, b, n)]);
    let matmul = zero_points.as_ref().map_or(matmul, |[a, b]| {
        let a = if case.is_indexed() { ZeroPoint::Scalar(a.first().copied().unwrap_or(0)) } else { ZeroPoint::Each(a) };
        matmul.zero_points(a, ZeroPoint::Each(b))
    });
    let call = case.call;
    let a = Matrix::new([m, k], case.layouts[0], || A::draw(rng));
    let w = Matrix::new([call.matrices() * n, k], case.layouts[1], || B::draw(rng));
    let c = Matrix::new(call.output_shape(m, n), case.layouts[2], || C::draw(rng));
    let (a, w) = (a.view(), w.view().reshape(&call.weights_shape(n, k)).unwrap());
    let (a, w) = (if case.conjugated[0] { a.conj() } else { a }, if case.conjugated[1] { w.conj() } else { w });
    let (oracle, packed) = (Oracle::new(&matmul, a, w.t()).unwrap(), Packed::for_tier(w, case.options.tier()).unwrap());
    let outcomes = [c.after(&|c| call.run(&matmul, a, w.t(), c)), c.after(&|c| call.run(&matmul, a, packed.t(), c))];
    c.assert_became(outcomes, &|index, previous| call.expect(&oracle, index, previous));
}

impl Case {
    /// Then no option may have a value for each row.
    fn is_indexed(&self) -> bool {
        matches!(self.call, Call::Indexed(_))
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    use Activation::*;
    let (plain, [m, n, _]) = (case.options.matmul(), case.sizes.get(1));
    let triangle = case.lower.filter(|_| !case.is_indexed() && case.seed % 2 == 1);
    let plain = triangle.map_or(plain, |lower| plain.triangle(if lower { Triangle::Lower } else { Triangle::Upper }));
    let (float_bias, integer_bias) = (vec![0.25_f32; n], vec![-300; m]);
    let activated = |count| {
        let all = [Relu, Clamp(-3.0, 40.0), Gelu, GeluTanh, Silu];
        case.activation.map_or(plain, |choice| plain.activation(all[usize::from(choice) % count]))
    };
    let [alpha, beta] = case.scaling.map_or([1.0, 0.0], |scaling| scaling.map(|factor| f64::from(factor) / 32.0));
    let imaginary = case.imaginary.unwrap_or_default().map(|factor| f64::from(factor) / 32.0);
    let complex = plain.complex_alpha(Complex::new(alpha, imaginary[0])).complex_beta(Complex::new(beta, imaginary[1]));
    let doubles = activated(5).alpha(alpha).beta(beta);
    let floats = if case.bias { doubles.bias(Per::Column(&float_bias)) } else { doubles };
    let scaled = floats.scales(Scale::Scalar(0.02), Scale::Each(&float_bias));
    let integer_bias = if case.is_indexed() { Per::Tensor(-300) } else { Per::Row(&integer_bias) };
    let integers = if case.bias { activated(2).bias(integer_bias) } else { activated(2) };
    let bytes = integers.requantize(case.tosa.map_or(
        Requantize::onnx(Per::Tensor(300.0), Per::Tensor(5)),
        |(multiplier, shift)| {
            let rounding = if multiplier < 0 { Rounding::Single } else { Rounding::Double };
            Requantize::tosa(
                Per::Tensor(multiplier & i32::MAX),
                Per::Tensor(2 + i32::from(shift % 61)),
                rounding,
                Per::Tensor(5),
            )
        },
    ));
    // A kernel depends on the operands' types alone, so the outputs take turns.
    let checks: [(Check, _); 25] = [
        (check::<f32, bf16, f32>, floats.bf16_activations(true)),
        (check::<f32, f32, f32>, floats),
        (check::<f32, f16, bf16>, floats),
        (check::<f32, bf16, f16>, floats),
        (check::<f16, f32, f32>, floats),
        (check::<f16, f16, f16>, floats),
        (check::<f16, bf16, f32>, floats),
        (check::<bf16, f32, f32>, floats),
        (check::<bf16, f16, f32>, floats),
        (check::<bf16, bf16, bf16>, floats),
        (check::<f64, f64, f64>, doubles),
        (check::<f32, f32, f32>, scaled),
        (check::<Complex<f32>, Complex<f32>, Complex<f32>>, complex),
        (check::<Complex<f64>, Complex<f64>, Complex<f64>>, complex),
        (check::<Complex<f32>, Complex<f32>, Complex<f32>>, plain),
        (check::<f32, u8, f32>, floats),
        (check::<f32, i8, f32>, scaled),
        (check::<u8, f32, f32>, scaled),
        (check::<i8, f32, f32>, floats),
        (check::<u8, u8, u8>, bytes),
        (check::<u8, i8, i32>, integers.beta(f64::from(beta != 0.0))),
        (check::<u8, i8, f32>, scaled),
        (check::<i8, u8, i32>, integers),
        (check::<i8, u8, i64>, integers.beta(f64::from(beta != 0.0))),
        (check::<i8, i8, i8>, bytes),
    ];
    // Only these take the tiny path, so they get a share of their own.
    let bare: [(Check, _); 2] =
        [check::<f32, f32, f32> as Check, check::<f64, f64, f64>].map(|check| (check, plain.alpha(alpha).beta(beta)));
    let choices = if case.types.is_multiple_of(4) { &bare[..] } else { &checks };
    let (check, matmul) = choices[usize::from(case.types / 4) % choices.len()];
    check(&case, matmul);
});
