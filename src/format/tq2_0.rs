//! TQ2_0: 64 bytes of 2-bit codes as in Q2_K, `scale: f16`. A weight is `scale * (code - 1)`.

use super::bits::*;
use super::q2_k::two_bits;

pub struct TQ2_0;

impl ScalarDecode for TQ2_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 64), two_bits(block, index) - 1)
    }
}

impl Decode for TQ2_0 {
    type Coding = coding::Tiny256;
    const BYTES: usize = 66;
    const SCALES: Range<usize> = 64..66;
    const CENTRE: i32 = 1;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        for half in 0..2 {
            let words = [rows.codes(32 * half), rows.codes(32 * half + 16)];
            unrolled!(for run in 0..4 => {
                sink.unscaled(4 * half + run, each!(8, |step| fields(words[step / 4][step % 4], 2 * run, 2, 0)));
            });
        }
        sink.scale(rows.lone_half(64));
    }
}
