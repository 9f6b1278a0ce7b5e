//! Divides a thread's scratch into buffers. Each is reached by stating how much of it will be used.

use super::blocking::Blocking;
use super::route::Route;
use crate::layer::TOTAL_BYTES;
use crate::operand::Matrix;
use crate::simd::MAX_PANEL_COLUMNS;
use crate::support::CACHE_LINE;

/// Rows of `bytes` each.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub rows: usize,
    pub bytes: usize,
}

/// The buffers that a path asks for.
#[derive(Default)]
pub struct Needs {
    pub left: Extent,
    /// Of the right operand: a row for each.
    pub panels: Extent,
    /// For whatever the path keeps beside each row of the left operand.
    pub beside_left: Extent,
}

#[derive(Clone, Copy)]
pub struct Region {
    offset: usize,
    rows: usize,
    stride: usize,
}

impl Region {
    /// The buffer within a scratch, of which that many rows of that many elements, `step` bytes each, are to be used.
    #[inline]
    pub fn within(&self, scratch: *mut u8, [rows, elements]: [usize; 2], step: usize) -> Matrix {
        invariant!(rows <= self.rows && elements * step <= self.stride, "a buffer is too small");
        Matrix { start: scratch.wrapping_add(self.offset), stride: self.stride as isize, step: step as isize }
    }
}

#[derive(Clone, Copy)]
pub struct ScratchMap {
    pub left: Region,
    pub panels: Region,
    pub beside_left: Region,
    /// One slot after another, if threads share the depth.
    pub sums: Region,
    pub totals: Region,
    /// One row, with an `i32` for each row of a job.
    pub row_sums: Region,
    /// One row, for `Subproduct::shifts`.
    pub shifts: Region,
    pub bytes: usize,
}

impl ScratchMap {
    #[inline]
    pub fn new(route: &Route, &Blocking { mc, job_columns, .. }: &Blocking, needs: Needs, slots: usize) -> Self {
        let mut end = 0;
        let mut region = |is_used: bool, Extent { rows, bytes }| {
            // An odd number of cache lines, so that rows fall in different sets.
            let (offset, rows, stride) =
                (end, if is_used { rows } else { 0 }, (bytes.div_ceil(CACHE_LINE) | 1) * CACHE_LINE);
            end += rows * stride;
            Region { offset, rows, stride }
        };
        let (correction, lane) = (route.correction, route.right.packed.lane_bytes);
        Self {
            left: region(route.packs_left, needs.left),
            panels: region(true, needs.panels),
            sums: region(
                route.stages_sums,
                Extent { rows: slots * (mc + usize::from(correction.sums_columns)), bytes: job_columns * lane },
            ),
            totals: region(route.has_totals, Extent { rows: mc, bytes: job_columns * TOTAL_BYTES }),
            row_sums: region(correction.sums_rows, Extent { rows: 1, bytes: mc * size_of::<i32>() }),
            shifts: region(
                route.right.shift.is_some(),
                Extent { rows: 1, bytes: (job_columns + MAX_PANEL_COLUMNS) * lane },
            ),
            beside_left: region(true, needs.beside_left),
            bytes: end,
        }
    }
}
