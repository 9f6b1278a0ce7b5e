//! The dry run's tests of whether integer results fit their output.

use super::check::{Checker, IntegerSteps};
use super::correction::Correction;
use super::epilogue::Epilogue;
use super::options::IntoBias;
use crate::error::Error;
use crate::operand::{Kind, Kinds, Matrix};

/// The checks and the corrections that only integer sums need, behind pointers so that other programs don't link them.
pub struct IntegerChecks {
    pub steps: IntegerSteps,
    pub size: fn(&mut Epilogue<'_>, Kinds, usize, bool) -> Result<(), Error>,
    pub within: unsafe fn(Matrix, Kind, [usize; 2], u64) -> bool,
    pub results_fit: unsafe fn(&Epilogue<'_>, [Matrix; 2], [usize; 2], [usize; 2]) -> bool,
    pub offset_left: unsafe fn(&Correction, Matrix, usize, usize),
    pub row_sum: unsafe fn(&Correction, Matrix, usize, Kind) -> i32,
}

pub static INTEGER_CHECKS: IntegerChecks = IntegerChecks {
    steps: Checker::integer_steps,
    size: |epilogue, kinds, depth, adds_old| epilogue.size_integers(kinds, depth, adds_old),
    within,
    results_fit,
    offset_left: Correction::offset_left,
    row_sum: Correction::row_sum,
};

/// # Safety
/// The matrix starts at a readable element of `kind`, which is `i32` or `i64`.
#[inline(always)]
unsafe fn read(matrix: Matrix, kind: Kind) -> i64 {
    // SAFETY: it is the caller's element.
    unsafe { if kind == Kind::I32 { (*matrix.start.cast::<i32>()).into() } else { *matrix.start.cast::<i64>() } }
}

/// Whether no element of the output has a magnitude over `room`.
///
/// # Safety
/// `rows` by `columns` elements of `kind`, which is `i32` or `i64`, are readable.
unsafe fn within(output: Matrix, kind: Kind, [rows, columns]: [usize; 2], room: u64) -> bool {
    (0..rows).all(|row| {
        // SAFETY: the element is one of the caller's.
        let magnitude = |column| unsafe { read(output.at(row, column), kind) }.unsigned_abs();
        (0..columns).fold(true, |all, column| all & (magnitude(column) <= room))
    })
}

/// Whether these totals, whose first row and column is `corner`, all end within the output's type.
///
/// # Safety
/// `rows` by `columns` `i64`s are readable in `totals`, and as many of the output in `old` if the epilogue has a beta.
unsafe fn results_fit(
    epilogue: &Epilogue<'_>,
    [totals, old]: [Matrix; 2],
    [rows, columns]: [usize; 2],
    corner: [usize; 2],
) -> bool {
    let adds_old = epilogue.scaling.is_some_and(|scaling| scaling.beta != 0.0);
    let [least, greatest] =
        epilogue.integer_bounds().map_or([i128::MIN, i128::MAX], |bounds| bounds.map(|x| x as i128));
    let fits = |row, column| {
        // SAFETY: the elements are the caller's.
        let (total, old) = unsafe {
            (
                read(totals.at(row, column), Kind::I64),
                if adds_old { read(old.at(row, column), epilogue.output) } else { 0 },
            )
        };
        let biases = epilogue.biases.iter().flatten().map(i32::bias_values);
        let bias: i128 = biases.map(|bias| i128::from(bias.of(corner[0] + row, corner[1] + column))).sum();
        let result = (i128::from(total) + i128::from(old) + bias).max(least).min(greatest);
        if epilogue.output == Kind::I32 { i32::try_from(result).is_ok() } else { i64::try_from(result).is_ok() }
    };
    (0..rows).all(|row| (0..columns).all(|column| fits(row, column)))
}
