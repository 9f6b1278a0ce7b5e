//! Every tier × operand types × shape, for Y[m, n] = X[m, k] · W[n, k]ᵀ. Ids read `types/tier/shape`, and
//! throughput counts operations, 2·m·n·k. `table.py` turns the results into a table.

use std::cell::LazyCell;
use std::hint::black_box;
use std::iter::repeat_with;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use fastrand::Rng;
use tiermul::{Element, Matmul, Product, Tier, View, ViewMut};

#[derive(Clone, Copy)]
enum Weights {
    /// W[n, k], as model files store it.
    RowMajor,
    /// Stored as [k, n].
    Transposed,
}

const SHAPES: &[([usize; 3], Weights)] = &[
    ([16, 16, 16], Weights::RowMajor),
    ([64, 64, 64], Weights::RowMajor),
    // A remainder along every axis.
    ([127, 127, 127], Weights::RowMajor),
    ([256, 256, 256], Weights::RowMajor),
    ([1024, 1024, 1024], Weights::RowMajor),
    // A language model's layer: one token, a short draft, and a prompt.
    ([1, 6912, 1152], Weights::RowMajor),
    ([7, 6912, 1152], Weights::RowMajor),
    ([512, 6912, 1152], Weights::RowMajor),
    ([1, 2048, 2048], Weights::Transposed),
];

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(10)
        .configure_from_args();
    let (float, unsigned, signed) =
        (|rng: &mut Rng| rng.f32() - 0.5, |rng: &mut Rng| rng.u8(..), |rng: &mut Rng| rng.i8(..));
    bench_types::<_, _, f32>(&mut criterion, float, float);
    bench_types::<_, _, i32>(&mut criterion, unsigned, unsigned);
    bench_types::<_, _, i32>(&mut criterion, unsigned, signed);
    bench_types::<_, _, i32>(&mut criterion, signed, unsigned);
    bench_types::<_, _, i32>(&mut criterion, signed, signed);
    bench_types::<_, _, f32>(&mut criterion, float, unsigned);
    bench_types::<_, _, f32>(&mut criterion, float, signed);
    criterion.final_summary();
}

fn bench_types<X: Element, W: Element, Y: Element + Default>(
    criterion: &mut Criterion,
    random_x: fn(&mut Rng) -> X,
    random_w: fn(&mut Rng) -> W,
) where
    for<'a> View<'a, X>: Product<View<'a, W>, Y>,
{
    let types = format!("{}x{}", std::any::type_name::<X>(), std::any::type_name::<W>());
    let mut group = criterion.benchmark_group(types);
    group.sampling_mode(SamplingMode::Flat);
    for &([m, n, k], weights) in SHAPES {
        let (suffix, w_strides) = match weights {
            Weights::RowMajor => ("", [k as isize, 1]),
            Weights::Transposed => ("-transposed", [1, n as isize]),
        };
        // Lazy, so that a filtered run fills only what it times.
        let data = LazyCell::new(|| (random_values(m * k, random_x), random_values(n * k, random_w)));
        let mut y = vec![Y::default(); m * n];
        group.throughput(Throughput::Elements(2 * (m * n * k) as u64));
        for tier in Tier::available() {
            let matmul = Matmul::new().tier(tier);
            group.bench_function(BenchmarkId::new(tier.name(), format!("{m}x{n}x{k}{suffix}")), |bencher| {
                let x = View::new(&data.0, &[m, k]).unwrap();
                let w = View::strided(&data.1, 0, &[n, k], &w_strides).unwrap().t();
                bencher.iter(|| matmul.run(x, w, ViewMut::new(black_box(&mut y), &[m, n]).unwrap()).unwrap());
            });
        }
    }
    group.finish();
}

fn random_values<T>(len: usize, random: fn(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    repeat_with(|| random(&mut rng)).take(len).collect()
}
