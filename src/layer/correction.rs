//! Takes out of a product of bytes its zero points, and what the kernels added to suit their instruction.
//!
//! Σ(a − x)(b − y) = Σab − y·(Σa − k·x) − x·Σb, which holds modulo 2^32. A plain loop gives Σa, and an extra row of
//! ones on the left gives Σb. Among floats, zero points are subtracted from each element instead.

use core::slice;

use super::options::Per;
use super::segment::{Segment, buffer};
use crate::operand::{Kind, Matrix};

/// The row of ones, a part at a time.
pub static ONES: [u8; 512] = [1; 512];

/// What a product needs corrected, whichever rows and columns it has.
#[derive(Clone, Copy)]
pub struct Correction {
    /// What is added to each element of the left operand and of the right one.
    offsets: [i32; 2],
    pub sums_rows: bool,
    pub sums_columns: bool,
}

impl Correction {
    /// The kernels would add `offset` to the right operand. If that can't be, the `flipped` left operand changes its
    /// signedness instead. `zero_points` says which operands have any.
    #[inline(always)]
    pub fn new(offset: i32, flipped: Option<Kind>, zero_points: [bool; 2]) -> Self {
        let offsets = flipped.map_or([0, offset], |kind| [if kind == Kind::I8 { 128 } else { -128 }, 0]);
        Self { offsets, sums_rows: zero_points[1] || offsets[1] != 0, sums_columns: zero_points[0] || offsets[0] != 0 }
    }

    #[inline]
    pub fn is_needed(&self) -> bool {
        self.sums_rows || self.sums_columns
    }

    /// Adds the left operand's offset.
    ///
    /// # Safety
    /// `packed` holds that many rows of it. Only kernels that take bytes as bytes have offsets.
    pub unsafe fn offset_left(&self, packed: Matrix, rows: usize, depth: usize) {
        for row in (0..rows).filter(|_| self.offsets[0] != 0) {
            // SAFETY: it is one of the caller's rows.
            unsafe { slice::from_raw_parts_mut(packed.at(row, 0).start, depth) }
                .iter_mut()
                .for_each(|byte| *byte ^= 0x80);
        }
    }

    /// Σa over the first `depth` bytes of a row, with their offset.
    ///
    /// # Safety
    /// They are readable.
    pub unsafe fn row_sum(&self, row: Matrix, depth: usize, kind: Kind) -> i32 {
        // Flipping a signed byte's top bit adds 128 to it, which lets one unsigned loop serve both types.
        let flip = if kind == Kind::I8 { 0x80 } else { 0 };
        let add = |sum: i32, byte: u8| sum.wrapping_add(i32::from(byte ^ flip));
        let start = (depth as i32).wrapping_mul(self.offsets[0] - i32::from(flip));
        // SAFETY: the bytes are the caller's.
        unsafe {
            if row.step == 1 {
                slice::from_raw_parts(row.start, depth).iter().copied().fold(start, add)
            } else {
                (0..depth).map(|index| *row.at(0, index).start).fold(start, add)
            }
        }
    }
}

/// The terms of one job's correction. It has Σa for each row and Σb for each column, where it needs them.
#[derive(Clone, Copy)]
pub struct CorrectionTerms {
    pub correction: Correction,
    pub depth: i32,
    pub row_sums: *const i32,
    pub column_sums: *const i32,
}

impl CorrectionTerms {
    /// # Safety
    /// `row` and `column` are the segment's place in the job.
    #[inline(always)]
    pub unsafe fn apply(
        &self,
        sums: &mut [i32],
        zero_points: &[Option<Per<'_, i32>>; 2],
        segment: Segment,
        [row, column]: [usize; 2],
    ) {
        let Correction { offsets, sums_rows, sums_columns } = self.correction;
        let [left, right] = zero_points.map(|zero_points| zero_points.unwrap_or(Per::Tensor(0)));
        let left = left.of(segment.row, 0) + offsets[0];
        if sums_rows {
            // SAFETY: there is one for each row.
            let centred = unsafe { *self.row_sums.add(row) }.wrapping_sub(self.depth.wrapping_mul(left));
            for (sum, right) in sums.iter_mut().zip(segment.values(&right, &mut buffer())) {
                *sum = sum.wrapping_sub(right.wrapping_add(offsets[1]).wrapping_mul(centred));
            }
        }
        if sums_columns {
            // SAFETY: there is one for each column.
            let column_sums = unsafe { slice::from_raw_parts(self.column_sums.add(column), segment.len) };
            sums.iter_mut().zip(column_sums).for_each(|(sum, all)| *sum = sum.wrapping_sub(all.wrapping_mul(left)));
        }
    }
}

/// Subtracts their zero points from widened bytes of the left operand, from its row `first` on.
///
/// # Safety
/// They are readable and writable `f32`s, in contiguous rows.
pub unsafe fn subtract(floats: Matrix, [rows, depth]: [usize; 2], zero_points: &Per<'_, i32>, first: usize) {
    for row in 0..rows {
        // Hidden, or LLVM tests a slice's length ahead of the loop even where there is none, which valgrind reports.
        let zero = core::hint::black_box(zero_points).of(first + row, 0) as f32;
        // SAFETY: the row is the caller's.
        unsafe { slice::from_raw_parts_mut(floats.at(row, 0).start.cast::<f32>(), depth) }
            .iter_mut()
            .for_each(|float| *float -= zero);
    }
}
