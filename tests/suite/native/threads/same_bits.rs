//! No bit of any product depends on the number of threads.

use std::cell::RefCell;
use std::collections::BTreeSet;

use fastrand::Rng;
use tiermul::{
    Activation, Format, Matmul, Operand, Packed, Per, Product, Requantize, Rounding, Scale, Tier, View, ZeroPoint,
    bf16, f16,
};

use super::{Lender, random};
use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights};
use crate::harness::{cpu, for_each_pairing};

const ROWS: Layout = Layout::ROW_MAJOR;
const COLUMNS: Layout = Layout::COLUMN_MAJOR;
/// Outputs that are cut across their columns, their rows, and both. No size is whole tiles.
const OUTPUTS: [[usize; 2]; 5] = [[1, 1501], [1501, 1], [7, 701], [701, 19], [203, 211]];

/// Runs a product with the given options on the given tier, and returns the bits of its output.
type Run<'a> = Box<dyn Fn(Matmul, Tier) -> Vec<u64> + 'a>;

/// Makes the product for scales 1, 2, 4 and so on, until every tier has shared it among three threads or more,
/// and compares each such run with the serial one.
fn assert_same_bits<'a>(case: &str, make: &dyn Fn(usize) -> Run<'a>) {
    let mut unshared = cpu::tiers();
    for scale in (0..9).map(|power| 1 << power) {
        let run = make(scale);
        unshared.retain(|&tier| {
            let (matmul, lender) = (Matmul::new().tier(tier), Lender::default());
            let on_seven = run(matmul.threads(7).executor(&lender), tier);
            if lender.most_threads() < 3 {
                return true;
            }
            let serial = run(matmul, tier);
            let others = [
                ("7 lent threads", on_seven),
                ("2 lent threads", run(matmul.threads(2).executor(&lender), tier)),
                ("the pool", run(matmul.threads(3), tier)),
            ];
            for (threads, bits) in others {
                let differs = bits.iter().zip(&serial).position(|(one, other)| one != other);
                assert_eq!(differs, None, "{case} at scale {scale} on {tier} with {threads}");
            }
            false
        });
        if unshared.is_empty() {
            return;
        }
    }
    panic!("{case} is never shared on {unshared:?}");
}

thread_local! {
    /// The paths that this test's products have taken.
    static PATHS: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
}

#[track_caller]
fn assert_took(paths: &[&str]) {
    let taken = PATHS.take();
    assert!(paths.iter().all(|path| taken.contains(path)), "took only {taken:?}");
}

fn product<A: Product<B, C>, B: Operand, C: Sample>(matmul: Matmul, a: A, b: B, before: &Tensor<C>) -> Vec<u64> {
    let mut c = before.clone();
    let plan = matmul.plan(a, b, &c.view_mut()).unwrap();
    PATHS.with_borrow_mut(|paths| paths.insert(plan.path()));
    plan.run(a, b, c.view_mut()).unwrap();
    bits(&c.buffer)
}

fn depth(scale: usize) -> usize {
    100 * scale + 3
}

fn operands<A: Sample, B: Sample, C: Sample>(
    [m, n]: [usize; 2],
    scale: usize,
    [a, b, c]: [Layout; 3],
) -> (Tensor<A>, Tensor<B>, Tensor<C>) {
    (random(&[m, depth(scale)], a, 1), random(&[depth(scale), n], b, 2), random(&[m, n], c, 3))
}

/// Beta is 1 here and below, so a job that runs twice shows.
fn plain<A: Sample, B: Sample, C: Sample>()
where
    for<'v> View<'v, A>: Product<View<'v, B>, C>,
{
    for output in OUTPUTS {
        for (index, layouts) in [[ROWS; 3], [ROWS, COLUMNS, ROWS], [COLUMNS, ROWS, COLUMNS]].iter().enumerate() {
            assert_same_bits(&format!("{output:?} in layouts {index}"), &|scale| {
                let (a, b, c) = operands::<A, B, C>(output, scale, *layouts);
                Box::new(move |matmul, _| product(matmul.beta(1.0), a.view(), b.view(), &c))
            });
        }
    }
    assert_took(if size_of::<A>().min(size_of::<B>()) < 4 {
        &["dots", "blocked"]
    } else {
        &["dots", "streaming", "blocked"]
    });
}

for_each_pairing!(plain);

/// Too few outputs to cut, so the threads can only take pieces of the depth.
#[test]
fn deep_products() {
    for (output, layouts) in [
        ([16, 16], [COLUMNS, ROWS, ROWS]),
        ([1, 1], [ROWS; 3]),
        ([3, 5], [ROWS, COLUMNS, COLUMNS]),
        ([1, 60], [ROWS; 3]),
    ] {
        assert_same_bits(&format!("{output:?}"), &|scale| {
            let (a, b, c) = operands::<f32, f32, f32>(output, 32 * scale, layouts);
            Box::new(move |matmul, _| {
                product(matmul.alpha(0.3).beta(1.0).bias(Per::Tensor(1f32)), a.view(), b.view(), &c)
            })
        });
    }
    // More pieces than are summed at a time, each with a correction.
    assert_same_bits("bytes", &|scale| {
        let (a, b, c) = operands::<u8, i8, i64>([2, 3], 6000 * scale, [ROWS, COLUMNS, ROWS]);
        Box::new(move |matmul, _| {
            product(matmul.zero_points(ZeroPoint::Scalar(3), ZeroPoint::Scalar(-5)), a.view(), b.view(), &c)
        })
    });
}

#[test]
fn small_caches() {
    for output in OUTPUTS {
        assert_same_bits(&format!("{output:?}"), &|scale| {
            let (a, b, c) = operands::<f32, f32, f32>(output, scale, [COLUMNS, ROWS, ROWS]);
            Box::new(move |matmul, _| {
                product(matmul.cache_sizes(1024, 8192).alpha(0.3).beta(0.7), a.view(), b.view(), &c)
            })
        });
    }
}

#[test]
fn packed() {
    macro_rules! check {
        ($($x:ty, $w:ty => $y:ty;)*) => {$(
            for output in [[1, 1501], [7, 701], [203, 211]] {
                assert_same_bits(&format!("{} at {output:?}", stringify!($x, $w)), &|scale| {
                    let (x, w, y) = operands::<$x, $w, $y>(output, scale, [ROWS, COLUMNS, ROWS]);
                    Box::new(move |matmul, tier| {
                        let w = Packed::for_tier(w.view().t(), tier).unwrap();
                        product(matmul.beta(1.0), x.view(), w.t(), &y)
                    })
                });
            }
        )*};
    }
    check! {
        f32, f32 => f32;
        f64, f64 => f64;
        f32, f16 => f32;
        bf16, bf16 => bf16;
        f32, i8 => f32;
        u8, u8 => i32;
        u8, i8 => i32;
        i8, i8 => i32;
    }
    assert_took(&["packed"]);
}

#[test]
fn block_formats() {
    for (format, [m, n]) in Format::all().flat_map(|format| [[1, 701], [23, 203]].map(|output| (format, output))) {
        for (packed, f32_activations) in [(false, false), (true, false), (false, true), (true, true)] {
            let case = format!("{format} at {m}x{n}, packed {packed}, f32 activations {f32_activations}");
            assert_same_bits(&case, &|scale| {
                let w = Weights::random(format, &[n, 256 * scale], Filling::RANDOM, 0, &mut Rng::with_seed(1));
                let (x, y) = (random::<f32>(&[m, 256 * scale], ROWS, 2), random::<f32>(&[m, n], ROWS, 3));
                Box::new(move |matmul, tier| {
                    let matmul = matmul.beta(1.0).f32_activations(f32_activations);
                    match packed {
                        true => product(matmul, x.view(), Packed::for_tier(w.blocks(), tier).unwrap().t(), &y),
                        false => product(matmul, x.view(), w.blocks().t(), &y),
                    }
                })
            });
        }
    }
    assert_took(&["quantized", "blocked"]);
}

fn batched(case: &str, shapes: impl Fn(usize) -> [Vec<usize>; 3]) {
    for layout in [ROWS, COLUMNS] {
        assert_same_bits(case, &|scale| {
            let [a, b, c] = shapes(scale);
            let [a, b, c]: [Tensor<f32>; 3] = [random(&a, ROWS, 1), random(&b, layout, 2), random(&c, ROWS, 3)];
            Box::new(move |matmul, _| product(matmul.beta(1.0).grouped_heads(true), a.view(), b.view(), &c))
        });
    }
}

#[test]
fn batches() {
    // Matching, broadcast on either side, and grouped; with fewer entries than threads, and more.
    for [a, b] in [[2, 2], [13, 13], [5, 1], [1, 5], [12, 3]] {
        for [m, n] in [[1, 301], [45, 70]] {
            batched(&format!("{a} by {b} of {m}x{n}"), |scale| {
                [vec![a, m, depth(scale)], vec![b, depth(scale), n], vec![a.max(b), m, n]]
            });
        }
    }
}

#[test]
fn tiny_batches() {
    for [m, n, k] in [[3, 3, 3], [4, 1, 4], [17, 9, 33]] {
        // The broadcast keeps the two batch axes apart, so pieces end in the middle of the inner one.
        batched(&format!("{m}x{n}x{k}"), |scale| {
            [vec![5 * scale, 37, m, k], vec![1, 37, k, n], vec![5 * scale, 37, m, n]]
        });
    }
    assert_eq!(PATHS.take(), ["tiny"].into());
}

#[test]
fn indexed() {
    // Threads share each expert's columns, or its rows; they take whole experts; they take single rows.
    for [m, n, experts] in [[1, 701, 3], [301, 67, 3], [40, 19, 61], [900, 1, 61]] {
        let used = 2;
        let indices: Vec<_> = (0..m * used).map(|position| (position * position % 101 % experts) as i32).collect();
        let indices = View::new(&indices, &[m, used]).unwrap();
        for form in ["floats", "packed", "blocks"] {
            assert_same_bits(&format!("{form} at {m}x{n}"), &|scale| {
                let shape = [experts, n, 128 * scale];
                let (x, floats) = (random::<f32>(&[m, shape[2]], ROWS, 1), random::<f32>(&shape, ROWS, 2));
                let blocks = Weights::random(Format::Q4_0, &shape, Filling::RANDOM, 0, &mut Rng::with_seed(3));
                Box::new(move |matmul, tier| {
                    let (matmul, x, mut y) = (matmul.beta(1.0), x.view(), random::<f32>(&[m, used, n], ROWS, 4));
                    let packed = || Packed::for_tier(floats.view(), tier).unwrap();
                    match form {
                        "floats" => matmul.run_indexed(x, floats.view().t(), indices, y.view_mut()),
                        "packed" => matmul.run_indexed(x, packed().t(), indices, y.view_mut()),
                        _ => matmul.run_indexed(x, blocks.blocks().t(), indices, y.view_mut()),
                    }
                    .unwrap();
                    bits(&y.buffer)
                })
            });
        }
    }
}

/// Checks a product under the options that `layer` adds, which may use a value for each row and each column.
fn with_layer<A: Sample, B: Sample, C: Sample>(case: &str, layer: for<'a> fn(Matmul<'a>, &'a [Line; 2]) -> Matmul<'a>)
where
    for<'v> View<'v, A>: Product<View<'v, B>, C>,
{
    for (output, layout) in OUTPUTS.into_iter().flat_map(|output| [(output, ROWS), (output, COLUMNS)]) {
        let lines = &output.map(Line::new);
        assert_same_bits(&format!("{case} at {output:?}"), &|scale| {
            let (a, b, c) = operands::<A, B, C>(output, scale, [ROWS, layout, layout]);
            Box::new(move |matmul, _| product(layer(matmul, lines), a.view(), b.view(), &c))
        });
    }
}

/// Values that vary along one axis of the output, so that a job which takes another's shows.
struct Line {
    integers: Vec<i32>,
    floats: Vec<f32>,
}

impl Line {
    fn new(len: usize) -> Self {
        let mut rng = Rng::with_seed(len as u64);
        Self {
            integers: (0..len).map(|_| rng.i32(0..100)).collect(),
            floats: (0..len).map(|_| 0.5 + rng.f32()).collect(),
        }
    }
}

fn zero_points<'a>(matmul: Matmul<'a>, [rows, columns]: &'a [Line; 2]) -> Matmul<'a> {
    matmul.zero_points(ZeroPoint::Each(&rows.integers), ZeroPoint::Each(&columns.integers))
}

fn scaled<'a>(matmul: Matmul<'a>, lines: &'a [Line; 2]) -> Matmul<'a> {
    zero_points(matmul, lines).scales(Scale::Each(&lines[0].floats), Scale::Each(&lines[1].floats))
}

#[test]
fn float_epilogues() {
    with_layer::<f32, f32, f32>("a residual and GELU", |matmul, [_, columns]| {
        matmul.beta(1.0).bias(Per::Column(&columns.floats)).activation(Activation::Gelu)
    });
    with_layer::<f32, f32, f16>("SiLU into f16", |matmul, [rows, _]| {
        matmul.bias(Per::Row(&rows.floats)).activation(Activation::Silu)
    });
    with_layer::<f32, u8, f32>("dequantized weights", |matmul, [_, columns]| {
        let matmul = matmul.zero_points(ZeroPoint::Scalar(0), ZeroPoint::Each(&columns.integers));
        matmul.scales(Scale::Scalar(1.0), Scale::Each(&columns.floats))
    });
}

#[test]
fn integer_epilogues() {
    with_layer::<u8, u8, i32>("zero points", |matmul, lines| zero_points(matmul.beta(1.0), lines));
    with_layer::<u8, i8, f32>("scales", scaled);
    with_layer::<i8, i8, u8>("ONNX", |matmul, lines| {
        scaled(matmul, lines).requantize(Requantize::onnx(Per::Tensor(1e5), Per::Column(&lines[1].integers)))
    });
    with_layer::<i8, i8, i8>("TOSA", |matmul, [rows, columns]| {
        let rescale =
            Requantize::tosa(Per::Column(&columns.integers), Per::Tensor(18), Rounding::Single, Per::Tensor(1));
        matmul.bias(Per::Row(&rows.integers)).requantize(rescale)
    });
}
