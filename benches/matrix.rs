//! Every tier × operand types × shape, for Y[m, n] = X[m, k] · W[n, k]ᵀ. Ids read `types/tier/shape`, and
//! throughput counts operations, 2·m·n·k. `table.py` turns the results into a table.

use std::cell::LazyCell;
use std::hint::black_box;
use std::iter::repeat_with;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{Bencher, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use fastrand::Rng;
use tiermul::{Blocks, Element, Format, Matmul, Product, Tier, View, ViewMut, bf16, f16};

#[derive(Clone, Copy, PartialEq)]
enum Weights {
    /// W[n, k], as model files store it.
    RowMajor,
    /// Stored as [k, n].
    Transposed,
}

const SHAPES: &[([usize; 3], Weights)] = &[
    // Tiny: a vector times a 3 × 3 matrix in either major, then cubes.
    ([1, 3, 3], Weights::RowMajor),
    ([1, 3, 3], Weights::Transposed),
    ([4, 4, 4], Weights::RowMajor),
    ([8, 8, 8], Weights::RowMajor),
    ([16, 16, 16], Weights::RowMajor),
    ([33, 33, 33], Weights::RowMajor),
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
    let (unsigned, signed) = (|rng: &mut Rng| rng.u8(..), |rng: &mut Rng| rng.i8(..));
    let (half, brain) = (|rng: &mut Rng| f16::from_f32(float(rng)), |rng: &mut Rng| bf16::from_f32(float(rng)));
    bench_types::<_, _, f32>(&mut criterion, float, float);
    bench_types::<_, _, f64>(&mut criterion, double, double);
    bench_types::<_, _, f32>(&mut criterion, float, half);
    bench_types::<_, _, f32>(&mut criterion, float, brain);
    bench_types::<_, _, f16>(&mut criterion, half, half);
    bench_types::<_, _, bf16>(&mut criterion, brain, brain);
    bench_types::<_, _, i32>(&mut criterion, unsigned, unsigned);
    bench_types::<_, _, i32>(&mut criterion, unsigned, signed);
    bench_types::<_, _, i32>(&mut criterion, signed, unsigned);
    bench_types::<_, _, i32>(&mut criterion, signed, signed);
    bench_types::<_, _, f32>(&mut criterion, float, unsigned);
    bench_types::<_, _, f32>(&mut criterion, float, signed);
    for format in Format::all() {
        bench_format(&mut criterion, format, false);
        bench_format(&mut criterion, format, true);
    }
    criterion.final_summary();
}

fn bench_types<X: Element, W: Element, Y: Element + Default>(
    criterion: &mut Criterion,
    random_x: fn(&mut Rng) -> X,
    random_w: fn(&mut Rng) -> W,
) where
    for<'a> View<'a, X>: Product<View<'a, W>, Y>,
{
    let mut group = criterion.benchmark_group(format!("{}x{}", short_name::<X>(), short_name::<W>()));
    for &([m, n, k], weights) in SHAPES {
        let (suffix, w_strides) = match weights {
            Weights::RowMajor => ("", [k as isize, 1]),
            Weights::Transposed => ("-transposed", [1, n as isize]),
        };
        // Lazy, so that a filtered run fills only what it times.
        let data = LazyCell::new(|| (random_values(m * k, random_x), random_values(n * k, random_w)));
        let mut y = vec![Y::default(); m * n];
        bench_tiers(&mut group, [m, n, k], suffix, |bencher, matmul| {
            let x = View::new(&data.0, &[m, k]).unwrap();
            let w = View::strided(&data.1, 0, &[n, k], &w_strides).unwrap().t();
            bencher.iter(|| matmul.run(x, w, ViewMut::new(black_box(&mut y), &[m, n]).unwrap()).unwrap());
        });
    }
}

fn bench_format(criterion: &mut Criterion, format: Format, f32_activations: bool) {
    let mode = if f32_activations { "-unquantized" } else { "" };
    let mut group = criterion.benchmark_group(format!("f32x{format}{mode}"));
    for &([m, n, k], _) in SHAPES.iter().filter(|(_, weights)| *weights == Weights::RowMajor) {
        let k = k.next_multiple_of(format.block_len());
        // No kernel branches on a weight, so one block serves for all.
        let blocks = n * k / format.block_len();
        let data = LazyCell::new(|| (random_values(m * k, float), ordinary_block(format).repeat(blocks)));
        let mut y = vec![0.0_f32; m * n];
        bench_tiers(&mut group, [m, n, k], "", |bencher, matmul| {
            let matmul = matmul.f32_activations(f32_activations);
            let (x, w) = (View::new(&data.0, &[m, k]).unwrap(), Blocks::new(format, &data.1, &[n, k]).unwrap());
            bencher.iter(|| matmul.run(x, w.t(), ViewMut::new(black_box(&mut y), &[m, n]).unwrap()).unwrap());
        });
    }
}

fn bench_tiers(
    group: &mut BenchmarkGroup<WallTime>,
    [m, n, k]: [usize; 3],
    suffix: &str,
    mut bench: impl FnMut(&mut Bencher, Matmul),
) {
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(2 * (m * n * k) as u64));
    for tier in Tier::available() {
        let id = BenchmarkId::new(tier.name(), format!("{m}x{n}x{k}{suffix}"));
        group.bench_function(id, |bencher| bench(bencher, Matmul::new().tier(tier)));
    }
}

fn short_name<T>() -> &'static str {
    std::any::type_name::<T>().rsplit("::").next().unwrap()
}

fn float(rng: &mut Rng) -> f32 {
    rng.f32() - 0.5
}

fn double(rng: &mut Rng) -> f64 {
    rng.f64() - 0.5
}

/// Random bytes whose weights are near 1 in size, since subnormals and NaNs can change the timing.
fn ordinary_block(format: Format) -> Vec<u8> {
    let mut rng = Rng::with_seed(1);
    let mut weights = vec![0.0_f32; format.block_len()];
    let is_ordinary = |block: &Vec<u8>| {
        Blocks::new(format, block, &[1, format.block_len()]).unwrap().dequantize(&mut weights).unwrap();
        (1.0..100.0).contains(&weights.iter().map(|weight| weight.abs()).sum::<f32>())
    };
    repeat_with(|| (0..format.block_bytes()).map(|_| rng.u8(..)).collect()).find(is_ordinary).unwrap()
}

fn random_values<T>(len: usize, random: fn(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    repeat_with(|| random(&mut rng)).take(len).collect()
}
