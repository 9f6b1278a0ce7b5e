//! Batches and indexed products with large matrices, or with very many.

use tiermul::{Error, Format, Matmul, Product, View, ViewMut};

use crate::batches::{check_batches, check_block_batches};
use crate::harness::batches::batched_problems;
use crate::harness::problem::small_sizes;
use crate::harness::sample::Sample;
use crate::harness::{allocator, cpu, for_each_pairing};
use crate::indexed::{assert_last_index_checked, check_indexed, check_indexed_blocks};

/// Indexed rows are sorted by expert this many at a time.
const SORTED_ROWS: usize = 16_384;

fn every_path_matches_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a, 'b> View<'a, A>: Product<View<'b, B>, C>,
{
    check_batches::<A, B, C>(80, batched_problems::<C>(12, small_sizes()));
    check_indexed::<A, B, C>(80, small_sizes());
    check_indexed::<A, B, C>(3, [SORTED_ROWS + 1..=SORTED_ROWS + 99, 1..=2, 1..=3]);
}
for_each_pairing! { every_path_matches_the_oracle:
    floats: f32, f32 => f32;
    doubles: f64, f64 => f64;
    widened: f32, i8 => f32;
    bytes: u8, i8 => i32;
    narrow_output: tiermul::bf16, tiermul::bf16 => tiermul::bf16;
}

#[test]
fn batches_of_blocks_match_the_oracle() {
    check_block_batches(12, 64, [1..=2usize, 1..=3, 1..=64]);
    check_block_batches(12, 6, [1..=6usize, 1..=20, 1..=300]);
}

#[test]
fn indexed_blocks_match_the_oracle() {
    check_indexed_blocks(10, [1..=16usize, 1..=20, 1..=300]);
}

#[test]
fn indexed_blocks_may_have_many_rows() -> Result<(), Error> {
    let (m, format) = (2 * SORTED_ROWS + 5, Format::Q8_0);
    // With 127 as the largest of each block, quantizing changes nothing.
    let block = |second: usize| [[127.0, second as f32].as_slice(), &[0.0; 30]].concat();
    let (x, mut bytes) = ((0..m).flat_map(|row| block(row % 101)).collect::<Vec<_>>(), [0; 3 * 34]);
    format.quantize(&[1, 2, 3].map(block).concat(), &mut bytes)?;
    let (x, w) = (View::new(&x, &[m, 32])?, tiermul::Blocks::new(format, &bytes, &[3, 1, 32])?);
    let indices: Vec<_> = (0..m as i32).map(|row| row % 3).collect();
    let expected: Vec<_> = (0..m).map(|row| (127 * 127 + row % 101 * (row % 3 + 1)) as f32).collect();
    for tier in cpu::tiers() {
        let mut y = vec![f32::NAN; m];
        Matmul::new().tier(tier).run_indexed(x, w.t(), View::new(&indices, &[m])?, ViewMut::new(&mut y, &[m, 1])?)?;
        assert!(y == expected, "on {tier}");
    }
    Ok(())
}

#[test]
fn a_late_index_is_checked_before_any_write() {
    assert_last_index_checked(SORTED_ROWS + 1);
}

#[test]
fn a_million_tiny_products_need_no_scratch() -> Result<(), Error> {
    const COUNT: usize = 1_000_000;
    // Seven matrices and seven vectors, over and over.
    let numbers: Vec<_> = (0..7 * 9).map(|at| (at * at % 31) as f32).collect();
    let row_sum = |row: usize| (0..3).map(|k| numbers[3 * row + k] * numbers[row / 3 * 3 + k]).sum::<f32>();
    let sums: Vec<_> = (0..7 * 3).map(row_sum).collect();
    let [a, b, expected] = [&numbers, &numbers[..7 * 3], &sums].map(|seven| seven.repeat(COUNT.div_ceil(7)));
    let (a, b) = (View::new(&a[..9 * COUNT], &[COUNT, 3, 3])?, View::new(&b[..3 * COUNT], &[COUNT, 3, 1])?);
    for tier in cpu::tiers() {
        let mut c = vec![f32::NAN; 3 * COUNT];
        let run = || Matmul::new().tier(tier).run(a, b, ViewMut::new(&mut c, b.shape())?);
        allocator::on_new_thread(|| allocator::exhausted(run))?;
        assert!(c == expected[..3 * COUNT], "on {tier}");
    }
    Ok(())
}
