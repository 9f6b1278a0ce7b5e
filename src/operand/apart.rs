//! What operands keep apart from their elements.

use alloc::vec::Vec;

use super::matrix::Matrix;
use super::planes::Planes;
use crate::kernel::quantized::Record;
use crate::support::CacheLine;

/// A product has at most one of each. Whatever they point to is readable as long as the operands are.
#[derive(Clone, Copy)]
pub struct Apart {
    /// Those of blocks whose scales are apart.
    pub planes: Option<Planes>,
    /// Null, or for each step of the weights' depth, the activation that it meets.
    pub order: *const u32,
    /// Null, or the activations' rows.
    pub quantized: *const QuantizedRows,
}

impl Apart {
    pub const NOTHING: Self = Self { planes: None, order: core::ptr::null(), quantized: core::ptr::null() };

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self {
            planes: self.planes.or(other.planes),
            order: if self.order.is_null() { other.order } else { self.order },
            quantized: if self.quantized.is_null() { other.quantized } else { self.quantized },
        }
    }
}

/// The rows of a matrix of activations, quantized beforehand at their whole depth.
pub struct QuantizedRows {
    /// The address of the first row of floats, and the bytes from one to the next.
    pub origin: usize,
    pub stride: isize,
    pub depth: usize,
    pub sets: Vec<RecordSet>,
}

/// Every row's records, each followed by its list of outliers, for the formats that want them so.
pub struct RecordSet {
    pub record: Record,
    pub centre: i32,
    pub row_bytes: usize,
    /// Its capacity holds them.
    pub lines: Vec<CacheLine>,
}

impl QuantizedRows {
    /// The records of one of the rows of floats, if there are any of that kind.
    pub fn find(&self, row: Matrix, record: &Record, centre: i32) -> Option<*const u8> {
        let set = self.sets.iter().find(|set| set.record == *record && set.centre == centre)?;
        let index = (row.start.addr().wrapping_sub(self.origin) as isize).checked_div(self.stride).unwrap_or(0);
        Some(set.lines.as_ptr().cast::<u8>().wrapping_add(index as usize * set.row_bytes))
    }
}
