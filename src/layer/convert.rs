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

/// Reads `rows` by `columns` elements of the output into the sums.
///
/// # Safety
/// Those are readable in `output`, and writable in `sums`, whose rows are contiguous.
pub unsafe fn load(output: Matrix, kind: Kind, sums: Matrix, rows: usize, columns: usize) {
    unsafe fn widen<T: Copy + Default>(
        output: Matrix,
        sums: Matrix,
        [rows, columns]: [usize; 2],
        convert: fn(&mut [f32], &[T]),
    ) {
        let (mut narrow, mut wide) = ([T::default(); RUN], [0.0; RUN]);
        for row in 0..rows {
            for run in runs(columns, RUN) {
                let (narrow, wide) = (&mut narrow[..run.len()], &mut wide[..run.len()]);
                // SAFETY: the run is inside the output and the sums, and as long as the buffers.
                unsafe {
                    copy(output.at(row, run.start), Matrix::row(narrow), 1, run.len(), size_of::<T>());
                    convert(wide, narrow);
                    copy(Matrix::row(wide), sums.at(row, run.start), 1, run.len(), size_of::<f32>());
                }
            }
        }
    }
    // SAFETY: the type is the output's.
    unsafe {
        match kind {
            Kind::F16 => widen(output, sums, [rows, columns], halves::widen),
            #[cfg(feature = "half")]
            Kind::Bf16 => widen(output, sums, [rows, columns], |to, from| each(to, from, bf16::to_f32_const)),
            _ => copy(output, sums, rows, columns, kind.bytes()),
        }
    }
}

/// Writes `rows` by `columns` sums to the output.
///
/// # Safety
/// Those are readable in `sums`, whose rows are contiguous, and writable in `output`.
pub unsafe fn store(sums: Matrix, output: Matrix, kind: Kind, rows: usize, columns: usize) {
    unsafe fn narrow<Sum, T: Copy + Default>(
        sums: Matrix,
        output: Matrix,
        [rows, columns]: [usize; 2],
        convert: fn(&mut [T], &[Sum]),
    ) {
        let mut narrow = [T::default(); RUN];
        for row in 0..rows {
            for run in runs(columns, RUN) {
                let narrow = &mut narrow[..run.len()];
                // SAFETY: the run is inside the sums and the output, and as long as the buffer.
                unsafe {
                    convert(narrow, core::slice::from_raw_parts(sums.at(row, run.start).start.cast(), run.len()));
                    copy(Matrix::row(narrow), output.at(row, run.start), 1, run.len(), size_of::<T>());
                }
            }
        }
    }
    let low_bytes = |bytes: &mut [u8], sums: &[i32]| bytes.iter_mut().zip(sums).for_each(|(to, &sum)| *to = sum as u8);
    // SAFETY: the type is the output's.
    unsafe {
        match kind {
            Kind::F16 => narrow(sums, output, [rows, columns], halves::narrow),
            #[cfg(feature = "half")]
            Kind::Bf16 => narrow(sums, output, [rows, columns], |to, from| each(to, from, bf16::from_f32_const)),
            Kind::U8 | Kind::I8 => narrow(sums, output, [rows, columns], low_bytes),
            _ => copy(sums, output, rows, columns, kind.bytes()),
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
