//! Running a product with one operand packed.

use std::time::{Duration, Instant};

use anyhow::Result;
use tiermul::{Matmul, Operand, Packed, PackedView, Product, Tier};

use super::input::{Buffer, Input};
use super::layout::Placement;
use super::value::Value;

/// Runs of one plan, waiting for their operands.
pub struct Calls<'a, Y> {
    pub matmul: Matmul<'static>,
    pub count: u32,
    pub y: &'a mut [Y],
    pub y_at: &'a Placement,
}

pub struct Timed {
    pub path: &'static str,
    pub elapsed: Duration,
}

impl<Y: Value> Calls<'_, Y> {
    pub fn time<A: Product<B, Y>, B: Operand>(self, a: A, b: B) -> Result<Timed> {
        let plan = self.matmul.plan(a, b, &self.y_at.view_mut(self.y)?)?;
        let start = Instant::now();
        for _ in 0..self.count {
            plan.run(a, b, self.y_at.view_mut(self.y)?)?;
        }
        Ok(Timed { elapsed: start.elapsed(), path: plan.path() })
    }
}

/// The packed form of X or W, which stands in for it.
pub trait Packing<X: Input, W: Input, Y>: Sized + 'static {
    fn new(x: &Buffer<X>, w: &Buffer<W>, tier: Tier) -> Result<Self>;
    fn time(&self, x: &Buffer<X>, w: &Buffer<W>, calls: Calls<Y>) -> Result<Timed>;
}

pub struct PackedW<W: Input>(Packed<W::Weights>);

impl<X: Input, W: Input, Y: Value> Packing<X, W, Y> for PackedW<W>
where
    for<'v> X::Operand<'v>: Product<PackedView<'v, W::Weights>, Y>,
{
    fn new(_: &Buffer<X>, w: &Buffer<W>, tier: Tier) -> Result<Self> {
        w.packed(tier).map(Self)
    }

    fn time(&self, x: &Buffer<X>, _: &Buffer<W>, calls: Calls<Y>) -> Result<Timed> {
        calls.time(x.operand()?, self.0.t())
    }
}

/// For blocks on the left, which are the weights there.
pub struct PackedX<X: Input>(Packed<X::Weights>);

impl<X: Input, W: Input, Y: Value> Packing<X, W, Y> for PackedX<X>
where
    for<'v> PackedView<'v, X::Weights>: Product<W::Operand<'v>, Y>,
{
    fn new(x: &Buffer<X>, _: &Buffer<W>, tier: Tier) -> Result<Self> {
        x.packed(tier).map(Self)
    }

    fn time(&self, _: &Buffer<X>, w: &Buffer<W>, calls: Calls<Y>) -> Result<Timed> {
        calls.time(self.0.view(), w.transposed()?)
    }
}
