//! Outputs of which one triangle is computed.

use proptest::prelude::*;
use tiermul::{Error, ErrorKind, Format, Matmul, Product, Triangle, View, ViewMut};

use crate::errors::assert_refused;
use crate::harness::block_problem::{BlockProblem, Side, small_block_sizes};
use crate::harness::problem::{Problem, small_sizes};
use crate::harness::sample::{Sample, bits};
use crate::harness::{cpu, for_all, for_each_pairing};

fn match_the_oracle<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let squares = (1..=150usize, 1..=24usize).prop_map(|(side, k)| [side, side, k]);
    for_all(
        240,
        Problem::all::<C>(prop_oneof![2 => small_sizes(), 1 => squares]).prop_map(Problem::halved),
        |problem| {
            let (a, b) = problem.operands::<A, B>();
            problem.check::<_, _, C>(a.view(), b.view())
        },
    );
}
for_each_pairing! { match_the_oracle:
    f32_f32: f32, f32 => f32;
    f64_f64: f64, f64 => f64;
    f32_f16: f32, tiermul::f16 => f32;
    u8_i8: u8, i8 => i32;
}

#[test]
fn blocks_give_half_of_their_whole_product() {
    for_all(120, BlockProblem::all(Format::Q4_0, small_block_sizes()), |whole| {
        let (mut half, (x, w)) = (whole.clone(), whole.operands());
        half.dense = half.dense.halved();
        for tier in cpu::tiers() {
            let [before, mut all, mut some] = [(); 3].map(|()| half.dense.output::<f32>());
            whole.run(tier, x.view(), w.blocks(), all.view_mut())?;
            half.run(tier, x.view(), w.blocks(), some.view_mut())?;
            let (rows, columns) = (whole.dense.m.unwrap_or(1), whole.dense.n.unwrap_or(1));
            let [before, all, some] = [before, all, some].map(|output| bits(&output.elements()));
            for (at, &found) in some.iter().enumerate() {
                let (row, column) = (at / columns % rows, at % columns);
                // With the weights on the left, the product is the transpose of this output.
                let is_lower = (half.dense.triangle == Some(Triangle::Lower)) == matches!(half.side, Side::Right);
                let is_kept = if is_lower { column <= row } else { column >= row };
                prop_assert_eq!(found, if is_kept { all[at] } else { before[at] }, "on {} at {}", tier, at);
            }
        }
        Ok(())
    });
}

#[test]
fn a_triangle_needs_an_initialised_output_and_no_indices() -> Result<(), Error> {
    let (lower, a, mut unread) = (
        Matmul::new().triangle(Triangle::Lower),
        View::new(&[1_f32], &[1, 1])?,
        [std::mem::MaybeUninit::<f32>::uninit()],
    );
    assert_refused(ErrorKind::Option, &["triangle", "initialised"], || {
        lower.run(a, a, ViewMut::uninit(&mut unread, &[1, 1])?)
    });
    let plan = lower.plan(a, a, &ViewMut::new(&mut [0_f32], &[1, 1])?)?;
    assert_refused(ErrorKind::Option, &["triangle"], || plan.run(a, a, ViewMut::uninit(&mut unread, &[1, 1])?));
    assert_refused(ErrorKind::Option, &["triangle", "not indexed"], || {
        lower.run_indexed(a, a.insert_axis(0)?, View::new(&[0], &[1])?, ViewMut::new(&mut [0_f32], &[1, 1])?)
    });
    Ok(())
}
