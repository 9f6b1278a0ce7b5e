//! The workload for any pairing of inputs.

use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use tiermul::oracle::Oracle;
use tiermul::{Matmul, Product, Tier};

use super::input::{Buffer, Input, Request};
use super::layout::Placement;
use super::packing::{Calls, Packing, Timed};
use super::value::Value;
use super::{Accuracy, Case, Settings, Shape, Workload};
use crate::memory;

const SEED: u64 = 1;

struct Prepared<'a, X: Input, W: Input, Y, P> {
    x: Buffer<'a, X>,
    w: Buffer<'a, W>,
    y: Vec<Y>,
    y_at: Placement,
    grouped: bool,
    /// The weights as they were last packed, and for which tier.
    packed: Option<(Tier, P)>,
}

impl<X: Input, W: Input, Y: Value, P: Packing<X, W, Y>> Prepared<'_, X, W, Y, P>
where
    for<'v> X::Operand<'v>: Product<W::Operand<'v>, Y>,
{
    fn matmul(&self, settings: &Settings) -> Matmul<'static> {
        settings.matmul().grouped_heads(self.grouped)
    }

    fn run(&mut self, settings: &Settings, count: u32) -> Result<Timed> {
        let calls = Calls { matmul: self.matmul(settings), count, y: &mut self.y, y_at: &self.y_at };
        if !settings.packed {
            return calls.time(self.x.operand()?, self.w.transposed()?);
        }
        // Another tier's copy is freed before this one's is made.
        let packed = match self.packed.take().filter(|(tier, _)| *tier == settings.tier) {
            Some(kept) => kept,
            None => (settings.tier, P::new(&self.x, &self.w, settings.tier)?),
        };
        self.packed.insert(packed).1.time(&self.x, &self.w, calls)
    }
}

pub fn prepare<'a, X: Input, W: Input, Y: Value, P: Packing<X, W, Y>>(
    x: X,
    w: W,
    case: &Case<'a>,
) -> Result<Box<dyn Workload + 'a>>
where
    for<'v> X::Operand<'v>: Product<W::Operand<'v>, Y>,
{
    let Shape { m, n, k } = case.shape;
    let Case { batches, layouts, .. } = case;
    let x_request = Request { batch: batches.x.clone(), shape: [m, k], layout: layouts.x, stored: None };
    let w_request = Request { batch: batches.w.clone(), shape: [n, k], layout: layouts.w, stored: case.weights };
    let input_bytes = Buffer::room_needed(x, &x_request)? + Buffer::room_needed(w, &w_request)?;
    let y_at = Placement::new(layouts.y, &batches.y(), [m, n])?;
    memory::ensure_room(input_bytes + y_at.bytes::<Y>())?;

    let mut rng = Rng::with_seed(SEED);
    let (x, w) = (Buffer::new(x, &x_request, &mut rng)?, Buffer::new(w, &w_request, &mut rng)?);
    let y = memory::try_collect(repeat_n(Y::POISON, y_at.len))?;
    Ok(Box::new(Prepared { x, w, y, y_at, grouped: batches.grouped, packed: None::<(Tier, P)> }))
}

impl<X: Input, W: Input, Y: Value, P: Packing<X, W, Y>> Workload for Prepared<'_, X, W, Y, P>
where
    for<'v> X::Operand<'v>: Product<W::Operand<'v>, Y>,
{
    fn path(&mut self, settings: &Settings) -> Result<&'static str> {
        Ok(self.run(settings, 0)?.path)
    }

    fn time(&mut self, settings: &Settings, calls: u32) -> Result<Duration> {
        Ok(self.run(settings, calls)?.elapsed)
    }

    fn verify(&mut self, settings: &Settings, samples: usize) -> Result<(Accuracy, Duration)> {
        let mut rng = Rng::with_seed(SEED);
        if settings.beta != 0.0 {
            // The outputs that aren't sampled are added to as well, and an integer's poison would overflow.
            self.y.fill(Y::zeroed());
        }
        let mut before = Vec::new();
        for index in sample_indices(&self.y_at.shape, samples, &mut rng) {
            let previous = if settings.beta == 0.0 { Y::POISON } else { Y::random(&mut rng) };
            self.y[self.y_at.position(&index)] = previous;
            before.push((index, previous));
        }

        let elapsed = self.time(settings, 1)?;

        let oracle = Oracle::new(&self.matmul(settings), self.x.operand()?, self.w.transposed()?)?;
        let mut accuracy = Accuracy::default();
        for (index, previous) in before {
            let expected = oracle.expect(&index, previous).expect("samples lie inside the output");
            let got = self.y[self.y_at.position(&index)];
            accuracy.merge(if expected.admits(got) {
                Accuracy::admitted(got.real(), expected.value(), expected.bound())
            } else {
                Accuracy::refused(&index, got.real(), expected.value(), expected.bound())
            });
        }
        Ok((accuracy, elapsed))
    }

    fn bytes(&self) -> usize {
        self.x.bytes() + self.w.bytes() + size_of_val(&*self.y)
    }
}

/// Every index of a small output. Of a large one, the corners of its first and last matrices, where the
/// remainders are, then random ones.
fn sample_indices(shape: &[usize], samples: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    if shape.contains(&0) {
        return Vec::new();
    }
    let len = shape.iter().product::<usize>();
    if len <= samples {
        return (0..len).map(|position| unravel(position, shape)).collect();
    }
    let (columns, area) = (shape[shape.len() - 1], shape.iter().rev().take(2).product::<usize>());
    let corners = [0, columns - 1, area - columns, area - 1];
    let mut positions: BTreeSet<_> = corners.into_iter().flat_map(|at| [at, len - area + at]).collect();
    while positions.len() < samples {
        positions.insert(rng.usize(..len));
    }
    positions.into_iter().map(|position| unravel(position, shape)).collect()
}

/// The index at a position in row-major order.
fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for size in index.iter_mut().rev() {
        (*size, position) = (position % *size, position / *size);
    }
    index
}
