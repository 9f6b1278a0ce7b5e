//! Compares a sample of an output with plain dot products.

use anyhow::{Result, ensure};

use crate::{Buffer, Call, Element, Problem};

const SAMPLES: usize = 1024;

struct Sample {
    row: usize,
    column: usize,
    value: f64,
    tolerance: f64,
}

pub struct Reference {
    columns: usize,
    samples: Vec<Sample>,
}

impl Reference {
    /// Takes every output of a small product; else the four corners, where remainders lie, and random ones.
    pub fn new(problem: &Problem) -> Self {
        let [m, n, _] = problem.case.shape;
        let mut rng = fastrand::Rng::with_seed(2);
        let indices: Vec<_> = if m * n <= SAMPLES {
            (0..m * n).collect()
        } else {
            let corners = [0, n - 1, (m - 1) * n, m * n - 1];
            corners.into_iter().chain((0..SAMPLES).map(|_| rng.usize(..m * n))).collect()
        };
        let samples = indices.into_iter().map(|index| sample(problem, index / n, index % n)).collect();
        Self { columns: n, samples }
    }

    pub fn check(&self, call: &mut Call, y: &mut Buffer) -> Result<()> {
        // NaN as a float, so that the previous library's answer can't pass for this one's.
        y.as_mut_slice::<u8>().fill(0xff);
        call(y)?;
        for &Sample { row, column, value, tolerance } in &self.samples {
            let found = y.get(row * self.columns + column);
            ensure!((found - value).abs() <= tolerance, "Y[{row}, {column}] is {found}, not {value}");
        }
        Ok(())
    }
}

fn sample(problem: &Problem, row: usize, column: usize) -> Sample {
    let [_, _, k] = problem.case.shape;
    let [along_k, along_n] = problem.case.weight_strides();
    let terms = (0..k).map(|i| problem.x.get(row * k + i) * problem.w.get(i * along_k + column * along_n));
    // An f64 holds any sum of 2^31 byte products exactly.
    let (sum, magnitude) =
        terms.fold((0.0, 0.0), |(sum, magnitude), term| (sum + term, magnitude + term.abs()));
    let (value, tolerance) = if problem.case.output() == Element::I32 {
        (f64::from(sum as i64 as i32), 0.0)
    } else {
        let rounding = f64::from(f32::EPSILON) / 2.0;
        (sum, ((k + 2) as f64 * rounding).exp_m1() * magnitude)
    };
    Sample { row, column, value, tolerance }
}
