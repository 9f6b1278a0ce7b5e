//! Q5_0: `scale: f16`, 32 fifth bits, 16 bytes of nibbles. A weight is `scale * (code - 16)`.

use super::bits::*;

pub struct Q5_0;

impl ScalarDecode for Q5_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 0), five_bits(&block[2..], index) - 16)
    }
}

impl Decode for Q5_0 {
    type Coding = coding::Centred;
    const BYTES: usize = 22;
    const CENTRE: i32 = 16;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        sink.codes(with_fifth_bits(rows.words(6), rows.field(2, 4)));
        sink.scale(rows.half(0));
    }
}
