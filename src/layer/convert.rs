//! Starts a job's sums from the output, and stores them there, rounded once.

#[cfg(feature = "half")]
use half::bf16;

use crate::operand::{Kind, Matrix, copy};
use crate::simd::Lane;
use crate::support::runs;
use crate::tier::arch::halves;

/// Elements converted at a time, on the stack.
const RUN: usize = 256;

#[inline(always)]
fn each<From: Copy, To>(to: &mut [To], from: &[From], convert: impl Fn(From) -> To) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
}

/// Moves that many rows and columns from the first matrix, where they are readable, to the second, where they are
/// writable. The sums' rows are contiguous.
pub type Move = unsafe fn(Matrix, Matrix, [usize; 2]);

/// From an output to its sums, and back.
#[derive(Clone, Copy)]
pub struct Convert {
    pub load: Move,
    pub store: Move,
}

impl Convert {
    pub const fn for_output(kind: Kind) -> Self {
        // SAFETY: the types are the output's and its sums', and the rest is the contract of a `Move`.
        unsafe {
            match kind {
                Kind::F16 => Self {
                    load: |from, to, sizes| converted(from, to, sizes, halves::widen),
                    store: |from, to, sizes| converted(from, to, sizes, halves::narrow),
                },
                #[cfg(feature = "half")]
                Kind::Bf16 => Self {
                    load: |from, to, sizes| converted(from, to, sizes, |to, from| each(to, from, bf16::to_f32_const)),
                    store: |from, to, sizes| {
                        converted(from, to, sizes, |to, from| each(to, from, bf16::from_f32_const))
                    },
                },
                Kind::U8 | Kind::I8 => Self {
                    load: |_, _, _| unreachable!("bytes take no beta"),
                    store: |from, to, sizes| {
                        converted(from, to, sizes, |to, from| each(to, from, |sum: i32| sum as u8))
                    },
                },
                Kind::F64 | Kind::I64 => Self { load: copied::<8>, store: copied::<8> },
                _ => Self { load: copied::<4>, store: copied::<4> },
            }
        }
    }
}

unsafe fn copied<const BYTES: usize>(from: Matrix, to: Matrix, [rows, columns]: [usize; 2]) {
    // SAFETY: the contracts agree.
    unsafe { copy(from, to, rows, columns, BYTES) }
}

unsafe fn converted<From: Copy + Default, To: Copy + Default>(
    from: Matrix,
    to: Matrix,
    [rows, columns]: [usize; 2],
    convert: fn(&mut [To], &[From]),
) {
    let (mut gathered, mut results) = ([From::default(); RUN], [To::default(); RUN]);
    for row in 0..rows {
        for run in runs(columns, RUN) {
            let (from, results) = (from.at(row, run.start), &mut results[..run.len()]);
            // SAFETY: the run is inside both matrices, and as long as the buffers.
            unsafe {
                if from.step == size_of::<From>() as isize {
                    convert(results, core::slice::from_raw_parts(from.start.cast(), run.len()));
                } else {
                    copy(from, Matrix::row(&mut gathered), 1, run.len(), size_of::<From>());
                    convert(results, &gathered[..run.len()]);
                }
                copy(Matrix::row(results), to.at(row, run.start), 1, run.len(), size_of::<To>());
            }
        }
    }
}

/// Multiplies the sums by `beta`. At 0 it clears them without reading.
///
/// # Safety
/// They are of type `sum`, writable, and readable unless `beta` is 0.
pub unsafe fn scale(sums: Matrix, rows: usize, columns: usize, sum: Kind, beta: f64) {
    unsafe fn typed<T: Lane>(sums: Matrix, rows: usize, columns: usize, beta: f64) {
        for row in 0..rows {
            for column in 0..columns {
                let place = sums.at(row, column).start.cast::<T>();
                // SAFETY: the element is one of the caller's. Being volatile keeps the read inside its branch.
                unsafe {
                    place.write(if beta == 0.0 { T::ZERO } else { place.read_volatile().times(T::from_f64(beta)) })
                };
            }
        }
    }
    if beta == 1.0 {
        return;
    } else if beta == 0.0 && sums.step == sum.bytes() as isize {
        // SAFETY: the rows are contiguous, and zero is all zero bits in every sum type.
        return (0..rows).for_each(|row| unsafe { sums.at(row, 0).start.write_bytes(0, columns * sum.bytes()) });
    }
    let scale = match sum {
        Kind::F32 => typed::<f32>,
        Kind::F64 => typed::<f64>,
        _ => typed::<i32>,
    };
    // SAFETY: the type is that of the sums.
    unsafe { scale(sums, rows, columns, beta) }
}

/// Rounds packed rows to the nearest bf16, ties to even.
///
/// # Safety
/// They are readable and writable `f32`s, in contiguous rows.
#[cfg(feature = "half")]
pub unsafe fn round_to_bf16(floats: Matrix, [rows, depth]: [usize; 2]) {
    for row in 0..rows {
        // SAFETY: the row is the caller's.
        for bits in unsafe { core::slice::from_raw_parts_mut(floats.at(row, 0).start.cast::<u32>(), depth) } {
            let is_nan = *bits & 0x7fff_ffff > f32::INFINITY.to_bits();
            *bits = if is_nan { *bits } else { bits.wrapping_add(0x7fff + (*bits >> 16 & 1)) & 0xffff_0000 };
        }
    }
}
