//! What a plan accepts runs, what it refuses writes nothing, and it runs only on operands like its own.

use std::mem::MaybeUninit;

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::oracle::Oracle;
use tiermul::{Blocks, Error, ErrorKind, Format, Matmul, Operand, Product, View, ViewMut, Workspace};

use crate::errors::assert_refused;
use crate::harness::batches::batched_problems;
use crate::harness::chain::spoil;
use crate::harness::expectation::Expectation;
use crate::harness::layout::{Layout, MAX_RANK};
use crate::harness::problem::{Problem, sizes_up_to};
use crate::harness::sample::{Sample, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights};
use crate::harness::{allocator, cpu, for_all, for_all_formats, for_each_pairing};

/// Problems and their three shapes, of which one shape or option is often wrong.
fn doubtful(problems: impl Strategy<Value = Problem>) -> impl Strategy<Value = (Problem, [Vec<usize>; 3])> {
    (problems, 0..10usize).prop_map(|(mut problem, fault)| {
        let mut shapes = problem.shapes();
        match fault {
            3 => problem.batches.grouped_heads ^= true,
            4 => problem.f32_activations = true,
            5 => problem.alpha = 0.5,
            6..=8 => spoil(&mut shapes[fault - 6], &mut Rng::with_seed(problem.seed)),
            _ => {}
        }
        shapes.iter_mut().for_each(|shape| shape.truncate(MAX_RANK));
        (problem, shapes)
    })
}

/// `suits` is whether the options and blocks are right. The oracle judges the shapes.
fn check_gate<A, B, C>(problem: &Problem, a: A, b: B, shape: &[usize], suits: bool) -> TestCaseResult
where
    A: Product<B, C>,
    B: Operand,
    C: Sample,
{
    let (matmul, before) = (problem.matmul(), problem.output_of::<C>(shape));
    let oracle = Oracle::<A, B, C>::new(&matmul, a, b).ok().filter(|oracle| suits && oracle.shape() == shape);
    let Some(oracle) = oracle else {
        for matmul in cpu::tiers().into_iter().map(|tier| matmul.tier(tier)) {
            let mut c = before.clone();
            let refusal = matmul.plan(a, b, &c.view_mut()).err();
            prop_assert!(refusal.is_some());
            prop_assert_eq!(matmul.run(a, b, c.view_mut()).err(), refusal);
            prop_assert!(bits(&c.buffer) == bits(&before.buffer));
        }
        return Ok(());
    };
    Expectation::new(before, |index, previous| oracle.expect(index, previous)).check(|tier, c| {
        let plan = matmul.tier(tier).plan(a, b, &c)?;
        let (result, usage) = allocator::measure(|| plan.run_in(&mut Workspace::new(), a, b, c));
        assert_eq!((plan.tier(), usage.peak_bytes), (tier, plan.scratch_bytes().next_multiple_of(64)));
        result
    })
}

fn the_gate_agrees_with_the_kernels<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let sizes = prop_oneof![[0..=3usize, 0..=3, 0..=3], sizes_up_to([2, 8, 50])];
    let problems = prop_oneof![Problem::all::<C>(&sizes), batched_problems::<C>(12, &sizes)];
    for_all(320, doubtful(problems), |(problem, [a, b, c])| {
        let (a, b) = (problem.a.tensor::<A>(&a, problem.seed), problem.b.tensor::<B>(&b, !problem.seed));
        let scales = C::ALPHAS.len() > 1;
        let suits = !problem.f32_activations && (scales || problem.alpha == 1.0);
        check_gate::<_, _, C>(&problem, a.view(), b.view(), &c, suits)
    });
}
for_each_pairing! { the_gate_agrees_with_the_kernels:
    floats: f32, f32 => f32;
    doubles: f64, f64 => f64;
    bytes: u8, i8 => i32;
    narrow_output: tiermul::bf16, tiermul::bf16 => tiermul::bf16;
}

#[test]
fn the_gate_agrees_with_the_block_kernels() {
    let problems = |format: Format| {
        let depth = format.block_len();
        doubtful(batched_problems::<f32>(4, [0..=2usize, 1..=4, depth..=depth]))
    };
    for_all_formats(16, problems, |format, (problem, [x, mut w, y])| {
        // Weights are stored with the depth last.
        if let [.., depth, columns] = &mut w[..] {
            std::mem::swap(depth, columns);
        }
        if !w.last().is_some_and(|depth| depth.is_multiple_of(format.block_len())) {
            prop_assert!(Blocks::new(format, &[], &w).is_err());
            return Ok(());
        }
        let w = Weights::random(format, &w, Filling::RANDOM, 1, &mut Rng::with_seed(problem.seed));
        let (x, w) = (problem.a.tensor::<f32>(&x, problem.seed), w.blocks());
        check_gate::<_, _, f32>(&problem, x.view(), w.t(), &y, true)?;
        check_gate::<_, _, f32>(&problem, x.view(), w, &y, w.shape().len() == 1)
    });
}

#[test]
fn a_plan_refuses_other_operands() -> Result<(), Error> {
    let (ones, mut c) = ([1f32; 18], [7f32; 9]);
    let a = View::new(&ones[..9], &[3, 3])?;
    let plan = Matmul::new().plan(a, a, &ViewMut::new(&mut c, &[3, 3])?)?;
    let others = [
        (a.t(), "has strides [1, 3]"),
        (a.step_by(0, -1)?, "has strides [-3, 1]"),
        (a.slice(0, 0..2)?, "has shape [2, 3]"),
        (a.insert_axis(0)?, "has shape [1, 3, 3]"),
        (View::new(&ones, &[2, 3, 3])?, "has shape [2, 3, 3]"),
    ];
    for (other, words) in others {
        for (a, b, words) in [(other, a, format!("a {words}")), (a, other, format!("b {words}"))] {
            assert_refused(ErrorKind::Plan, &[&words], || plan.run(a, b, ViewMut::new(&mut c, &[3, 3])?));
        }
    }
    assert_refused(ErrorKind::Plan, &["c has strides"], || plan.run(a, a, ViewMut::new(&mut c, &[3, 3])?.t()));
    assert_refused(ErrorKind::Plan, &["c has shape [9]"], || plan.run(a, a, ViewMut::new(&mut c, &[9])?));
    let bytes = View::new(&[1u8; 9], &[3, 3])?;
    assert_refused(ErrorKind::Plan, &["b is u8", "f32"], || plan.run(a, bytes, ViewMut::new(&mut c, &[3, 3])?));
    assert_refused(ErrorKind::Plan, &["c is f16", "f32"], || {
        plan.run(a, a, ViewMut::new(&mut [tiermul::f16::ZERO; 9], &[3, 3])?)
    });
    assert_eq!(c, [7.0; 9]);

    // Other memory and other values are what a plan is for.
    plan.run(View::new(&[2f32; 9], &[3, 3])?, a, ViewMut::new(&mut c, &[3, 3])?)?;
    assert_eq!(c, [6.0; 9]);
    Ok(())
}

/// A plan knows small views by one word, in which these would all look like its own if their fields spilled.
#[test]
fn a_plan_tells_apart_layouts_that_differ_only_in_high_bits() -> Result<(), Error> {
    let (data, mut c) = (vec![0f32; (1 << 23) + 2], [7f32; 4]);
    let a = View::strided(&data, 0, &[2, 2], &[1, 0])?;
    let plan = Matmul::new().plan(a, a, &ViewMut::new(&mut c, &[2, 2])?)?;
    for (shape, strides) in [([2, 2], [0, 1 << 23]), ([2, 2], [1 | 1 << 23, 0]), ([2, 514], [1, 0]), ([258, 2], [1, 0])]
    {
        let other = View::strided(&data, 0, &shape, &strides)?;
        assert_refused(ErrorKind::Plan, &["a has"], || plan.run(other, a, ViewMut::new(&mut c, &[2, 2])?));
    }
    let doubles = View::strided(&[0f64; 2], 0, &[2, 2], &[1, 0])?;
    assert_refused(ErrorKind::Plan, &["a is f64"], || {
        plan.run(doubles, doubles, ViewMut::new(&mut [0f64; 4], &[2, 2])?)
    });
    assert_eq!(c, [7.0; 4]);
    Ok(())
}

/// Every matrix layout with these sizes and strides.
fn layouts(sizes: &[usize], strides: &[isize]) -> Vec<([usize; 2], [isize; 2])> {
    fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = [T; 2]> {
        values.iter().flat_map(|&first| values.iter().map(move |&second| [first, second]))
    }
    pairs(sizes).flat_map(|shape| pairs(strides).map(move |strides| (shape, strides))).collect()
}

#[test]
fn a_plan_tells_all_input_layouts_apart() -> Result<(), Error> {
    let data = vec![0f32; (1 << 24) + 3];
    let view = |(shape, strides): ([usize; 2], [isize; 2])| View::strided(&data, 0, &shape, &strides);
    let others = layouts(&[2, 3, 6, 258], &[0, 1, 2, 3, 1 << 23, 1 << 23 | 1]);
    for planned in layouts(&[2, 3], &[0, 1, 2]) {
        let ([rows, depth], c) = (planned.0, &mut [0f32; 6]);
        let (b, mut c) = (View::new(&data[..depth * 2], &[depth, 2])?, ViewMut::new(&mut c[..rows * 2], &[rows, 2])?);
        let plan = Matmul::new().plan(view(planned)?, b, &c)?;
        for &other in &others {
            let Ok(a) = view(other) else { continue };
            assert_eq!(plan.run(a, b, c.reborrow()).is_ok(), other == planned, "{other:?} for {planned:?}");
        }
    }
    Ok(())
}

#[test]
fn a_plan_tells_all_output_layouts_apart() -> Result<(), Error> {
    let (ones, mut c) = ([1f32; 3], [0f32; 16]);
    let mut outputs = layouts(&[2, 3], &[1, 2, 3, 4]);
    outputs.retain(|(shape, strides)| ViewMut::strided(&mut c, 0, shape, strides).is_ok());
    for planned @ ([rows, columns], strides) in outputs.iter().copied() {
        let (a, b) = (View::new(&ones[..rows], &[rows, 1])?, View::new(&ones[..columns], &[1, columns])?);
        let plan = Matmul::new().plan(a, b, &ViewMut::strided(&mut c, 0, &planned.0, &strides)?)?;
        for &other in &outputs {
            let runs = plan.run(a, b, ViewMut::strided(&mut c, 0, &other.0, &other.1)?).is_ok();
            assert_eq!(runs, other == planned, "{other:?} for {planned:?}");
        }
    }
    Ok(())
}

#[test]
fn a_plan_compares_batch_axes() -> Result<(), Error> {
    let (a, mut c) = (View::new(&[1f32; 4], &[2, 2, 1, 1])?, [7f32; 4]);
    let plan = Matmul::new().plan(a, a, &ViewMut::new(&mut c, a.shape())?)?;
    for (other, words) in [(a.permute(&[1, 0, 2, 3])?, "b has strides"), (a.slice(0, 0..1)?, "b has shape")] {
        assert_refused(ErrorKind::Plan, &[words], || plan.run(a, other, ViewMut::new(&mut c, a.shape())?));
    }
    assert_eq!(c, [7.0; 4]);
    Ok(())
}

#[test]
fn a_plan_refuses_another_format() -> Result<(), Error> {
    let (x, mut y) = (View::new(&[1f32; 32], &[32])?, [7f32]);
    let [planned, other] = [Format::Q4_0, Format::IQ4_NL].map(|format| Blocks::new(format, &[0; 18], &[32]).unwrap());
    let plan = Matmul::new().plan(x, planned, &ViewMut::new(&mut y, &[])?)?;
    assert_refused(ErrorKind::Plan, &["b is IQ4_NL", "Q4_0"], || plan.run(x, other, ViewMut::new(&mut y, &[])?));
    assert_refused(ErrorKind::Plan, &["b is f32", "Q4_0"], || plan.run(x, x, ViewMut::new(&mut y, &[])?));
    assert_refused(ErrorKind::Plan, &["a is Q4_0"], || plan.run(planned, x, ViewMut::new(&mut y, &[])?));
    assert_eq!(y, [7.0]);
    Ok(())
}

#[test]
fn a_plan_with_beta_refuses_an_uninitialised_output() -> Result<(), Error> {
    let (a, mut c) = (View::new(&[1f32], &[1])?, [MaybeUninit::<f32>::uninit()]);
    let plan = Matmul::new().beta(1.0).plan(a, a, &ViewMut::new(&mut [0f32], &[])?)?;
    assert_refused(ErrorKind::Option, &["beta"], || plan.run(a, a, ViewMut::uninit(&mut c, &[])?));
    Ok(())
}

/// Planning allocates nothing, and only the first run with each workspace does.
fn assert_allocates_once<B: Operand + Sync>(a: View<f32>, b: B, shape: &[usize])
where
    for<'a> View<'a, f32>: Product<B, f32>,
{
    let mut c = Tensor::filled(shape, Layout::ROW_MAJOR, 0f32);
    for tier in cpu::tiers() {
        let allocated = allocator::on_new_thread(|| {
            let (plan, usage) = allocator::measure(|| Matmul::new().tier(tier).plan(a, b, &c.view_mut()).unwrap());
            assert_eq!(usage.allocations, 0);
            let mut workspace = Workspace::new();
            [true, true, false, false].map(|own| {
                let c = c.view_mut();
                let run = || if own { plan.run_in(&mut workspace, a, b, c) } else { plan.run(a, b, c) }.unwrap();
                allocator::measure(run).1.allocations > 0
            })
        });
        assert_eq!(allocated, [true, false, true, false], "on {tier}");
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn repeated_runs_allocate_nothing() -> Result<(), Error> {
    let (ones, shape) = (vec![1f32; 2 * 96 * 96], [2, 96, 96]);
    let a = View::new(&ones, &shape)?;
    // Rows that run backwards must be packed.
    assert_allocates_once(a.step_by(2, -1)?, a.step_by(2, -1)?.t(), &shape);
    assert_allocates_once(a, Blocks::new(Format::Q4_0, &[0; 96 * 3 * 18], &[96, 96])?.t(), &shape);
    Ok(())
}
