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
    /// The product that [`Matmul::run`] would write. Activations are quantized for blocks just as it does.
    ///
    /// # Errors
    /// If the shapes don't multiply.
    pub fn new(options: &Matmul, a: A, b: B) -> Result<Self, Error> {
        let (a_shape, b_shape) = (a.stored().layout.shape, b.stored().layout.shape);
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
        let (a_shape, b_shape) = (self.a.stored().layout.shape, self.b.stored().layout.shape);
        let (row, column) = (index.first().copied().unwrap_or(0), index.last().copied().unwrap_or(0));
        let a = |step| self.a.parts(&[row, step][2 - a_shape.len()..]).unwrap_or_default();
        let b = |step| self.b.parts(&[step, column][..b_shape.len()]).unwrap_or_default();
        let depth = *a_shape.last()?;
        let weights_first = self.a.stored().blocks.is_some();
        let format =
            self.a.stored().blocks.or(self.b.stored().blocks).filter(|_| !self.options.f32_activations);
        let group = format.map(|(format, _)| format.block_len());
        // With the activations second, so that only the first factor has two parts.
        let pair = |step| if weights_first { (a(step), b(step)[0]) } else { (b(step), a(step)[0]) };
        let mut largest = 0.0;
        let factors = (0..depth).map(|step| {
            let (weight, activation) = pair(step);
            let Some(group) = group else { return (weight, activation) };
            if step % group == 0 {
                let magnitudes = (step..step + group).map(|step| (pair(step).1 as f32).abs());
                largest = magnitudes.max_by(f32::total_cmp).unwrap_or_default();
            }
            (weight, quantized(activation as f32, largest))
        });
        let Matmul { alpha, beta, .. } = self.options;
        Some(match A::FAMILY.sum {
            Kind::I32 => {
                let start = if beta == 0.0 { 0 } else { previous.to_f64() as i64 };
                let sum = factors.fold(start, |sum, ([a, _], b)| sum.wrapping_add(a as i64 * b as i64));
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

/// What an activation becomes in a group whose largest magnitude is `largest`.
fn quantized(activation: f32, largest: f32) -> f64 {
    let factor = 127.0 / largest;
    let code = match largest {
        0.0 => 0.0,
        _ if !largest.is_finite() => f32::NAN,
        _ if factor.is_finite() => activation * factor,
        _ => activation / largest * 127.0,
    };
    f64::from(libm::rintf(code)) * f64::from(largest / 127.0)
}
