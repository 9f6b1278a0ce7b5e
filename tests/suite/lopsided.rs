//! Shapes whose sides are drawn apart, in every major. They reach the loops for degenerate and narrow products.

use proptest::prelude::*;
use tiermul::{Matmul, Multiplies};

use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, bits};
use crate::harness::tensor::Tensor;
use crate::harness::{cpu, for_all};

/// Rows and columns repeat at these, which divide no tile, so that the sums are quick to work out.
const PERIODS: [usize; 2] = [7, 11];

fn shapes() -> impl Strategy<Value = [usize; 3]> {
    let side = || prop_oneof![1 => Just(1), 2 => 2..=16usize, 2 => 17..=128usize, 2 => 129..=1100usize, 1 => 1101..=40_000usize];
    let most = if cpu::emulated().is_some() { 1 << 13 } else { 1 << 17 };
    [side(), side(), side()].prop_filter("too large", move |&[m, n, k]| {
        [[m, n], [m, k], [n, k]].iter().all(|[rows, columns]| rows.saturating_mul(*columns) <= most)
    })
}

/// Small integers make every sum exact, in any order. The arguments convert them.
fn check<A: Sample + Multiplies<B, C>, B: Sample, C: Sample>(to_a: fn(u8) -> A, to_b: fn(u8) -> B, to_c: fn(i32) -> C) {
    let element = |line: usize, step: usize| ((line + 1) * (step % 1009 + 3) % 13) as u8;
    for_all(160, (shapes(), [0..2usize, 0..2, 0..2], 0..2i32), |([m, n, k], majors, beta)| {
        let [a, b, c] = majors.map(|major| Layout::MAJORS[major]);
        let a = Tensor::from_fn(&[m, k], a, |at| to_a(element(at[0] % PERIODS[0], at[1])));
        let b = Tensor::from_fn(&[k, n], b, |at| to_b(element(at[1] % PERIODS[1], at[0] + 1)));
        let sum = |i, j| (0..k).map(|step| i32::from(element(i, step) * element(j, step + 1))).sum::<i32>();
        let sums =
            Vec::from_iter((0..m.min(PERIODS[0])).map(|i| Vec::from_iter((0..n.min(PERIODS[1])).map(|j| sum(i, j)))));
        let old = |at: &[usize]| i32::from(element(at[0], at[1]));
        let expected =
            Tensor::from_fn(&[m, n], c, |at| to_c(sums[at[0] % PERIODS[0]][at[1] % PERIODS[1]] + beta * old(at)));
        let before = Tensor::from_fn(&[m, n], c, |at| to_c(old(at)));
        for tier in cpu::tiers() {
            let mut c = before.clone();
            Matmul::new().tier(tier).beta(beta.into()).run(a.view(), b.view(), c.view_mut())?;
            prop_assert!(bits(&c.buffer) == bits(&expected.buffer), "on {}", tier);
        }
        Ok(())
    });
}

#[test]
fn in_f32() {
    check(f32::from, f32::from, |sum| sum as f32);
}

#[test]
fn in_f64() {
    check(f64::from, f64::from, f64::from);
}

#[test]
fn in_bytes() {
    check(u8::from, u8::cast_signed, i32::from);
}
