//! What a product should give, by plain loops in `f64` and `i64` that share no arithmetic with the kernels.
//!
//! ```
//! use tiermul::{Matmul, View, ViewMut, oracle::Oracle};
//!
//! let (a, b, mut c) = ([0.1_f32, 0.2], [0.3_f32, 0.4], [0.0_f32]);
//! let (a, b) = (View::new(&a, &[1, 2])?, View::new(&b, &[2, 1])?);
//! tiermul::matmul(a, b, ViewMut::new(&mut c, &[1, 1])?)?;
//! let expected = Oracle::new(&Matmul::new(), a, b)?.expect(&[0, 0], 0.0).unwrap();
//! assert!(expected.admits(c[0]));
//! assert!(!expected.admits(c[0] + 1e-6));
//! # Ok::<(), tiermul::Error>(())
//! ```

mod expected;

use core::marker::PhantomData;

pub use expected::Expected;

use crate::element::Kind;
use crate::error::Cause;
use crate::layout::Axes;
use crate::{Element, Error, Matmul, Operand, Product};

/// A product whose elements can be worked out one at a time, so that a large one can be sampled.
#[derive(Clone, Copy, Debug)]
pub struct Oracle<A, B, C> {
    options: Matmul,
    a: A,
    b: B,
    shape: Axes<usize>,
    output: PhantomData<C>,
}

impl<A: Product<B, C>, B: Operand, C: Element> Oracle<A, B, C> {
    /// The product that [`Matmul::run`] would write.
    ///
    /// # Errors
    /// If the shapes don't multiply.
    pub fn new(options: &Matmul, a: A, b: B) -> Result<Self, Error> {
        let (a_shape, b_shape) = (a.layout().shape, b.layout().shape);
        let shape = match (&*a_shape, &*b_shape) {
            ([k], [depth]) if k == depth => Axes::new(&[], 1),
            (&[m, k], &[depth]) if k == depth => Axes::new(&[m], 1),
            (&[k], &[depth, n]) if k == depth => Axes::new(&[n], 1),
            (&[m, k], &[depth, n]) if k == depth => Axes::new(&[m, n], 1),
            _ => return Err(Cause::Depth { a: a_shape.into(), b: b_shape.into() }.into()),
        };
        Ok(Self { options: *options, a, b, shape, output: PhantomData })
    }

    /// The output's shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// What the output should hold at `index`, if it held `previous` there. `None` outside the output.
    pub fn expect(&self, index: &[usize], previous: C) -> Option<Expected<C>> {
        if index.len() != self.shape.len() || index.iter().zip(self.shape()).any(|(i, size)| i >= size) {
            return None;
        }
        let (a_shape, b_shape) = (self.a.layout().shape, self.b.layout().shape);
        let (row, column) = (index.first().copied().unwrap_or(0), index.last().copied().unwrap_or(0));
        let factors = (0..*a_shape.last()?).filter_map(|step| {
            let a = self.a.value(&[row, step][2 - a_shape.len()..])?;
            Some((a, self.b.value(&[step, column][..b_shape.len()])?))
        });
        let Matmul { alpha, beta, .. } = self.options;
        Some(match A::FAMILY.sum {
            Kind::I32 => {
                let start = if beta == 0.0 { 0 } else { previous.to_f64() as i64 };
                let sum = factors.fold(start, |sum, (a, b)| sum.wrapping_add(a as i64 * b as i64));
                Expected::exactly(f64::from(sum as i32))
            }
            _ => Expected::float_sum(
                factors,
                f64::from(alpha as f32),
                f64::from(beta as f32),
                previous.to_f64(),
            ),
        })
    }
}
