//! Applies an [`Epilogue`] to runs of sums, by plain loops that the compiler vectorises for each tier.
//!
//! Rust never fuses float steps, so every tier gives the same bits.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::AddAssign;
use core::slice;

use super::activation::{Activate, clamp};
use super::convert::Move;
use super::correction::CorrectionTerms;
use super::epilogue::Epilogue;
use super::options::{IntoBias, Per};
use super::requantize::{Integer, requantize};
use super::segment::{MAX_SEGMENT, Segment, SegmentBuffer, buffer};
use crate::kernel::Scaling;
use crate::operand::{Kind, Matrix};
use crate::simd::{Kernel, Lane, LaneKind};
use crate::support::runs;

/// Some rows of a job, after a piece of its depth. After the last, `sums` holds `f32`s for a float output and the sum
/// type otherwise, but the results for an `i64` output are the totals.
///
/// A kernel's caller promises that `epilogue` is alive, has its type of sums, and has values for these rows and columns; that the sums
/// and any totals have contiguous rows and are writable, and readable once written; and that `old` is readable if the
/// epilogue has a beta.
pub struct FinishArgs {
    pub epilogue: *const Epilogue<'static>,
    pub sums: Matrix,
    pub totals: Option<Totals>,
    pub old: Matrix,
    /// Makes sums of `old`.
    pub load: Move,
    pub rows: usize,
    pub columns: usize,
    /// The first row and column, within the product.
    pub corner: [usize; 2],
    pub correction: CorrectionTerms,
}

/// The sums of the pieces so far.
#[derive(Clone, Copy)]
pub struct Totals {
    pub matrix: Matrix,
    /// Whether this piece starts them, and whether the rest of the epilogue follows it.
    pub first: bool,
    pub last: bool,
}

/// For sums of type `S`, so that a program links only those that it has.
pub struct Finish<S>(PhantomData<S>);

impl<S: Lane> Kernel for Finish<S> {
    type Args = FinishArgs;

    #[inline(always)]
    unsafe fn run(job: &FinishArgs) {
        // SAFETY: the caller keeps it alive.
        let epilogue = unsafe { &*job.epilogue };
        for row in 0..job.rows {
            for columns in runs(job.columns, MAX_SEGMENT) {
                let segment =
                    Segment { row: job.corner[0] + row, column: job.corner[1] + columns.start, len: columns.len() };
                let (sums, old) = (job.sums.at(row, columns.start).start, job.old.at(row, columns.start));
                let totals = job.totals.map(|totals| Totals { matrix: totals.matrix.at(row, columns.start), ..totals });
                // SAFETY: the segment is inside the job, and each slice has the type that the sums then have. Where
                // there is a beta, the output loads as that type too, unless it is `i64`.
                unsafe {
                    if const { matches!(S::KIND, LaneKind::F64) } {
                        let sums = slice::from_raw_parts_mut(sums.cast::<f64>(), segment.len);
                        if let Some(totals) = totals {
                            let Some(whole) = totals.add::<_, f64>(sums) else { continue };
                            sums.copy_from_slice(whole);
                        }
                        if let Some([left, right]) = &epilogue.scales {
                            let left = f64::from(left.of(segment.row, 0));
                            for (sum, &right) in sums.iter_mut().zip(segment.values(right, &mut buffer())) {
                                *sum *= left * f64::from(right);
                            }
                        }
                        multiply_by_alpha(sums, epilogue);
                        float_steps(sums, (old, job.load), epilogue, segment);
                        continue;
                    }
                    let mut wide = buffer::<f64>();
                    let mut wide = if const { matches!(S::KIND, LaneKind::I32) } {
                        let ints = slice::from_raw_parts_mut(sums.cast::<i32>(), segment.len);
                        job.correction.apply(ints, &epilogue.zero_points, segment, [row, columns.start]);
                        match totals.map(|totals| totals.add::<_, i64>(ints)) {
                            Some(None) => continue,
                            Some(Some(whole)) if epilogue.output == Kind::F32 => {
                                Some(widened(whole, |sum| sum as f64, &mut wide))
                            }
                            None if epilogue.output == Kind::F32 => Some(widened(ints, f64::from, &mut wide)),
                            Some(Some(whole)) => {
                                add_biases(whole, epilogue, segment);
                                add_old(whole, (old, job.load), epilogue);
                                integer_steps(whole, epilogue, segment);
                                ints.iter_mut().zip(whole).for_each(|(to, result)| *to = *result as i32);
                                continue;
                            }
                            None => {
                                add_biases(ints, epilogue, segment);
                                integer_steps(ints, epilogue, segment);
                                continue;
                            }
                        }
                    } else {
                        let floats = slice::from_raw_parts(sums.cast::<f32>(), segment.len);
                        match totals.map(|totals| totals.add::<_, f64>(floats)) {
                            Some(None) => continue,
                            Some(whole) => whole,
                            None => None,
                        }
                    };
                    let floats = slice::from_raw_parts_mut(sums.cast::<f32>(), segment.len);
                    match &mut wide {
                        Some(wide) if S::IS_FLOAT => scale_totals(wide, floats, epilogue, segment),
                        Some(wide) => scale(Some(wide), floats, epilogue, segment),
                        None if epilogue.scales.is_some() => scale(None, floats, epilogue, segment),
                        None => multiply_by_alpha(floats, epilogue),
                    }
                    float_steps(floats, (old, job.load), epilogue, segment);
                }
            }
        }
    }
}

impl Totals {
    /// Adds a piece's sums, and returns the totals if that was the last.
    ///
    /// # Safety
    /// The matrix has a writable `T` for each sum, which is initialised unless this piece is the first.
    // A piece is deep, so one copy for all tiers is quick enough.
    #[inline(never)]
    unsafe fn add<'a, S: Copy, T: Copy + From<S> + AddAssign>(self, sums: &[S]) -> Option<&'a mut [T]> {
        let start = self.matrix.start.cast::<T>();
        // SAFETY: these are the caller's totals, and are written before they are read.
        unsafe {
            if self.first {
                sums.iter().enumerate().for_each(|(index, &sum)| start.add(index).write(sum.into()));
            } else {
                sums.iter().enumerate().for_each(|(index, &sum)| *start.add(index) += sum.into());
            }
            self.last.then(|| slice::from_raw_parts_mut(start, sums.len()))
        }
    }
}

#[inline(always)]
fn widened<'a, T: Copy>(sums: &[T], widen: impl Fn(T) -> f64, buffer: &'a mut SegmentBuffer<f64>) -> &'a mut [f64] {
    let buffer = &mut buffer[..sums.len()];
    buffer.iter_mut().zip(sums).for_each(|(to, &sum)| *to = MaybeUninit::new(widen(sum)));
    // SAFETY: it has just been filled.
    unsafe { slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), buffer.len()) }
}

/// The scales and alpha, in `f64`, where no product of them overflows or underflows. Without `sums`, `results` has them.
#[inline(always)]
fn scale(sums: Option<&[f64]>, results: &mut [f32], epilogue: &Epilogue<'_>, segment: Segment) {
    let [left, right] = epilogue.scales.as_ref().unwrap_or(&[Per::Tensor(1.0); 2]);
    let left = f64::from(left.of(segment.row, 0)) * epilogue.scaling.unwrap_or(Scaling::PLAIN).alpha;
    let scaled = |sum: f64, right: f32| (sum * (left * f64::from(right))) as f32;
    let mut values = buffer();
    let results = results.iter_mut().zip(segment.values(right, &mut values));
    match sums {
        Some(sums) => results.zip(sums).for_each(|((result, &right), &sum)| *result = scaled(sum, right)),
        None => results.for_each(|(result, &right)| *result = scaled((*result).into(), right)),
    }
}

/// Only deep sums of floats have totals, so one copy for all tiers is quick enough.
#[inline(never)]
fn scale_totals(totals: &[f64], results: &mut [f32], epilogue: &Epilogue<'_>, segment: Segment) {
    scale(Some(totals), results, epilogue, segment);
}

#[inline(always)]
fn multiply_by_alpha<T: Activate>(sums: &mut [T], epilogue: &Epilogue<'_>) {
    if let Some(Scaling { alpha, .. }) = epilogue.scaling.filter(|scaling| scaling.alpha != 1.0) {
        sums.iter_mut().for_each(|sum| *sum = sum.times(T::from_f64(alpha)));
    }
}

/// Beta, the biases and the activation.
///
/// # Safety
/// If the epilogue has a beta, `old` has a readable element for each sum, which loads as a `T`.
#[inline(always)]
unsafe fn float_steps<T: Activate + IntoBias>(
    sums: &mut [T],
    old: (Matrix, Move),
    epilogue: &Epilogue<'_>,
    segment: Segment,
) {
    let (Scaling { beta, .. }, mut values) = (epilogue.scaling.unwrap_or(Scaling::PLAIN), buffer::<T>());
    if beta != 0.0 {
        // SAFETY: the caller promises them.
        let old = unsafe { gathered(old, sums.len(), &mut values) };
        sums.iter_mut().zip(old).for_each(|(sum, old)| *sum = sum.plus(old.times(T::from_f64(beta))));
    }
    for bias in epilogue.biases.iter().flatten().map(T::bias_values) {
        sums.iter_mut().zip(segment.values(bias, &mut values)).for_each(|(sum, &bias)| *sum = sum.plus(bias));
    }
    if let Some(activation) = epilogue.activation {
        T::activate(sums, activation);
    }
}

/// # Safety
/// The first `len` elements of the row are readable, and load as `T`s.
#[inline(always)]
unsafe fn gathered<T>((row, load): (Matrix, Move), len: usize, buffer: &mut SegmentBuffer<T>) -> &[T] {
    // SAFETY: the copy fills as much of the buffer as is then read.
    unsafe {
        load(row, Matrix::row(&mut buffer[..len]), [1, len]);
        slice::from_raw_parts(buffer.as_ptr().cast(), len)
    }
}

/// The gate has chosen a type in which they can't overflow.
#[inline(always)]
fn add_biases<T: Integer>(sums: &mut [T], epilogue: &Epilogue<'_>, segment: Segment) {
    for bias in epilogue.biases.iter().flatten().map(i32::bias_values) {
        sums.iter_mut().zip(segment.values(bias, &mut buffer())).for_each(|(sum, &bias)| *sum += bias.into());
    }
}

/// The activation and requantization.
#[inline(always)]
fn integer_steps<T: Integer>(sums: &mut [T], epilogue: &Epilogue<'_>, segment: Segment) {
    if let Some(bounds) = epilogue.integer_bounds() {
        let [least, greatest] = bounds.map(T::saturating_from);
        sums.iter_mut().for_each(|sum| *sum = clamp(*sum, least, greatest));
    }
    requantize(sums, epilogue, segment);
}

/// It may saturate only where a clamp follows: the dry run has refused the rest.
///
/// # Safety
/// If the epilogue has a beta, `old` has a readable element of the output for each total.
#[inline(always)]
unsafe fn add_old(totals: &mut [i64], old: (Matrix, Move), epilogue: &Epilogue<'_>) {
    if epilogue.scaling.is_none_or(|scaling| scaling.beta == 0.0) {
        return;
    }
    let len = totals.len();
    // SAFETY: the type is the output's, since no other integer output takes a beta.
    unsafe {
        if epilogue.output == Kind::I32 {
            totals
                .iter_mut()
                .zip(gathered::<i32>(old, len, &mut buffer()))
                .for_each(|(to, &old)| *to = to.saturating_add(old.into()));
        } else {
            totals
                .iter_mut()
                .zip(gathered(old, len, &mut buffer()))
                .for_each(|(to, &old)| *to = to.saturating_add(old));
        }
    }
}
