//! Scratch is bounded whatever the shape, and kept for the thread's next call.

use std::fmt::Debug;

use tiermul::{Blocks, Error, ErrorKind, Format, Matmul, Operand, Product, View, ViewMut};

use crate::harness::block_problem::Side;
use crate::harness::layout::Layout;
use crate::harness::sample::Sample;
use crate::harness::tensor::Tensor;
use crate::harness::weights::byte_len;
use crate::harness::{allocator, cpu, for_each_pairing};

const LIMIT_BYTES: usize = 8 << 20;

/// In each, a copy of some operand or of the output as f32 would pass the limit.
const SIZES: [[usize; 3]; 7] = [
    [1, 1, 2_200_000],
    [1, 2_200_000, 1],
    [1, 1500, 1500],
    [7, 7, 320_000],
    [17, 17, 130_000],
    [17, 1500, 1500],
    [1500, 1500, 17],
];

/// Blocks grow with the caches, so the largest caches are the worst case.
fn largest_caches() -> Matmul<'static> {
    Matmul::new().cache_sizes(usize::MAX, usize::MAX)
}

#[track_caller]
fn assert_bounded<A, B, C>(matmul: Matmul, a: A, b: B, c: &mut Tensor<C>)
where
    A: Product<B, C> + Debug + Sync,
    B: Operand + Debug + Sync,
    C: Sample,
{
    for tier in cpu::tiers() {
        let run = || matmul.tier(tier).run(a, b, c.view_mut()).unwrap();
        let peak = allocator::on_new_thread(|| allocator::measure(run).1.peak_bytes);
        assert!(peak < LIMIT_BYTES, "{tier} took {peak} bytes for {a:?} · {b:?}");
    }
}

fn stays_under_8_mib<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    for ([m, n, k], layout) in SIZES.into_iter().flat_map(|sizes| Layout::MAJORS.map(|layout| (sizes, layout))) {
        let a = Tensor::filled(&[m, k], Layout::ROW_MAJOR, A::POISON);
        let b = Tensor::filled(&[k, n], layout, B::POISON);
        let mut c = Tensor::filled(&[m, n], Layout::ROW_MAJOR, C::POISON);
        assert_bounded(largest_caches(), a.view(), b.view(), &mut c);
    }
}
for_each_pairing! { stays_under_8_mib:
    c32_c32: tiermul::Complex<f32>, tiermul::Complex<f32> => tiermul::Complex<f32>;
    floats: f32, f32 => f32;
    doubles: f64, f64 => f64;
    widened: f32, u8 => f32;
    bytes: i8, i8 => i64;
    narrow_output: tiermul::bf16, tiermul::bf16 => tiermul::bf16;
}

fn ones<T: Sample + From<u8>>(shape: &[usize]) -> Tensor<T> {
    Tensor::filled(shape, Layout::ROW_MAJOR, 1.into())
}

#[test]
fn a_deep_operand_is_packed_in_pieces() {
    for matmul in [Matmul::new(), largest_caches(), Matmul::new().cache_sizes(64, 1 << 20)] {
        let (w, x) = (ones::<f32>(&[16, 700_000]), ones::<f32>(&[700_000]));
        let reversed = View::strided(&x.buffer, 699_999, &[700_000], &[-1]).unwrap();
        assert_bounded(matmul, w.view(), reversed, &mut ones::<f32>(&[16]));

        let (a, b) = (ones::<f32>(&[16, 380_000]), ones::<f32>(&[380_000, 2]));
        assert_bounded(matmul, a.view(), b.view(), &mut ones::<f32>(&[16, 2]));

        let a = ones::<u8>(&[8, 1_400_000]);
        assert_bounded(matmul, a.view(), a.view().t(), &mut ones::<i32>(&[8, 8]));
    }
}

/// Gemma 3's output layer.
const OUTPUT_LAYER: [usize; 2] = [262_144, 1152];

#[test]
fn an_output_layer_runs_in_8_mib() {
    let ([n, k], format) = (OUTPUT_LAYER, Format::Q4_0);
    let bytes = vec![0; byte_len(format, &[n, k])];
    let w = Blocks::new(format, &bytes, &[n, k]).unwrap();
    assert_bounded(Matmul::new(), ones::<f32>(&[2, k]).view(), w.t(), &mut ones::<f32>(&[2, n]));
}

/// The scratch that a product asks for, read from its error when there is none. It then does no arithmetic.
fn requested_bytes(run: impl FnOnce() -> Result<(), Error> + Send) -> usize {
    let error = allocator::on_new_thread(|| allocator::exhausted(run)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Memory, "{error}");
    error.to_string().split(' ').find_map(|word| word.parse().ok()).unwrap()
}

#[test]
fn blocks_ask_for_under_8_mib() {
    let [n, k] = OUTPUT_LAYER;
    for [m, n, k] in [[1, n, k], [7, n, k], [512, n, k], [n, 17, k], [1, 17, 10_000_000], [17, 17, 1_000_000]] {
        for (format, tier) in cpu::formats_and_tiers() {
            let k = k.next_multiple_of(format.block_len());
            // No page of these is touched.
            let (bytes, x, mut y) = (vec![0; byte_len(format, &[n, k])], vec![0.0; m * k], vec![0.0; m * n]);
            let (w, x) = (Blocks::new(format, &bytes, &[n, k]).unwrap(), View::new(&x, &[m, k]).unwrap());
            for matmul in [largest_caches(), Matmul::new().cache_sizes(64, 1 << 20)] {
                for matmul in [false, true].map(|keep| matmul.tier(tier).f32_activations(keep)) {
                    let bytes = requested_bytes(|| Side::Right.run(matmul, x, w, ViewMut::new(&mut y, &[m, n])?));
                    assert!(bytes < LIMIT_BYTES, "{bytes} bytes for {m} tokens by {w:?} with {matmul:?}");
                }
            }
        }
    }
}

#[test]
fn a_second_call_allocates_nothing() {
    let a = Tensor::filled(&[70, 70], Layout::ROW_MAJOR, 1f32);
    for tier in cpu::tiers() {
        // Rows that run backwards must be packed.
        let (reversed, mut c) = (a.view().step_by(1, -1).unwrap(), a.clone());
        let mut run = || Matmul::new().tier(tier).run(reversed, reversed, c.view_mut()).unwrap();
        let allocated = allocator::on_new_thread(|| [(); 2].map(|()| allocator::measure(&mut run).1.allocations > 0));
        assert_eq!(allocated, [true, false], "on {tier}");
    }
}
