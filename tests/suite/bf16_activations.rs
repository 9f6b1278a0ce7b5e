//! The option that rounds activations to bf16, and the default that doesn't.

use tiermul::oracle::Oracle;
use tiermul::{Error, ErrorKind, Matmul, Packed, PackedView, Product, Tier, View, ViewMut, bf16, f16};

use crate::errors::assert_refused;
use crate::harness::calls::{Pack, product, run};
use crate::harness::expectation::Expectation;
use crate::harness::problem::{Problem, matrix_sizes, small_sizes};
use crate::harness::sample::Sample;
use crate::harness::{cpu, for_all, for_each_pairing};
use crate::layers::properties::blame;

const ROUNDING: Matmul = Matmul::new().bf16_activations(true);

/// A shape for vectors, and one for matrix instructions.
const SIZES: [[usize; 3]; 2] = [[1, 3, 160], [37, 98, 160]];

/// An emulated CPU is there for the tiers in its row, but the lower ones' instructions for bf16 run on no other.
fn tiers() -> Vec<Tier> {
    Tier::available().filter(|tier| cpu::tiers().contains(tier) || cpu::multiplies_bf16(*tier)).collect()
}

fn match_the_oracle<X: Sample, W: Pack, Y: Sample>()
where
    for<'a, 'b> View<'a, X>: Product<View<'b, W>, Y> + Product<PackedView<'b, W>, Y>,
    for<'a, 'b> View<'a, W>: Product<View<'b, X>, Y>,
{
    let check = |problem: Problem| {
        let problem = Problem { bf16_activations: true, m: problem.m.or(Some(1)), n: problem.n.or(Some(1)), ..problem };
        let ((x, w), matmul) = (problem.operands::<X, W>(), problem.matmul());
        let (x, w) = (x.view(), w.view());
        let oracle = Oracle::<View<X>, View<W>, Y>::new(&matmul, x, w)?;
        let expectation =
            Expectation::new(problem.output(), |index, previous| oracle.expect(index, previous)).on(tiers());
        expectation.check(|tier, y| run(matmul.tier(tier), x, w, y)).map_err(blame("plain"))?;
        expectation.check(|tier, y| run(matmul.tier(tier), w.t(), x.t(), y.t())).map_err(blame("weights first"))?;
        expectation.check(|tier, y| run(matmul, x, W::pack(w.t(), tier)?.t(), y)).map_err(blame("packed"))
    };
    for_all(240, Problem::all::<Y>(small_sizes()), check);
    if tiers().into_iter().any(cpu::multiplies_bf16) {
        for_all(200, Problem::all::<Y>(matrix_sizes()), check);
    }
}
for_each_pairing! { match_the_oracle:
    f32_bf16: f32, tiermul::bf16 => f32;
    bf16_bf16: tiermul::bf16, tiermul::bf16 => tiermul::bf16;
}

/// The one value of all outputs, where each row of both operands has these values and then zeros.
fn sum_of<X: Sample + Default>(matmul: Matmul, [m, n, k]: [usize; 3], x: &[X], w: &[bf16]) -> f32
where
    for<'a, 'b> View<'a, X>: Product<View<'b, bf16>, f32>,
{
    fn rows<T: Copy + Default>(count: usize, len: usize, start: &[T]) -> Vec<T> {
        [start, &vec![T::default(); len - start.len()]].concat().repeat(count)
    }
    let (x, w) = (rows(m, k, x), rows(n, k, w));
    let y: Vec<f32> = product(matmul, View::new(&x, &[m, k]).unwrap(), View::new(&w, &[n, k]).unwrap().t(), &[m, n]);
    assert!(y.iter().all(|sum| sum.bits() == y[0].bits()));
    y[0]
}

#[test]
fn activations_go_to_the_nearest_bf16_with_ties_to_even() {
    let nan_in_its_last_bit = f32::from_bits(f32::INFINITY.to_bits() + 1);
    for (tier, sizes) in tiers().into_iter().flat_map(|tier| SIZES.map(|sizes| (tier, sizes))) {
        for (x, rounded) in [
            (257.0, 256.0),
            (257.001, 258.0),
            (-259.0, -260.0),
            (f32::MAX, f32::INFINITY),
            (nan_in_its_last_bit, f32::NAN),
            (f32::from_bits(u32::MAX), f32::NAN),
        ] {
            let found = sum_of(ROUNDING.tier(tier), sizes, &[x], &[bf16::ONE]);
            assert_eq!(found.bits(), rounded.bits(), "{x} became {found} on {tier}, {sizes:?}");
        }
    }
}

/// Each of these would be wrong on one of the instructions for bf16.
#[test]
fn the_default_keeps_subnormals_and_rounds_sums_to_nearest() {
    let power = |exponent| bf16::from_f64(2_f64.powi(exponent));
    for (tier, sizes) in tiers().into_iter().flat_map(|tier| SIZES.map(|sizes| (tier, sizes))) {
        let matmul = Matmul::new().tier(tier);
        for (x, w, sum) in [
            (&[power(100)][..], &[power(-130)][..], power(-30)),
            (&[power(-130)], &[power(100)], power(-30)),
            (&[power(-65)], &[power(-65)], power(-130)),
            (&[bf16::ONE, power(-30)], &[bf16::ONE; 2], bf16::ONE),
        ] {
            assert_eq!(sum_of(matmul, sizes, x, w), sum.to_f32(), "{x:?} by {w:?} on {tier}, {sizes:?}");
        }
        assert_eq!(sum_of(matmul, sizes, &[257_f32], &[bf16::ONE]), 257.0, "on {tier}, {sizes:?}");
    }
}

#[test]
fn the_oracle_allows_the_rounded_product_and_not_the_exact_one() -> Result<(), Error> {
    let (x, w) = (View::new(&[257_f32], &[1])?, View::new(&[bf16::ONE], &[1])?);
    let expected = Oracle::<_, _, f32>::new(&ROUNDING, x, w)?.expect(&[], 0.0).unwrap();
    assert_eq!([256.0, 256.001, 257.0].map(|found| expected.admits(found)), [true, false, false]);
    Ok(())
}

/// x86 flushes it before rounding, and the others round it up to a normal number.
#[test]
fn the_oracle_allows_the_greatest_subnormal_to_count_or_not() -> Result<(), Error> {
    let (x, w) = ([f32::MIN_POSITIVE.next_down()], [bf16::from_f32(2_f32.powi(100))]);
    let oracle = Oracle::<_, _, f32>::new(&ROUNDING, View::new(&x, &[1])?, View::new(&w, &[1])?)?;
    for (tier, sizes) in tiers().into_iter().flat_map(|tier| SIZES.map(|sizes| (tier, sizes))) {
        let found = sum_of(ROUNDING.tier(tier), sizes, &x, &w);
        assert!(oracle.expect(&[], 0.0).unwrap().admits(found), "{found} on {tier}, {sizes:?}");
    }
    Ok(())
}

#[test]
fn experts_take_it_too() -> Result<(), Error> {
    let [m, n, k] = SIZES[1];
    let (x, w) = (vec![257_f32; m * k], [vec![bf16::ONE; n * k], vec![-bf16::ONE; n * k]].concat());
    let indices = Vec::from_iter((0..m).map(|row| i32::from(row == 5)));
    for tier in tiers() {
        let (mut y, indices) = (vec![f32::NAN; m * n], View::new(&indices, &[m])?);
        let (x, w) = (View::new(&x, &[m, k])?, View::new(&w, &[2, n, k])?);
        ROUNDING.tier(tier).run_indexed(x, w.t(), indices, ViewMut::new(&mut y, &[m, n])?)?;
        let sum = |row| if row == 5 { -256.0 } else { 256.0 } * k as f32;
        assert!(y.iter().enumerate().all(|(at, &found)| found == sum(at / n)), "on {tier}");
    }
    Ok(())
}

#[test]
fn other_products_refuse_it() -> Result<(), Error> {
    let (float, half) = (View::new(&[1_f32], &[1, 1])?, View::new(&[f16::ONE], &[1, 1])?);
    let (brain, packed, mut y) = (View::new(&[bf16::ONE], &[1, 1])?, Packed::new(float)?, [7_f32]);
    let mut refused = |call: &dyn Fn(ViewMut<f32>) -> Result<(), Error>| {
        assert_refused(ErrorKind::Option, &["bf16_activations", "bf16 weights"], || {
            call(ViewMut::new(&mut y, &[1, 1])?)
        });
    };
    refused(&|y| ROUNDING.run(float, float, y));
    refused(&|y| ROUNDING.run(half, brain, y));
    refused(&|y| ROUNDING.run(brain, packed.t(), y));
    refused(&|y| ROUNDING.run_indexed(brain, float.insert_axis(0)?, View::new(&[0], &[1])?, y));
    refused(&|_| Oracle::<_, _, f32>::new(&ROUNDING, float, float).map(drop));
    assert_eq!(y, [7.0]);
    Ok(())
}
