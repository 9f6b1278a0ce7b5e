//! Gathers and quantizes the activations that meet encoded weights.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::lines::pack;
use crate::kernel::quantized::{MAX_BLOCK_LEN, Outlier, QuantizeArgs};
use crate::operand::{Matrix, copy};
use crate::support::runs;
use crate::tables::{BlockKernels, Packers};

/// One row of activations, in the order that the weights meet them.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub start: Matrix,
    /// Those of its type, as a left operand.
    pub packers: &'a Packers,
    /// As in [`Apart`](crate::operand::Apart).
    pub order: *const u32,
}

impl Row<'_> {
    /// Writes those steps as `f32`s.
    ///
    /// # Safety
    /// They are readable, and at most [`MAX_BLOCK_LEN`]. Whole vectors of them are writable at `to`.
    pub unsafe fn gather(&self, steps: Range<usize>, to: *mut f32) {
        let (bytes, mut picked) = (self.packers.element_bytes, [MaybeUninit::<u32>::uninit(); MAX_BLOCK_LEN]);
        let mut from = self.start.at(0, steps.start);
        // SAFETY: an order names each of the row's elements once, and the buffers have room for those that are taken.
        unsafe {
            if !self.order.is_null() {
                from = Matrix { step: bytes as isize, ..Matrix::row(&mut picked) };
                for (place, step) in steps.clone().enumerate() {
                    let (element, place) =
                        (self.start.at(0, *self.order.add(step) as usize).start, from.at(0, place).start);
                    if bytes == 4 {
                        *place.cast::<u32>() = *element.cast()
                    } else {
                        *place.cast::<u16>() = *element.cast()
                    }
                }
            }
            match self.packers.native {
                true => copy(from, Matrix { start: to.cast(), stride: 0, step: 4 }, 1, steps.len(), 4),
                false => pack(self.packers, from, [1, steps.len()], to.cast(), 0),
            }
        }
    }

    /// Quantizes those steps into records and a list of outliers. Zeros fill the last group.
    ///
    /// # Safety
    /// They are readable and at most a piece deep, and there is room for what they can give.
    pub unsafe fn quantize(
        &self,
        kernels: &BlockKernels,
        steps: Range<usize>,
        records: *mut u8,
        mut end: *mut Outlier,
    ) {
        let (record, centre, mut buffer) =
            (kernels.record, kernels.centre, [MaybeUninit::<f32>::uninit(); MAX_BLOCK_LEN]);
        let lies_ready = self.packers.native && self.start.step == 4 && self.order.is_null();
        let in_place = if lies_ready { steps.len() - steps.len() % record.len } else { 0 };
        let rest = runs(steps.len() - in_place, MAX_BLOCK_LEN).map(|run| in_place + run.start..in_place + run.end);
        for run in core::iter::once(0..in_place).chain(rest) {
            let (groups, first) = (run.len().div_ceil(record.len), run.start);
            let mut floats = self.start.at(0, steps.start).start.cast::<f32>();
            // SAFETY: the run is inside the row, and is whole groups unless it goes through the buffer, which it fits.
            unsafe {
                if run.end > in_place {
                    floats = buffer.as_mut_ptr().cast();
                    self.gather(steps.start + run.start..steps.start + run.end, floats);
                    floats.add(run.len()).write_bytes(0, groups * record.len - run.len());
                }
                let (records, outliers) = (records.add(first / record.len * record.bytes), &raw mut end);
                (kernels.quantize)(&QuantizeArgs { floats, groups, first, records, outliers, record, centre });
            }
        }
        // SAFETY: the list has room for this after the most outliers.
        unsafe { end.write(Outlier::END) };
    }
}
