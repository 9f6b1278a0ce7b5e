//! Products whose rows each name their own weights.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::oracle::Oracle;
use tiermul::{Error, ErrorKind, Matmul, Operand, Packed, PackedView, Per, Product, Tier, View, ViewMut};

use crate::errors::assert_refused;
use crate::harness::block_problem::BlockProblem;
use crate::harness::calls::Pack;
use crate::harness::expectation::Expectation;
use crate::harness::layer::{Class, Layer};
use crate::harness::layout::Layout;
use crate::harness::problem::{Problem, Sizes, shape, sizes_up_to};
use crate::harness::sample::Sample;
use crate::harness::tensor::Tensor;
use crate::harness::weights::Weights;
use crate::harness::{allocator, cpu, for_all, for_all_formats, for_each_pairing};

/// How a problem's rows pick their experts.
#[derive(Clone, Copy, Debug)]
struct Routing {
    experts: usize,
    /// The experts that each row picks, if the indices have that axis.
    used: Option<usize>,
    /// The size of that axis in the activations, if they have it.
    inputs: Option<usize>,
    layout: Layout,
}

type Call<'a, X, Y> = dyn Fn(Tier, View<X>, View<i32>, ViewMut<Y>) -> Result<(), Error> + 'a;

impl Routing {
    fn all() -> impl Strategy<Value = Self> {
        let used = prop::option::weighted(0.8, 1..=3usize);
        (1..=4usize, used, 0..3usize, Layout::inputs()).prop_map(|(experts, used, inputs, layout)| Self {
            experts,
            used,
            inputs: [None, used, Some(1)][inputs],
            layout,
        })
    }

    fn check<X: Sample, W: Operand, Y: Sample>(self, problem: &Problem, w: W) -> TestCaseResult
    where
        for<'a> View<'a, X>: Product<W, Y>,
    {
        let matmul = problem.matmul();
        self.check_call(problem, matmul, w, &|tier, x, indices, y| matmul.tier(tier).run_indexed(x, w, indices, y))
    }

    /// Holds `call` to the oracle's result for these options and weights.
    fn check_call<X: Sample, W: Operand, Y: Sample>(
        self,
        problem: &Problem,
        matmul: Matmul,
        w: W,
        call: &Call<X, Y>,
    ) -> TestCaseResult
    where
        for<'a> View<'a, X>: Product<W, Y>,
    {
        let (&Problem { k, seed, .. }, [m, n]) = (problem, [problem.m, problem.n].map(|size| size.unwrap_or(1)));
        let x = problem.a.tensor::<X>(&shape(&[m], [self.inputs, Some(k)]), seed);
        let mut rng = Rng::with_seed(seed);
        let indices =
            Tensor::from_fn(&shape(&[m], [self.used, None]), self.layout, |_| rng.i32(0..self.experts as i32));
        let (indices, inputs) = (indices.view(), self.inputs.unwrap_or(1));

        // Every row times every expert, as a batch.
        let oracle = Oracle::<_, W, Y>::new(&matmul, x.view().reshape(&[m, inputs, 1, 1, k])?, w)?;
        let expect = |index: &[usize], previous| {
            let (&column, row) = index.split_last()?;
            let (input, expert) = (row.get(1).map_or(0, |choice| choice % inputs), indices.get(row)?);
            oracle.expect(&[row[0], input, expert as usize, 0, column], previous)
        };
        Expectation::new(problem.output_of(&shape(&[m], [self.used, Some(n)])), expect)
            .check(|tier, y| call(tier, x.view(), indices, y))
    }
}

pub fn check_indexed<X: Sample, W: Sample, Y: Sample>(cases: u32, sizes: impl Strategy<Value = Sizes>)
where
    for<'a, 'b> View<'a, X>: Product<View<'b, W>, Y>,
{
    for_all(cases, (Problem::all::<Y>(sizes), Routing::all()), |(problem, routing)| {
        let w = problem.b.tensor::<W>(&[routing.experts, problem.k, problem.n.unwrap_or(1)], !problem.seed);
        routing.check::<X, _, Y>(&problem, w.view())
    });
}

pub fn check_indexed_blocks(cases: u32, sizes: impl Strategy<Value = Sizes>) {
    let problems = |format| (BlockProblem::all(format, &sizes), Routing::all());
    for_all_formats(cases, problems, |format, (BlockProblem { dense, filling, .. }, routing)| {
        let (shape, rng) = ([routing.experts, dense.n.unwrap_or(1), dense.k], &mut Rng::with_seed(!dense.seed));
        let w = Weights::random(format, &shape, filling, dense.b.layout.margin, rng);
        let layer = Layer::random([Class::F32; 3], [None, dense.n], dense.seed);
        let (matmul, w) = (layer.matmul(&dense), w.blocks());
        routing.check_call::<f32, _, f32>(&dense, matmul, w.t(), &|tier, x, indices, y| {
            if dense.seed.is_multiple_of(3) {
                matmul.run_indexed(x, Packed::for_tier(w, tier)?.t(), indices, y)
            } else {
                matmul.tier(tier).run_indexed(x, w.t(), indices, y)
            }
        })
    });
}

fn matches_the_oracle<X: Sample, W: Sample, Y: Sample>()
where
    for<'a, 'b> View<'a, X>: Product<View<'b, W>, Y>,
{
    check_indexed::<X, W, Y>(64, prop_oneof![1 => [0..=3usize, 0..=3, 0..=3], 3 => sizes_up_to([4, 20, 50])]);
}
for_each_pairing!(matches_the_oracle);

#[test]
fn blocks_match_the_oracle() {
    check_indexed_blocks(16, [0..=4usize, 1..=5, 1..=64]);
}

/// Not generic, so that the search is compiled once.
#[inline(never)]
fn for_all_routings(check: &dyn Fn(Problem, Routing) -> TestCaseResult) {
    let problems = Problem::all::<f32>(sizes_up_to([6, 20, 50]));
    for_all(128, (problems, Routing::all()), |(problem, routing)| check(problem, routing));
}

fn layers_and_packed_experts_match_the_oracle<X: Sample, W: Pack, Y: Sample>()
where
    for<'a, 'b> View<'a, X>: Product<View<'b, W>, Y> + Product<PackedView<'b, W>, Y>,
{
    for_all_routings(&|problem, routing| {
        let classes = [Class::of::<X>(), Class::of::<W>(), Class::of::<Y>()];
        let problem = problem.for_output(classes[2]);
        let w = problem.b.tensor::<W>(&[routing.experts, problem.k, problem.n.unwrap_or(1)], !problem.seed);
        let layer = Layer::random(classes, [None, problem.n], problem.seed);
        let (matmul, w) = (layer.matmul(&problem), w.view());
        routing.check_call::<X, View<W>, Y>(&problem, matmul, w, &|tier, x, indices, y| {
            matmul.tier(tier).run_indexed(x, w, indices, y)
        })?;
        routing.check_call::<X, View<W>, Y>(&problem, matmul, w, &|tier, x, indices, y| {
            matmul.run_indexed(x, W::pack(w.t(), tier)?.t(), indices, y)
        })
    });
}
for_each_pairing! { layers_and_packed_experts_match_the_oracle:
    f32_f32: f32, f32 => f32;
    f32_u8: f32, u8 => f32;
    u8_i8: u8, i8 => i32;
    i8_i8_i8: i8, i8 => i8;
}

#[test]
fn no_option_may_have_a_value_for_each_row() -> Result<(), Error> {
    let (x, indices, mut y) = (View::new(&[1f32; 2], &[2, 1])?, View::new(&[1, 0], &[2])?, [7f32; 2]);
    assert_refused(ErrorKind::Option, &["row"], || {
        let matmul = Matmul::new().bias(Per::Row(&[1f32, 2.0]));
        matmul.run_indexed(x, two_experts(), indices, ViewMut::new(&mut y, &[2, 1])?)
    });
    assert_eq!(y, [7.0; 2]);
    Ok(())
}

fn two_experts() -> View<'static, f32> {
    View::new(&[2.0, 3.0], &[2, 1, 1]).unwrap()
}

#[test]
fn a_row_may_pick_an_expert_twice() -> Result<(), Error> {
    for (tier, m) in cpu::tiers().into_iter().flat_map(|tier| [(tier, 1), (tier, 17)]) {
        let x = View::new(&[1f32], &[1])?.broadcast_to(&[m, 1])?;
        let (indices, mut y) = (View::new(&[0, 0, 1], &[3])?.broadcast_to(&[m, 3])?, vec![f32::NAN; 3 * m]);
        let mut run =
            || Matmul::new().tier(tier).run_indexed(x, two_experts(), indices, ViewMut::new(&mut y, &[m, 3, 1])?);
        run()?;
        let (result, usage) = allocator::measure(run);
        assert_eq!((result, usage.allocations, y), (Ok(()), 0, [2.0, 2.0, 3.0].repeat(m)), "on {tier}");
    }
    Ok(())
}

/// Asserts that a bad index in the last of that many rows is found before any row is written.
pub fn assert_last_index_checked(m: usize) {
    let (x, mut y, mut indices) = (vec![1f32; m], vec![7f32; 2 * m], vec![1; 2 * m]);
    for bad in [2, -1, i32::MAX, i32::MIN] {
        indices[2 * m - 1] = bad;
        assert_refused(ErrorKind::Index, &[&format!("row {}", m - 1), &format!("expert {bad}"), "has 2"], || {
            let (x, indices) = (View::new(&x, &[m, 1])?, View::new(&indices, &[m, 2])?);
            Matmul::new().run_indexed(x, two_experts(), indices, ViewMut::new(&mut y, &[m, 2, 1])?)
        });
    }
    assert!(y.iter().all(|&element| element == 7.0));
}

#[test]
fn an_index_must_name_an_expert() {
    assert_last_index_checked(3);
}

#[test]
fn shapes_must_agree() {
    let cases: [([&[usize]; 4], &str); 7] = [
        ([&[5], &[2, 5, 7], &[1], &[1, 7]], "x has rank 1"),
        ([&[3, 5], &[5, 7], &[3], &[3, 7]], "w has rank 2"),
        ([&[3, 5], &[2, 5, 7], &[3, 1, 1], &[3, 7]], "indices has rank 3"),
        ([&[3, 5], &[2, 6, 7], &[3], &[3, 7]], "[2, 6, 7]"),
        ([&[3, 5], &[2, 5, 7], &[4], &[4, 7]], "indices has shape [4]"),
        ([&[3, 2, 5], &[2, 5, 7], &[3, 4], &[3, 4, 7]], "x has shape [3, 2, 5]"),
        ([&[3, 5], &[2, 5, 7], &[3, 2], &[3, 7]], "[3, 2, 7]"),
    ];
    for ([x, w, indices, y], words) in cases {
        let [x, w, mut y] = [x, w, y].map(|shape| Tensor::filled(shape, Layout::ROW_MAJOR, 7f32));
        let indices = Tensor::filled(indices, Layout::ROW_MAJOR, 0);
        assert_refused(ErrorKind::Shape, &[words], || {
            Matmul::new().run_indexed(x.view(), w.view(), indices.view(), y.view_mut())
        });
        assert!(y.buffer.iter().all(|&element| element == 7.0));
    }
}
