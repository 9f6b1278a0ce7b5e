//! The workload for any pairing of inputs.

use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use tiermul::Product;
use tiermul::oracle::Oracle;

use super::input::{Buffer, Input, Request};
use super::layout::Placement;
use super::value::Value;
use super::{Accuracy, Case, Settings, Shape, Workload};
use crate::memory;

const SEED: u64 = 1;

struct Prepared<'a, X: Input, W: Input, Y> {
    x: Buffer<'a, X>,
    w: Buffer<'a, W>,
    y: Vec<Y>,
    y_at: Placement,
}

pub fn prepare<'a, X: Input, W: Input, Y: Value>(
    x: X,
    w: W,
    case: &Case<'a>,
) -> Result<Box<dyn Workload + 'a>>
where
    for<'v> X::Operand<'v>: Product<W::Operand<'v>, Y>,
{
    let Shape { m, n, k } = case.shape;
    let x_request = Request { shape: [m, k], layout: case.layouts.x, stored: None };
    let w_request = Request { shape: [n, k], layout: case.layouts.w, stored: case.weights };
    let input_bytes = Buffer::room_needed(x, &x_request)? + Buffer::room_needed(w, &w_request)?;
    let y_at = Placement::new(case.layouts.y, m, n)?;
    memory::ensure_room(input_bytes + y_at.bytes::<Y>())?;

    let mut rng = Rng::with_seed(SEED);
    let (x, w) = (Buffer::new(x, &x_request, &mut rng)?, Buffer::new(w, &w_request, &mut rng)?);
    let y = memory::try_collect(repeat_n(Y::POISON, y_at.len))?;
    Ok(Box::new(Prepared { x, w, y, y_at }))
}

impl<X: Input, W: Input, Y: Value> Workload for Prepared<'_, X, W, Y>
where
    for<'v> X::Operand<'v>: Product<W::Operand<'v>, Y>,
{
    fn run(&mut self, settings: &Settings) -> Result<()> {
        let y = self.y_at.view_mut(&mut self.y)?;
        Ok(settings.matmul().run(self.x.operand()?, self.w.transposed()?, y)?)
    }

    fn verify(&mut self, settings: &Settings, samples: usize) -> Result<(Accuracy, Duration)> {
        let mut rng = Rng::with_seed(SEED);
        let mut before = Vec::new();
        for index in sample_indices(self.y_at.shape, samples, &mut rng) {
            let previous = if settings.beta == 0.0 { Y::POISON } else { Y::random(&mut rng) };
            self.y[self.y_at.position(index)] = previous;
            before.push((index, previous));
        }

        let start = Instant::now();
        self.run(settings)?;
        let elapsed = start.elapsed();

        let oracle = Oracle::new(&settings.matmul(), self.x.operand()?, self.w.transposed()?)?;
        let mut accuracy = Accuracy::default();
        for (index, previous) in before {
            let expected = oracle.expect(&index, previous).expect("samples lie inside the output");
            let got = self.y[self.y_at.position(index)];
            accuracy.merge(if expected.admits(got) {
                Accuracy::admitted(got.into(), expected.value(), expected.bound())
            } else {
                Accuracy::refused(index, got.into(), expected.value(), expected.bound())
            });
        }
        Ok((accuracy, elapsed))
    }

    fn bytes(&self) -> usize {
        self.x.bytes() + self.w.bytes() + size_of_val(&*self.y)
    }
}

/// Every index of a small output. Of a large one, the corners, where the remainders are, then random ones.
fn sample_indices([rows, columns]: [usize; 2], samples: usize, rng: &mut Rng) -> BTreeSet<[usize; 2]> {
    if rows * columns <= samples {
        return (0..rows * columns).map(|index| [index / columns, index % columns]).collect();
    }
    let mut indices = BTreeSet::from([[0, 0], [0, columns - 1], [rows - 1, 0], [rows - 1, columns - 1]]);
    while indices.len() < samples {
        indices.insert([rng.usize(..rows), rng.usize(..columns)]);
    }
    indices
}
