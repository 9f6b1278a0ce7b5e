//! What a product should give, by plain loops in `f64` and `i128` that share no arithmetic with the kernels.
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

mod activations;
mod complex;
mod expected;
mod layer;

use core::marker::PhantomData;

use activations::{Group, nearest_bf16};
pub use expected::Expected;
use expected::{Estimate, F32, F64, FLUSHING};
use layer::Place;

use crate::api::matmul::Matmul;
use crate::api::product::Product;
use crate::error::{Cause, Error};
use crate::operand::{Element, Kind, Operand};
use crate::plan::options::{NEEDS_BF16_WEIGHTS, Options};
use crate::support::{Axes, MAX_RANK};

/// A product whose elements can be worked out one at a time, so that a large one can be sampled.
#[derive(Clone, Copy, Debug)]
pub struct Oracle<'a, A, B, C> {
    options: Options<'a>,
    a: A,
    b: B,
    shape: Axes<usize>,
    output: PhantomData<C>,
}

impl<'a, A: Product<B, C>, B: Operand, C: Element> Oracle<'a, A, B, C> {
    /// The product that [`Matmul::run`] would write. Activations are quantized for blocks, or rounded to bf16, just as it does.
    ///
    /// # Errors
    /// If the shapes don't multiply, the types don't suit `bf16_activations`, or an operand is packed: give the weights
    /// that it was packed from.
    pub fn new(options: &Matmul<'a>, a: A, b: B) -> Result<Self, Error> {
        let (a_shape, b_shape) = (a.stored().layout.shape, b.stored().layout.shape);
        if a.stored().panels.or(b.stored().panels).is_some() {
            return Err(Cause::Unusable { option: "the oracle", needs: "operands that are not packed" }.into());
        } else if options.0.bf16_activations && A::FAMILY.round.is_none() {
            return Err(NEEDS_BF16_WEIGHTS.into());
        }
        let (Some((&depth, a_rest)), Some((&b_last, b_rest))) = (a_shape.split_last(), b_shape.split_last()) else {
            return Err(Cause::OperandRank { of: "an operand", rank: 0, allowed: "rank 1 or more" }.into());
        };
        if depth != b_rest.last().copied().unwrap_or(b_last) {
            return Err(Cause::Depth { a: a_shape.into(), b: b_shape.into() }.into());
        }
        // Built from the last axis.
        let mut sizes = [0; MAX_RANK];
        let matrix = [b_rest.last().map(|_| b_last), a_rest.last().copied()].into_iter().flatten();
        let batch = (1..a_rest.len().max(b_rest.len())).map(|back| {
            let [a, b] = [a_rest, b_rest].map(|rest| rest.iter().rev().nth(back).copied().unwrap_or(1));
            let divides = options.0.grouped_heads && a != 0 && b != 0 && (a % b == 0 || b % a == 0);
            if a == 1 || b == 1 { Ok(a * b) } else { (a == b || divides).then_some(a.max(b)).ok_or([a, b]) }
        });
        let mut rank = 0;
        for (place, size) in sizes.iter_mut().rev().zip(matrix.map(Ok).chain(batch)) {
            *place = size.map_err(|sizes| Cause::Batch { a: a_shape.into(), b: b_shape.into(), sizes })?;
            rank += 1;
        }
        let shape = Axes::new(&sizes[MAX_RANK - rank..], 1);
        Ok(Self { options: options.0, a, b, shape, output: PhantomData })
    }

    /// The output's shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// What the output should hold at `index`, if it held `previous` there. `None` outside the output,
    /// or if an option has no value there.
    pub fn expect(&self, index: &[usize], previous: C) -> Option<Expected<C>> {
        if index.len() != self.shape.len() || index.iter().zip(self.shape()).any(|(i, size)| i >= size) {
            return None;
        }
        let (a_shape, b_shape) = (self.a.stored().layout.shape, self.b.stored().layout.shape);
        let (a_is_matrix, b_is_matrix) = (a_shape.len() > 1, b_shape.len() > 1);
        let batch_rank = index.len() - usize::from(a_is_matrix) - usize::from(b_is_matrix);
        // An operand's index, with 0 for its matrix axes. An entry of a smaller axis serves a run of the output's.
        let entry = |shape: Axes<usize>| {
            let mut entry = Axes::new(&[0; MAX_RANK][..shape.len()], 0);
            for (own, output) in (0..shape.len().saturating_sub(2)).rev().zip((0..batch_rank).rev()) {
                entry[own] = index[output] / (self.shape[output] / shape[own]);
            }
            entry
        };
        let (a_entry, b_entry) = (entry(a_shape), entry(b_shape));
        let at = |mut entry: Axes<usize>, matrix: [usize; 2]| {
            entry.padded[MAX_RANK - 2..].copy_from_slice(&matrix);
            entry
        };
        let (row, column) = (index.get(batch_rank).copied().unwrap_or(0), index.last().copied().unwrap_or(0));
        let number = |entry: Axes<usize>, shape: Axes<usize>| {
            let batch = entry.padded.into_iter().zip(shape.padded).take(MAX_RANK - 2);
            batch.fold([0, 1], |[number, count], (index, size)| [number * size + index, count * size])
        };
        let place = Place {
            layer: &self.options.layer,
            entries: [number(a_entry, a_shape), number(b_entry, b_shape)],
            row: if a_is_matrix { row } else { 0 },
            column: if b_is_matrix { column } else { 0 },
        };
        if self.options.triangle.is_some_and(|triangle| !triangle.contains(place.row, place.column)) {
            return Some(Expected::unchanged(previous));
        }
        let ([a_zero, b_zero], [a_scale, b_scale]) = (place.zero_points()?, place.scales()?);
        let less = |parts: Option<[f64; 2]>, zero: f64| parts.map_or([0.0; 2], |[value, min]| [value - zero, min]);
        let a = |step| less(self.a.parts(&at(a_entry, [row, step])), a_zero);
        let b = |step| less(self.b.parts(&at(b_entry, [step, if b_is_matrix { column } else { step }])), b_zero);
        let depth = *a_shape.last()?;
        let precision = if A::FAMILY.kinds.sum == Kind::F64 { F64 } else { F32 };
        let rounded = |factor: f64| if precision == F32 { f64::from(factor as f32) } else { factor };
        let mut scaling = [self.options.alpha, self.options.beta].map(rounded);
        if C::KIND.is_complex() {
            let scaling = [0, 1].map(|which| [scaling[which], rounded(self.options.imaginary[which])]);
            let factors = (0..depth).map(|step| [a(step), b(step)]);
            return Some(Expected::complex(complex::sum(precision, factors, scaling, C::as_pair(previous))));
        }
        let weights_first = self.a.stored().blocks.is_some();
        let format = self.a.stored().blocks.or(self.b.stored().blocks).filter(|_| !self.options.f32_activations);
        // With the activations second, so that only the first factor has two parts.
        let pair = |step| if weights_first { (a(step), b(step)[0]) } else { (b(step), a(step)[0]) };
        let mut group = Group::default();
        let factors = (0..depth).map(|step| {
            let (weight, activation) = pair(step);
            let Some((format, _)) = format else { return (weight, activation) };
            if step % format.block_len() == 0 {
                group = Group::new(format, (step..step + format.block_len()).map(|step| pair(step).1 as f32));
            }
            (weight, group.rounded(activation as f32))
        });
        let scale = self.options.layer.scales.map(|_| f64::from(a_scale) * f64::from(b_scale));
        if scale.is_some() && !(scaling[0] as f32).is_normal() {
            scaling[0] = self.options.alpha;
        }
        let sum = if A::FAMILY.kinds.sum == Kind::I32 {
            let sum: i128 = factors.map(|([a, _], b)| i128::from(a as i64 * b as i64)).sum();
            if C::KIND != Kind::F32 {
                let old = if scaling[1] == 0.0 { 0 } else { C::as_i64(previous) };
                return Some(Expected::integer(place.integer(sum + i128::from(old), C::KIND)?));
            }
            // Nothing before this product may overflow or underflow.
            let scaled = [sum as f64 * scale.unwrap_or(1.0) * scaling[0], 0.0];
            Estimate::sum(precision, [(scaled, 1.0)].into_iter(), [1.0, scaling[1]], None, C::as_f64(previous))
        } else if self.options.bf16_activations {
            let given = (0..depth).map(|step| [a(step)[0], b(step)[0]]);
            // A subnormal may be flushed before it could be rounded up. Weights in bf16 round to themselves.
            let flushed = given
                .clone()
                .filter(|pair| scaling[0] != 0.0 && pair.iter().any(|&value| (value as f32).is_subnormal()));
            let factor = (scaling[0] * scale.unwrap_or(1.0)).abs();
            let lacking = flushed.map(|[a, b]| factor * (nearest_bf16(a) * nearest_bf16(b)).abs()).sum();
            let factors = given.map(|[a, b]| ([nearest_bf16(a), 0.0], nearest_bf16(b)));
            Estimate::sum(FLUSHING, factors, scaling, scale, C::as_f64(previous)).maybe_lacking(lacking)
        } else {
            Estimate::sum(precision, factors, scaling, scale, C::as_f64(previous))
        };
        Some(Expected::new(place.float(sum, precision)?))
    }
}
