//! The sums that go through all the steps of an epilogue together.

use core::mem::MaybeUninit;
use core::slice;

use super::options::Per;

pub const MAX_SEGMENT: usize = 256;

/// Part of one row of the product.
#[derive(Clone, Copy)]
pub struct Segment {
    pub row: usize,
    pub column: usize,
    pub len: usize,
}

pub type SegmentBuffer<T> = [MaybeUninit<T>; MAX_SEGMENT];

pub const fn buffer<T>() -> SegmentBuffer<T> {
    [const { MaybeUninit::uninit() }; MAX_SEGMENT]
}

impl Segment {
    /// The value for each element, so that one loop serves values per tensor, row and column.
    #[inline(always)]
    pub fn values<'a, T: Copy>(self, per: &Per<'a, T>, buffer: &'a mut SegmentBuffer<T>) -> &'a [T] {
        if let Per::Column(values) = per {
            return &values[self.column..][..self.len];
        }
        let (value, buffer) = (per.of(self.row, 0), &mut buffer[..self.len]);
        buffer.fill(MaybeUninit::new(value));
        // SAFETY: it has just been filled.
        unsafe { slice::from_raw_parts(buffer.as_ptr().cast(), buffer.len()) }
    }
}
