//! A case with its inputs.

use anyhow::Result;

use crate::{Buffer, Case};

/// Seeded inputs, which every library reads from the same addresses.
#[non_exhaustive]
pub struct Problem {
    pub case: Case,
    pub x: Buffer,
    pub w: Buffer,
}

impl Problem {
    pub(crate) fn new(case: Case) -> Result<Self> {
        let [m, n, k] = case.shape;
        let mut rng = fastrand::Rng::with_seed(1);
        let x = Buffer::random(case.types.0, m * k, &mut rng)?;
        let w = Buffer::random(case.types.1, n * k, &mut rng)?;
        Ok(Self { case, x, w })
    }

    /// For byte weights: cut to six bits, so that no sum of two products overflows an i16.
    pub(crate) fn with_small_weights(case: Case) -> Result<Self> {
        let mut problem = Self::new(case)?;
        problem.w.as_mut_slice::<u8>().iter_mut().for_each(|weight| *weight >>= 2);
        Ok(problem)
    }

    pub(crate) fn output(&self) -> Result<Buffer> {
        let [m, n, _] = self.case.shape;
        Buffer::zeroed(self.case.output(), m * n)
    }
}
