//! Q1_0: `scale: f16`, 128 bits. A weight is `scale` if its bit is set, and else `-scale`.

use super::bits::*;

pub struct Q1_0;

impl ScalarDecode for Q1_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 0), 2 * field(block[2 + index / 8], index % 8, 1) - 1)
    }
}

impl Decode for Q1_0 {
    type Coding = coding::Tiny128;
    const BYTES: usize = 18;
    const CENTRE: i32 = 1;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let words = rows.words(2);
        unrolled!(for sub in 0..4 => {
            let nibbles = [words[sub].shift_left(4), words[sub]];
            sink.unscaled(sub, each!(8, |step| high_bits(nibbles[step % 2], step / 2, 2)));
        });
        sink.scale(rows.lone_half(0));
    }
}
