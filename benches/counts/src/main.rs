//! Counts the instructions in one call on each main path. Shapes are `[m, n, k]`, for Y[m, n] = X[m, k] · W[n, k]ᵀ.

#![allow(missing_docs, reason = "gungraun's macros declare public items")]

mod calls;

use calls::{Call, Weights, blocks, plain, tiny, tiny_planned};
use gungraun::{LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main};
use tiermul::f16;

#[library_benchmark]
#[bench::f32_large(plain::<f32, f32, f32>([192, 192, 384], Weights::Rows))]
#[bench::f32_odd(plain::<f32, f32, f32>([67, 67, 67], Weights::Rows))]
#[bench::f32_few_rows(plain::<f32, f32, f32>([7, 256, 512], Weights::Rows))]
#[bench::f32_few_rows_transposed(plain::<f32, f32, f32>([7, 256, 512], Weights::Columns))]
#[bench::f32_matvec(plain::<f32, f32, f32>([1, 256, 512], Weights::Rows))]
#[bench::f32_matvec_transposed(plain::<f32, f32, f32>([1, 256, 512], Weights::Columns))]
#[bench::f32_packed(plain::<f32, f32, f32>([48, 256, 512], Weights::Packed))]
#[bench::f32_packed_matvec(plain::<f32, f32, f32>([1, 256, 512], Weights::Packed))]
#[bench::f64_large(plain::<f64, f64, f64>([96, 192, 384], Weights::Rows))]
#[bench::f16_large(plain::<f32, f16, f32>([192, 192, 384], Weights::Rows))]
#[bench::f16_matvec(plain::<f32, f16, f32>([1, 256, 512], Weights::Rows))]
#[bench::int8_large(plain::<u8, i8, i32>([192, 192, 384], Weights::Rows))]
#[bench::int8_matvec(plain::<u8, i8, i32>([1, 256, 512], Weights::Rows))]
#[bench::int8_matvec_transposed(plain::<u8, i8, i32>([1, 256, 512], Weights::Columns))]
#[bench::int8_packed(plain::<u8, i8, i32>([48, 256, 512], Weights::Packed))]
#[bench::q4_k_matvec(blocks("Q4_K", [1, 256, 1024], Weights::Rows))]
#[bench::q4_k_tile(blocks("Q4_K", [32, 256, 1024], Weights::Rows))]
#[bench::q4_k_packed_matvec(blocks("Q4_K", [1, 256, 1024], Weights::Packed))]
#[bench::q4_k_packed_tile(blocks("Q4_K", [32, 256, 1024], Weights::Packed))]
#[bench::q8_0_matvec(blocks("Q8_0", [1, 256, 1024], Weights::Rows))]
#[bench::q8_0_tile(blocks("Q8_0", [32, 256, 1024], Weights::Rows))]
#[bench::q8_0_packed_matvec(blocks("Q8_0", [1, 256, 1024], Weights::Packed))]
#[bench::q8_0_packed_tile(blocks("Q8_0", [32, 256, 1024], Weights::Packed))]
#[bench::dot(tiny([1, 1, 84]))]
#[bench::outer_product(tiny([136, 138, 1]))]
#[bench::tiny_1x3x3(tiny([1, 3, 3]))]
#[bench::tiny_1x3x3_planned(tiny_planned([1, 3, 3]))]
#[bench::tiny_4x4x4(tiny([4, 4, 4]))]
#[bench::tiny_4x4x4_planned(tiny_planned([4, 4, 4]))]
#[bench::tiny_16x16x16(tiny([16, 16, 16]))]
#[bench::tiny_16x16x16_planned(tiny_planned([16, 16, 16]))]
fn count(call: Call) {
    call();
}

library_benchmark_group!(name = paths, benchmarks = count);

// The best tier that valgrind runs.
main!(config = LibraryBenchmarkConfig::default().env("TIERMUL_TIER", "avx2"), library_benchmark_groups = paths);
