//! Shapes that cross the edges of real cache blocks, and offsets beyond 32 bits.

use proptest::prelude::*;
use tiermul::{Matmul, Product, View, ViewMut};

use crate::harness::problem::sizes_up_to;
use crate::harness::sample::Sample;
use crate::harness::{cpu, for_each_pairing};
use crate::properties::check_against_oracle;

fn matches_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let sizes = prop_oneof![
        sizes_up_to([1, 1200, 1200]),
        sizes_up_to([40, 300, 1500]),
        sizes_up_to([24, 40, 12_000]),
    ];
    check_against_oracle::<A, B, C>(30, sizes);
}
for_each_pairing!(matches_the_oracle);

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
#[ignore = "needs 8.6 GB"]
fn an_output_may_have_over_2_to_the_31_elements() {
    const SIZE: usize = 46_341;
    let (ones, mut c) = (vec![1f32; SIZE * 64], vec![0f32; SIZE * SIZE]);
    let a = View::new(&ones, &[SIZE, 64]).unwrap();
    tiermul::matmul(a, a.t(), ViewMut::new(&mut c, &[SIZE, SIZE]).unwrap()).unwrap();
    assert!(c.iter().all(|&sum| sum == 64.0));
}
