//! Threads on one triangle of an output.

use proptest::prelude::*;
use tiermul::Complex;

use crate::harness::calls::run;
use crate::harness::for_all;
use crate::harness::problem::Problem;
use crate::harness::sample::{Sample, bits};

/// Large enough for threads, which cut the diagonal elsewhere.
fn threads_change_no_bit<T: Sample + tiermul::Multiplies>() {
    let sizes = (200..=330usize, 100..=200usize).prop_map(|(side, k)| [side, side, k]);
    for_all(12, Problem::all::<T>(sizes).prop_map(Problem::halved), |problem| {
        let (a, b) = problem.operands::<T, T>();
        let [alone, shared] = [1, 2].map(|threads| {
            let mut c = problem.output::<T>();
            run(problem.matmul().threads(threads), a.view(), b.view(), c.view_mut()).unwrap();
            bits(&c.buffer)
        });
        prop_assert!(alone == shared);
        Ok(())
    });
}

#[test]
fn in_f32() {
    threads_change_no_bit::<f32>();
}

#[test]
fn in_c64() {
    threads_change_no_bit::<Complex<f64>>();
}
