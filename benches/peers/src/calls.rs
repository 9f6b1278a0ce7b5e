//! Each case as the call that a user of tiermul would write. Views are built in each call, so their checks
//! are timed too; only a plan's inputs and packed weights are built beforehand.

use anyhow::Result;
use bytemuck::Pod;
use harness::Element::{Float8, Grouped};
use harness::{Call, Case, Form, Layout, Problem, repeated};
use tiermul::{
    Activation, Blocks, Element, Error, Format, Matmul, Operand, Packed, PackedView, Per, Product, Triangle, View,
    ViewMut, matmul,
};

use crate::operands::{Pack, by_types, packed_blocks, packed_fp8, packed_grouped, packed_view, w_view, x_view, y_view};

pub fn prepare(problem: &Problem) -> Result<Call<'_>> {
    match problem.case.types.1 {
        Grouped(grouping) => Ok(packed::<f32, _, f32>(problem, packed_grouped(problem, grouping)?)),
        Float8(kind) => Ok(packed::<f32, _, f32>(problem, packed_fp8(problem, kind)?)),
        _ => by_types!(problem, views, blocks),
    }
}

fn blocks(problem: &Problem, format: Format) -> Result<Call<'_>> {
    if problem.case.form == Form::Packed {
        return Ok(packed::<f32, _, f32>(problem, packed_blocks(problem, format)?));
    }
    let w = problem.w.as_slice();
    call::<f32, _, f32, false>(problem, move |shape| Ok(Blocks::new(format, w, shape)?.t()))
}

/// Settles the layout here, as a user's code does when it is compiled.
fn views<'a, X, W, Y>(problem: &'a Problem, pack: Pack<'a, W>) -> Result<Call<'a>>
where
    X: Element + Pod,
    W: Element + Pod,
    Y: Element + Pod,
    View<'a, X>: Product<View<'a, W>, Y> + for<'w> Product<PackedView<'w, W>, Y>,
{
    let Case { layout, form, .. } = problem.case;
    let w = problem.w.as_slice::<W>();
    match (form, layout) {
        (Form::Cache { w: heads, capacity, .. }, _) => {
            let [rows, columns] = problem.case.weight_shape();
            Ok(grouped::<X, _, Y>(problem, move || {
                let cache = View::new(w, &[capacity, heads, columns])?.slice(0, 0..rows)?;
                cache.permute(if layout == Layout::Kn { &[1, 0, 2] } else { &[1, 2, 0] })
            }))
        }
        (Form::Packed, _) => Ok(packed::<X, W, Y>(problem, packed_view(problem, pack)?)),
        (Form::Pitch(_), _) => Ok(strided::<X, _, Y>(problem, move || w_view::<W>(problem))),
        // A user's view is made where it is used, with its rank in sight.
        (_, Layout::Kn) => call::<X, _, Y, false>(
            problem,
            #[inline(always)]
            move |shape| View::new(w, shape),
        ),
        (_, Layout::Nk) => call::<X, _, Y, false>(
            problem,
            #[inline(always)]
            move |shape| Ok(View::new(w, shape)?.t()),
        ),
        (_, Layout::Columns) => call::<X, _, Y, true>(
            problem,
            #[inline(always)]
            move |shape| Ok(View::new(w, shape)?.t()),
        ),
    }
}

/// `weights` takes W's shape in memory, and makes the right operand. `COLUMNS` is for a column-major X and Y.
fn call<'a, X, W, Y, const COLUMNS: bool>(
    problem: &'a Problem,
    weights: impl Fn(&[usize]) -> Result<W, Error> + 'a,
) -> Result<Call<'a>>
where
    X: Element + Pod,
    W: Operand + 'a,
    Y: Element + Pod,
    View<'a, X>: Product<W, Y>,
{
    /// A view whose last two axes are in the case's order.
    macro_rules! ordered {
        ($view:ident, $data:expr, [$($batch:ident)?], $rows:ident, $columns:ident) => {
            if COLUMNS {
                $view::new($data, &[$($batch,)? $columns, $rows])?.t()
            } else {
                $view::new($data, &[$($batch,)? $rows, $columns])?
            }
        };
    }
    let x = problem.x.as_slice::<X>();
    let [m, n, k] = problem.case.shape;
    let [rows, columns] = problem.case.weight_shape();
    Ok(match problem.case.form {
        Form::OneShot if problem.case.threads == 1 => repeated::<Y>(move |y| {
            Ok(matmul(ordered!(View, x, [], m, k), weights(&[rows, columns])?, ordered!(ViewMut, y, [], m, n))?)
        }),
        Form::Planned => {
            let (x, w, y) = (ordered!(View, x, [], m, k), weights(&[rows, columns])?, &mut vec![Y::zeroed(); m * n]);
            let plan = Matmul::new().plan(x, w, &ordered!(ViewMut, y, [], m, n))?;
            repeated::<Y>(move |y| Ok(plan.run(x, w, ordered!(ViewMut, y, [], m, n))?))
        }
        Form::OneShot | Form::Syrk | Form::BiasRelu => {
            let options = match problem.case.form {
                Form::OneShot => Matmul::new().threads(problem.case.threads),
                Form::Syrk => Matmul::new().threads(problem.case.threads).triangle(Triangle::Lower),
                _ => Matmul::new().bias(Per::Column(problem.bias.as_slice::<f32>())).activation(Activation::Relu),
            };
            repeated::<Y>(move |y| {
                Ok(options.run(View::new(x, &[m, k])?, weights(&[rows, columns])?, ViewMut::new(y, &[m, n])?)?)
            })
        }
        Form::TransposedX if problem.case.threads == 1 => repeated::<Y>(move |y| {
            Ok(matmul(View::new(x, &[k, m])?.t(), weights(&[rows, columns])?, ViewMut::new(y, &[m, n])?)?)
        }),
        Form::TransposedX => {
            let options = Matmul::new().threads(problem.case.threads);
            repeated::<Y>(move |y| {
                Ok(options.run(View::new(x, &[k, m])?.t(), weights(&[rows, columns])?, ViewMut::new(y, &[m, n])?)?)
            })
        }
        Form::Pitch(_) => strided::<X, W, Y>(problem, move || weights(&[rows, columns])),
        Form::Batch(count) => repeated::<Y>(move |y| {
            let (x, y) = (ordered!(View, x, [count], m, k), ordered!(ViewMut, y, [count], m, n));
            Ok(matmul(x, weights(&[count, rows, columns])?, y)?)
        }),
        Form::Heads { w, .. } => grouped::<X, W, Y>(problem, move || weights(&[w[0], w[1], rows, columns])),
        Form::Experts { used, count } => {
            let indices = problem.indices.as_slice::<i32>();
            repeated::<Y>(move |y| {
                let (x, w) = (View::new(x, &[m, k])?, weights(&[count, rows, columns])?);
                let (indices, y) = (View::new(indices, &[m, used])?, ViewMut::new(y, &[m, used, n])?);
                Ok(Matmul::new().run_indexed(x, w, indices, y)?)
            })
        }
        Form::Cache { .. } | Form::Packed => unreachable!("the callers take caches and packed weights"),
    })
}

fn packed<'a, X, W, Y>(problem: &'a Problem, w: &'a Packed<W>) -> Call<'a>
where
    X: Element + Pod,
    W: Copy + 'a,
    Y: Element + Pod,
    View<'a, X>: for<'w> Product<PackedView<'w, W>, Y>,
{
    let (x, [m, n, k]) = (problem.x.as_slice::<X>(), problem.case.shape);
    let options = Matmul::new().threads(problem.case.threads);
    repeated::<Y>(move |y| Ok(options.run(View::new(x, &[m, k])?, w.t(), ViewMut::new(y, &[m, n])?)?))
}

fn strided<'a, X, W, Y>(problem: &'a Problem, weights: impl Fn() -> Result<W, Error> + 'a) -> Call<'a>
where
    X: Element + Pod,
    W: Operand,
    Y: Element + Pod,
    View<'a, X>: Product<W, Y>,
{
    repeated::<Y>(move |y| Ok(matmul(x_view::<X>(problem)?, weights()?, y_view(problem, y)?)?))
}

fn grouped<'a, X, W, Y>(problem: &'a Problem, weights: impl Fn() -> Result<W, Error> + 'a) -> Call<'a>
where
    X: Element + Pod,
    W: Operand,
    Y: Element + Pod,
    View<'a, X>: Product<W, Y>,
{
    let x = problem.x.as_slice::<X>();
    let ([m, n, k], [[batch, heads], _]) = (problem.case.shape, problem.case.form.axes());
    repeated::<Y>(move |y| {
        let (x, y) = (View::new(x, &[batch, heads, m, k])?, ViewMut::new(y, &[batch, heads, m, n])?);
        Ok(Matmul::new().grouped_heads(true).run(x, weights()?, y)?)
    })
}
