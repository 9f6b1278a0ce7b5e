//! IQ4_NL: `scale: f16`, 16 bytes of nibbles. A weight is `scale * STEPS[code]`.

use super::bits::*;

pub const STEPS: [i8; 16] = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

pub struct IQ4_NL;

impl ScalarDecode for IQ4_NL {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 0), STEPS[nibble(&block[2..], index) as usize].into())
    }
}

impl Decode for IQ4_NL {
    type Coding = coding::SignedBytes;
    const BYTES: usize = 18;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        sink.codes(looked_up(rows.codes(2), &STEPS));
        sink.scale(rows.lone_half(0));
    }
}
