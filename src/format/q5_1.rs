//! Q5_1: `scale: f16`, `min: f16`, 32 fifth bits, 16 bytes of nibbles. A weight is `scale * code + min`.

use super::bits::*;

pub struct Q5_1;

impl ScalarDecode for Q5_1 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight { scale: half(block, 0), code: five_bits(&block[4..], index), min: half(block, 2) }
    }
}

impl Decode for Q5_1 {
    type Coding = coding::WithMin;
    const BYTES: usize = 24;
    const SCALES: Range<usize> = 0..4;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        sink.codes(with_fifth_bits(rows.words(8), rows.field(4, 4)));
        sink.scale_and_min(rows.half(0), rows.half(2));
    }
}
