//! A product of floats where they lie, and its parts.

use core::mem::swap;
use core::ops::Range;

use crate::kernel::direct::{DirectArgs, Repeats};
use crate::kernel::{PackArgs, Scaling};
use crate::operand::{Geometry, Matrix};
use crate::simd::KernelFn;
use crate::support::runs;
use crate::tables::{DirectFn, DirectKernels};

/// `sums[rows, columns] = alpha · left[rows, depth] · right[columns, depth]ᵀ + beta · sums`.
///
/// To run, no size may be 0, the operands must be readable, the sums writable and, unless beta is 0, readable, and the
/// kernels' tier must run here. It holds the kernels' arguments, so that a single tile needs no copy.
#[derive(Clone, Copy)]
pub struct InPlace {
    pub args: DirectArgs,
    pub rows: usize,
    pub left: *const u8,
    pub right: *const u8,
    pub sums: *mut u8,
    pub kernels: &'static DirectKernels,
}

// SAFETY: the pointers are only addresses. Whoever runs the product argues for following them.
unsafe impl Send for InPlace {}
// SAFETY: as above.
unsafe impl Sync for InPlace {}

/// Whether to swap the operands, so that the sums lie along rows, and a vector is one row.
#[inline(always)]
pub fn turns(Geometry { rows, output, .. }: &Geometry, lane: usize) -> bool {
    output.step != lane as isize || (*rows > 1 && output.stride == lane as isize)
}

/// The kernel that writes that many rows of staged sums to their places, if there is one for these.
#[inline(always)]
pub fn turn_back(kernels: &DirectKernels, rows: usize, sums: Matrix) -> Option<KernelFn<PackArgs>> {
    let lane = kernels.lane_bytes as isize;
    let suits_rows = if rows < 4 { rows > 1 && sums.step == rows as isize * lane } else { sums.step > 0 };
    kernels.turn_back.filter(|_| sums.stride == lane && suits_rows)
}

impl InPlace {
    #[inline(always)]
    pub fn new(
        kernels: &'static DirectKernels,
        [rows, columns, depth]: [usize; 3],
        [left, right, sums]: [Matrix; 3],
        scaling: Scaling,
    ) -> Self {
        let args = DirectArgs {
            depth,
            columns,
            left_stride: left.stride,
            left_step: left.step,
            right_stride: right.stride,
            right_step: right.step,
            sums_stride: sums.stride,
            sums_step: sums.step,
            factors: scaling,
            scales: scaling.alpha != 1.0 || scaling.beta != 0.0,
            sums_ahead: 0,

            repeats: Repeats { count: 1, left: 0, right: 0, sums: 0 },
        };
        Self { args, rows, left: left.start, right: right.start, sums: sums.start, kernels }
    }

    #[inline(always)]
    pub fn matrices(&self) -> [Matrix; 3] {
        let args = &self.args;
        [
            Matrix { start: self.left.cast_mut(), stride: args.left_stride, step: args.left_step },
            Matrix { start: self.right.cast_mut(), stride: args.right_stride, step: args.right_step },
            Matrix { start: self.sums, stride: args.sums_stride, step: args.sums_step },
        ]
    }

    #[inline(always)]
    pub fn lane(&self) -> isize {
        self.kernels.lane_bytes as isize
    }

    /// Makes it the same product, transposed.
    #[inline(always)]
    pub fn swap(&mut self) {
        let args = &mut self.args;
        swap(&mut self.rows, &mut args.columns);
        swap(&mut self.left, &mut self.right);
        swap(&mut args.left_stride, &mut args.right_stride);
        swap(&mut args.left_step, &mut args.right_step);
        swap(&mut args.sums_stride, &mut args.sums_step);
    }

    #[inline(always)]
    pub fn part(&self, rows: Range<usize>, columns: Range<usize>, depth: Range<usize>) -> Self {
        let ([left, right, sums], scaling) = (self.matrices(), self.args.factors);
        let corners = [
            left.at(rows.start, depth.start),
            right.at(columns.start, depth.start),
            sums.at(rows.start, columns.start),
        ];
        let mut part =
            Self::new(self.kernels, [rows.len(), columns.len(), depth.len()], corners, scaling.at_depth(depth.start));
        part.args.sums_ahead = self.args.sums_ahead;
        part
    }

    /// Its blocks of depth, of about equal sizes up to `most`, which is whole vectors.
    #[inline(always)]
    pub fn by_depth(&self, most: usize) -> impl Iterator<Item = Self> {
        let depth = self.args.depth;
        let kc = if depth <= most {
            depth
        } else {
            self.kernels.vectors_of(depth.div_ceil(depth.div_ceil(most))) * self.kernels.lanes
        };
        runs(depth, kc).map(|depth| self.part(0..self.rows, 0..self.args.columns, depth))
    }

    /// Makes the kernels repeat downwards, at that height.
    #[inline(always)]
    pub fn repeat_down(&mut self, count: usize, height: usize) {
        let [left, sums] =
            [self.args.left_stride, self.args.sums_stride].map(|stride| stride.wrapping_mul(height as isize));
        self.args.repeats = Repeats { count, left, right: 0, sums };
    }

    #[inline(always)]
    pub fn repeat_along(&mut self, count: usize, width: usize) {
        let [right, sums] =
            [self.args.right_stride, self.args.sums_step].map(|stride| stride.wrapping_mul(width as isize));
        self.args.repeats = Repeats { count, left: 0, right, sums };
    }

    /// # Safety
    /// The product can run, and the kernel's tiles from that row and column are inside it and suit its strides.
    #[inline(always)]
    pub unsafe fn call(&self, kernel: Option<DirectFn>, row: usize, column: usize) {
        let (kernel, [left, right, sums]) = (kernel.expect("the tier has this kernel"), self.matrices());
        // SAFETY: the contracts agree.
        unsafe { kernel(&self.args, left.at(row, 0).start, right.at(column, 0).start, sums.at(row, column).start) }
    }
}
