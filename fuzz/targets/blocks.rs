//! Every block format on arbitrary bytes, borrowed and packed, on either side, in every kind of call.
#![no_main]

use arbitrary::Arbitrary;
use fastrand::Rng;
use tiermul::oracle::Oracle;
use tiermul::{Blocks, Format, Packed};
use tiermul_fuzz::{Call, Layout, Matrix, Number, Options, Sizes};

#[derive(Arbitrary, Debug)]
struct Case {
    format: u8,
    options: Options,
    call: Call,
    sizes: Sizes,
    wild_shape: [Number; 2],
    layouts: [Layout; 2],
    f32_activations: bool,
    /// One activation in about this many is an outlier.
    outliers: Option<u8>,
    on_the_left: bool,
    /// Repeated to fill the weights.
    bytes: Vec<u8>,
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let format = Format::all().cycle().nth(case.format.into()).unwrap();
    let (call, [m, n, k], rng) = (case.call, case.sizes.get(format.block_len()), &mut Rng::with_seed(1));
    let (period, count) = ([&case.bytes[..], &[0]].concat(), call.matrices() * n * k);
    let len = count / format.block_len() * format.block_bytes();
    let bytes: Box<[u8]> = period.repeat(len.div_ceil(period.len()))[..len].into();
    if let Ok(wild) = Blocks::new(format, &bytes, &case.wild_shape.map(Number::get)) {
        wild.dequantize(&mut vec![0.0; count]).unwrap();
    }

    // The bytes repeat, so these blocks are all that there are.
    let distinct = (len / format.block_bytes()).min(period.len());
    let mut decoded = vec![0.0; distinct * format.block_len()];
    let first = Blocks::new(format, &bytes[..distinct * format.block_bytes()], &[decoded.len()]).unwrap();
    first.dequantize(&mut decoded).unwrap();
    for target in [Format::Q8_0, Format::Q4_0] {
        let outcome =
            target.quantize(&decoded, &mut vec![0; decoded.len() / target.block_len() * target.block_bytes()]);
        assert!(outcome.is_err() || decoded.iter().all(|weight| weight.is_finite()));
    }

    let w = Blocks::new(format, &bytes, &call.weights_shape(n, k)).unwrap();
    let packed = Packed::for_tier(w, case.options.tier()).unwrap();
    let matmul = case.options.matmul().f32_activations(case.f32_activations);
    let x = Matrix::new([m, k], case.layouts[0], || {
        (rng.f32() - 0.5) * if case.outliers.is_some_and(|gap| rng.u8(..=gap) == 0) { 1000.0 } else { 1.0 }
    });
    let x = x.view();
    // The accuracy is promised for finite scales up to 2^100. The rest must only be safe.
    let is_tame = decoded.iter().all(|weight| weight.abs() < 1e25)
        && (format != Format::MXFP4 || bytes.iter().step_by(format.block_bytes()).all(|&exponent| exponent <= 227));
    let check = |y: &Matrix<f32>, outcomes, expect: &dyn Fn([usize; 2], f32) -> _| {
        if is_tame {
            y.assert_became(outcomes, expect);
        }
    };
    if case.on_the_left && call == Call::Plain {
        let (y, oracle) = (Matrix::new([n, m], case.layouts[1], || 7.0), Oracle::new(&matmul, w, x.t()).unwrap());
        let outcomes = [y.after(&|y| matmul.run(w, x.t(), y)), y.after(&|y| matmul.run(packed.view(), x.t(), y))];
        check(&y, outcomes, &|index, previous| call.expect(&oracle, index, previous));
    } else {
        let y = Matrix::new(call.output_shape(m, n), case.layouts[1], || 7.0);
        let oracle = Oracle::new(&matmul, x, w.t()).unwrap();
        let outcomes =
            [y.after(&|y| call.run(&matmul, x, w.t(), y)), y.after(&|y| call.run(&matmul, x, packed.t(), y))];
        check(&y, outcomes, &|index, previous| call.expect(&oracle, index, previous));
    }
});
