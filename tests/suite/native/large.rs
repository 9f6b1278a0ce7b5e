//! Shapes that cross the edges of real cache blocks, and offsets beyond 32 bits.

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::{Matmul, Product, View, ViewMut, bf16};

use crate::harness::block_problem::Side;
use crate::harness::layout::Layout;
use crate::harness::problem::sizes_up_to;
use crate::harness::sample::{Sample, Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights, byte_len};
use crate::harness::{cpu, for_each_pairing};
use crate::properties::check_against_oracle;

fn matches_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let sizes = prop_oneof![sizes_up_to([1, 1200, 1200]), sizes_up_to([40, 300, 1500]), sizes_up_to([24, 40, 12_000]),];
    check_against_oracle::<A, B, C>(30, sizes);
}
for_each_pairing!(matches_the_oracle);

#[test]
fn blocks_match_the_oracle() {
    let sizes = prop_oneof![
        [1..=1usize, 1..=1200, 1..=1200],
        [2..=8usize, 1..=200, 1..=1500],
        [200..=600usize, 1..=20, 1..=256],
        [1..=6usize, 1..=20, 1..=20_000],
    ];
    crate::blocks::properties::check_against_oracle(8, sizes);
}

/// A real vocabulary's size, which no vector's width divides. Its rows repeat, so its outputs must.
#[test]
fn blocks_may_have_151_669_rows() {
    let (n, period) = (151_669usize, 37);
    for format in tiermul::Format::all() {
        let (k, rng) = (format.block_len(), &mut Rng::with_seed(5));
        let few = Weights::random(format, &[period, k], Filling::RANDOM, 0, rng);
        let bytes = few.bytes().repeat(n.div_ceil(period));
        let all = Weights::new(format, &[n, k], &bytes[..byte_len(format, &[n, k])], 0);
        for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 2)]) {
            let x = Tensor::random(&[m, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
            let [few, all] =
                [&few, &all].map(|w| bits(&Side::Right.product(Matmul::new().tier(tier), x.view(), w.blocks())));
            let repeated = few.chunks(period).flat_map(|row| row.iter().cycle().take(n));
            assert!(repeated.eq(&all), "{format} on {tier} at m = {m}");
        }
    }
}

/// The buffers span 4 GiB each, but only the pages that are touched take memory.
#[cfg(target_pointer_width = "64")]
#[test]
fn offsets_may_exceed_32_bits() {
    const SIZE: usize = 17;
    const ROW_BYTES: usize = (1 << 28) + 64;
    let (mut a, mut c) = (vec![0u8; SIZE * ROW_BYTES], vec![0i32; SIZE * ROW_BYTES / 4]);
    for (row, value) in a.chunks_mut(ROW_BYTES).zip(1..) {
        row[..SIZE].fill(value);
    }
    let b = View::strided(&a, 0, &[SIZE, SIZE], &[ROW_BYTES as isize, 1]).unwrap().t();
    for tier in cpu::tiers() {
        for m in [1, 7, SIZE] {
            let a = View::strided(&a, 0, &[m, SIZE], &[ROW_BYTES as isize, 1]).unwrap();
            let output = ViewMut::strided(&mut c, 0, &[m, SIZE], &[ROW_BYTES as isize / 4, 1]).unwrap();
            Matmul::new().tier(tier).run(a, b, output).unwrap();
            for (row, i) in c.chunks_mut(ROW_BYTES / 4).zip(1..=m) {
                let expected: Vec<_> = (1..=SIZE).map(|j| (SIZE * i * j) as i32).collect();
                assert_eq!(row[..SIZE], expected, "on {tier} at m = {m}");
                row[..SIZE].fill(0);
            }
        }
    }
}

#[cfg(target_pointer_width = "64")]
#[test]
#[ignore = "needs 4.3 GB"]
fn an_output_may_have_over_2_to_the_31_elements() {
    const SIZE: usize = 46_341;
    let (ones, mut c) = (vec![bf16::ONE; SIZE * 64], vec![bf16::ZERO; SIZE * SIZE]);
    let a = View::new(&ones, &[SIZE, 64]).unwrap();
    tiermul::matmul(a, a.t(), ViewMut::new(&mut c, &[SIZE, SIZE]).unwrap()).unwrap();
    assert!(c.iter().all(|&sum| sum.to_f32() == 64.0));
}
