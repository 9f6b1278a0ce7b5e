//! Q4_1: `scale: f16`, `min: f16`, 16 bytes of nibbles. A weight is `scale * code + min`.

use super::bits::*;

pub struct Q4_1;

impl ScalarDecode for Q4_1 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight { scale: half(block, 0), code: nibble(&block[4..], index), min: half(block, 2) }
    }
}

impl Decode for Q4_1 {
    type Coding = coding::WithMin;
    const BYTES: usize = 20;
    const SCALES: Range<usize> = 0..4;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        sink.codes(nibbles(rows.codes(4)));
        sink.scale_and_min(rows.half(0), rows.half(2));
    }
}
