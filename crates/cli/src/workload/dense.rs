//! The workload whose operands are both plain views.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use tiermul::oracle::Oracle;
use tiermul::{Product, View};

use super::layout::Placement;
use super::value::Value;
use super::{Accuracy, Case, Settings, Shape, Workload};
use crate::memory;

const SEED: u64 = 1;

struct Dense<'a, X, W: Clone, Y> {
    x: Vec<X>,
    w: Cow<'a, [W]>,
    y: Vec<Y>,
    x_at: Placement,
    w_at: Placement,
    y_at: Placement,
}

pub fn prepare<'a, X: Value, W: Value, Y: Value>(case: &Case<'a>) -> Result<Box<dyn Workload + 'a>>
where
    for<'v> View<'v, X>: Product<View<'v, W>, Y>,
{
    let Shape { m, n, k } = case.shape;
    let x_at = Placement::new(case.layouts.x, m, k)?;
    let w_at = Placement::new(case.layouts.w, n, k)?;
    let y_at = Placement::new(case.layouts.y, m, n)?;

    let aligned_weights = case.weights.and_then(|bytes| bytemuck::try_cast_slice(bytes).ok());
    let w_bytes = if aligned_weights.is_some() { 0 } else { bytes_of::<W>(&w_at) };
    memory::ensure_room(bytes_of::<X>(&x_at) + w_bytes + bytes_of::<Y>(&y_at))?;

    let mut rng = Rng::with_seed(SEED);
    let x = random_values::<X>(x_at.len, &mut rng)?;
    let w = match (aligned_weights, case.weights) {
        (Some(values), _) => Cow::Borrowed(values),
        (None, Some(bytes)) => {
            memory::try_collect(bytes.chunks_exact(size_of::<W>()).map(bytemuck::pod_read_unaligned))?.into()
        }
        (None, None) => random_values::<W>(w_at.len, &mut rng)?.into(),
    };
    let y = memory::try_collect(repeat_n(Y::POISON, y_at.len))?;
    Ok(Box::new(Dense { x, w, y, x_at, w_at, y_at }))
}

impl<X: Value, W: Value, Y: Value> Workload for Dense<'_, X, W, Y>
where
    for<'v> View<'v, X>: Product<View<'v, W>, Y>,
{
    fn run(&mut self, settings: &Settings) -> Result<()> {
        let (x, w) = (self.x_at.view(&self.x)?, self.w_at.view(&self.w)?);
        Ok(settings.matmul().run(x, w.t(), self.y_at.view_mut(&mut self.y)?)?)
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

        let (x, w) = (self.x_at.view(&self.x)?, self.w_at.view(&self.w)?);
        let oracle = Oracle::new(&settings.matmul(), x, w.t())?;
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
        size_of_val(&*self.x) + size_of_val(&*self.w) + size_of_val(&*self.y)
    }
}

fn bytes_of<T>(placement: &Placement) -> u128 {
    placement.len as u128 * size_of::<T>() as u128
}

fn random_values<T: Value>(len: usize, rng: &mut Rng) -> Result<Vec<T>> {
    memory::try_collect((0..len).map(|_| T::random(rng)))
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
