//! Conjugated and packed complex operands, and values that the oracle had no part in.

use proptest::prelude::*;
use tiermul::oracle::Oracle;
use tiermul::{Complex, Error, ErrorKind, Matmul, Multiplies, Packed, View, ViewMut};

use crate::errors::assert_refused;
use crate::harness::calls::{Pack, product, run};
use crate::harness::expectation::Expectation;
use crate::harness::problem::{Problem, small_sizes};
use crate::harness::{cpu, for_all};

type C32 = Complex<f32>;

fn conjugates_match_the_oracle<T: Pack + Multiplies>() {
    for_all(600, (Problem::all::<T>(small_sizes()), any::<[bool; 3]>()), |(problem, [conj_a, conj_b, halves])| {
        let problem = if halves && problem.seed % 2 == 0 { problem.halved() } else { problem };
        let ((a, b), matmul) = (problem.operands::<T, T>(), problem.matmul());
        let [a, b] = [(a.view(), conj_a), (b.view(), conj_b)].map(|(view, conj)| if conj { view.conj() } else { view });
        let oracle = Oracle::<_, _, T>::new(&matmul, a, b)?;
        let expectation = Expectation::new(problem.output(), |index, previous| oracle.expect(index, previous));
        expectation.check(|tier, c| run(matmul.tier(tier), a, b, c))?;
        expectation.check(|tier, c| run(matmul, a, T::pack(b.t(), tier)?.t(), c))
    });
}

#[test]
fn conjugated_c32_matches_the_oracle() {
    conjugates_match_the_oracle::<C32>();
}

#[test]
fn conjugated_c64_matches_the_oracle() {
    conjugates_match_the_oracle::<Complex<f64>>();
}

/// Small integers are exact, so `num_complex`'s own arithmetic is the reference.
#[test]
fn every_path_agrees_with_plain_complex_arithmetic() -> Result<(), Error> {
    let (mut rng, mut paths) = (fastrand::Rng::with_seed(15), std::collections::BTreeSet::new());
    let (alpha, beta) = (C32::new(2.0, -1.0), C32::new(-1.0, 3.0));
    for ([m, n, k], by_columns) in
        [[3, 4, 5], [1, 40, 70], [1, 2000, 6], [30, 35, 20]].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let [a, b, old] = [m * k, k * n, m * n]
            .map(|len| Vec::from_iter((0..len).map(|_| C32::new(rng.i8(-9..9).into(), rng.i8(-9..9).into()))));
        let element = |step: usize, column: usize| b[if by_columns { column * k + step } else { step * n + column }];
        let sum = |at: usize| (0..k).map(|step| a[at / n * k + step].conj() * element(step, at % n)).sum::<C32>();
        let expected = Vec::from_iter((0..m * n).map(|at| alpha * sum(at) + beta * old[at]));
        let (a, b) = (
            View::new(&a, &[m, k])?.conj(),
            if by_columns { View::new(&b, &[n, k])?.t() } else { View::new(&b, &[k, n])? },
        );
        for tier in cpu::tiers() {
            let mut c = old.clone();
            let matmul =
                Matmul::new().tier(tier).complex_alpha(Complex::new(2.0, -1.0)).complex_beta(Complex::new(-1.0, 3.0));
            let plan = matmul.plan(a, b, &ViewMut::new(&mut c, &[m, n])?)?;
            plan.run(a, b, ViewMut::new(&mut c, &[m, n])?)?;
            assert_eq!(c, expected, "{plan:?}");
            paths.insert(plan.path());
        }
    }
    assert_eq!(Vec::from_iter(paths), ["blocked", "dots", "streaming", "tiny"]);
    Ok(())
}

/// The trick with three multiplications loses the small part to the large one.
#[test]
fn a_small_imaginary_part_keeps_its_digits() -> Result<(), Error> {
    let number = [C32::new(1.0, 1e-20); 20 * 20];
    let a = View::new(&number, &[20, 20])?;
    for found in product::<_, _, C32>(Matmul::new(), a, a, &[20, 20]) {
        assert!((found.im / 40e-20 - 1.0).abs() < 1e-5, "{found}");
    }
    Ok(())
}

#[test]
fn conjugation_stays_with_a_view() -> Result<(), Error> {
    let (numbers, mut c) = ([C32::new(1.0, 2.0), C32::new(3.0, 4.0)], [C32::ZERO]);
    let view = View::new(&numbers, &[2])?;
    assert_eq!(view.conj().reshape(&[1, 2])?.t().slice(0, 1..2)?.get(&[0, 0]), Some(C32::new(3.0, -4.0)));
    assert_eq!(view.conj().conj().get(&[0]), Some(numbers[0]));
    assert_eq!(product::<_, _, C32>(Matmul::new(), view, Packed::new(view.conj())?.view(), &[]), [C32::from(30.0)]);

    let plan = Matmul::new().plan(view, view, &ViewMut::new(&mut c, &[])?)?;
    assert_refused(ErrorKind::Plan, &["a is conjugated"], || plan.run(view.conj(), view, ViewMut::new(&mut c, &[])?));
    let (turning, mut unread) = (Matmul::new().complex_beta(Complex::I), [std::mem::MaybeUninit::<C32>::uninit()]);
    assert_refused(ErrorKind::Option, &["uninitialised"], || {
        turning.run(view, view, ViewMut::uninit(&mut unread, &[])?)
    });
    Ok(())
}
