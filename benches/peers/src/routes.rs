//! Which loops tiermul picks for a product, and how much scratch they take.

use anyhow::Result;
use bytemuck::Pod;
use harness::Element::{Float8, Grouped};
use harness::{Buffer, Form, Problem, Route};
use tiermul::{Element, Format, Matmul, Operand, PackedView, Product, View};

use crate::operands::{
    Pack, by_types, packed_blocks, packed_fp8, packed_grouped, packed_view, w_blocks, w_view, x_view, y_view,
};

pub fn route(problem: &Problem, y: &mut Buffer) -> Result<Route> {
    match problem.case.types.1 {
        Grouped(grouping) => plan::<f32, _, f32>(problem, packed_grouped(problem, grouping)?.t(), y),
        Float8(kind) => plan::<f32, _, f32>(problem, packed_fp8(problem, kind)?.t(), y),
        _ => by_types!(problem, views, blocks, y),
    }
}

fn views<'a, X, W, Y>(problem: &'a Problem, pack: Pack<'a, W>, y: &mut Buffer) -> Result<Route>
where
    X: Element + Pod,
    W: Element + Pod,
    Y: Element + Pod,
    View<'a, X>: Product<View<'a, W>, Y> + Product<PackedView<'a, W>, Y>,
{
    match problem.case.form {
        Form::Packed => plan::<X, _, Y>(problem, packed_view(problem, pack)?.t(), y),
        _ => plan::<X, _, Y>(problem, w_view::<W>(problem)?, y),
    }
}

fn blocks(problem: &Problem, format: Format, y: &mut Buffer) -> Result<Route> {
    match problem.case.form {
        Form::Packed => plan::<f32, _, f32>(problem, packed_blocks(problem, format)?.t(), y),
        _ => plan::<f32, _, f32>(problem, w_blocks(problem, format)?.t(), y),
    }
}

fn plan<'a, X, W, Y>(problem: &'a Problem, w: W, y: &mut Buffer) -> Result<Route>
where
    X: Element + Pod,
    W: Operand,
    Y: Element + Pod,
    View<'a, X>: Product<W, Y>,
{
    let plan = Matmul::new().plan(x_view::<X>(problem)?, w, &y_view::<Y>(problem, y.as_mut_slice())?)?;
    Ok(Route { path: plan.path(), scratch_bytes: plan.scratch_bytes() })
}
