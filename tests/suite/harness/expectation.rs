//! What an output's whole buffer must hold after a product.

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use tiermul::oracle::Expected;
use tiermul::{Error, ErrorKind, Tier, ViewMut};

use super::cpu;
use super::sample::Sample;
use super::tensor::Tensor;

type Run<'a, C> = dyn FnMut(Tier, ViewMut<C>) -> Result<(), Error> + 'a;

pub struct Expectation<C> {
    before: Tensor<C>,
    /// `None` in the gaps, which must not change.
    buffer: Vec<Option<Expected<C>>>,
    tiers: Vec<Tier>,
}

impl<C: Sample> Expectation<C> {
    /// `expect` is given each element's index and previous value.
    pub fn new(before: Tensor<C>, expect: impl Fn(&[usize], C) -> Option<Expected<C>>) -> Self {
        let mut buffer = vec![None; before.buffer.len()];
        before.placement.for_each(|index, at| buffer[at] = Some(expect(index, before.buffer[at]).unwrap()));
        Self { before, buffer, tiers: cpu::tiers() }
    }

    /// For other tiers than the CPU's usual ones.
    pub fn on(self, tiers: Vec<Tier>) -> Self {
        Self { tiers, ..self }
    }

    /// Runs a product on each tier, into a new copy of the output.
    pub fn check(&self, mut run: impl FnMut(Tier, ViewMut<C>) -> Result<(), Error>) -> TestCaseResult {
        self.outputs(&mut run).map(drop)
    }

    /// The same, and returns each tier's output.
    #[inline(never)]
    pub fn outputs(&self, run: &mut Run<C>) -> Result<Vec<Tensor<C>>, TestCaseError> {
        let (Self { before, buffer, tiers }, mut outputs) = (self, Vec::new());
        for &tier in tiers {
            let mut after = before.clone();
            let result = run(tier, after.view_mut());
            if !buffer.iter().flatten().all(|expected| C::holds(expected.value())) {
                prop_assert_eq!(result.map_err(|error| error.kind()), Err(ErrorKind::Overflow), "on {}", tier);
                prop_assert!(after.buffer == before.buffer, "{} wrote to the output of a refused product", tier);
                outputs.push(after);
                continue;
            }
            result?;
            for (at, (&got, expected)) in after.buffer.iter().zip(buffer).enumerate() {
                match expected {
                    Some(expected) => prop_assert!(
                        expected.admits(got),
                        "{tier} gave {got:?} for {:e} ± {:e} at {at} in {:?}",
                        expected.value(),
                        expected.bound(),
                        before.placement,
                        tier = tier,
                        got = got,
                        at = at,
                    ),
                    None => prop_assert!(got == before.buffer[at], "{} wrote {:?} into a gap at {}", tier, got, at),
                }
            }
            outputs.push(after);
        }
        Ok(outputs)
    }
}
