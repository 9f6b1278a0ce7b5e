//! Q8_0: `scale: f16`, 32 signed bytes. A weight is `scale * code`.

use super::bits::*;

pub struct Q8_0;

impl ScalarDecode for Q8_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 0), i32::from(block[2 + index] as i8))
    }
}

impl Decode for Q8_0 {
    type Coding = coding::SignedBytes;
    const BYTES: usize = 34;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let words = [rows.codes(2), rows.codes(18)];
        sink.codes(each!(8, |step| words[step / 4][step % 4]));
        sink.scale(rows.lone_half(0));
    }
}
