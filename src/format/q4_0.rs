//! Q4_0: `scale: f16`, 16 bytes of nibbles. A weight is `scale * (code - 8)`.

use super::bits::*;

pub struct Q4_0;

impl ScalarDecode for Q4_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 0), nibble(&block[2..], index) - 8)
    }
}

impl Decode for Q4_0 {
    type Coding = coding::Centred;
    const BYTES: usize = 18;
    const CENTRE: i32 = 8;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        sink.codes(nibbles(rows.codes(2)));
        sink.scale(rows.lone_half(0));
    }
}
