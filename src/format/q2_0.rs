//! Q2_0: `scale: f16`, 64 codes of 2 bits, four neighbours to a byte. A weight is `scale * (code - 1)`.

use super::bits::*;

/// The code in a nibble whose other two bits are clear.
const EITHER_PAIR: [i8; 16] = [0, 1, 2, 3, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0];

pub struct Q2_0;

impl ScalarDecode for Q2_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        Weight::without_min(half(block, 0), field(block[2 + index / 4], index % 4 * 2, 2) - 1)
    }
}

impl Decode for Q2_0 {
    type Coding = coding::OffsetBy32;
    const BYTES: usize = 18;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let words = rows.words(2);
        unrolled!(for sub in 0..2 => {
            let codes = each!(8, |step| {
                // The low nibble of the step's byte goes to the first two bytes, and the high one to the others.
                let (word, even) = (words[2 * sub + step / 4], step as u8 & 2);
                let (low, high) = if step % 2 == 0 { (word, word.shift_left(4)) } else { (word.shift_right(8), word.shift_right(4)) };
                let nibbles = low.and(Ints::splat_words(0xf)).or(high.and(Ints::splat_words(0xf00)));
                nibbles.pick_bytes([even, even, even + 1, even + 1]).and(Ints::splat_words(0x0c03)).lookup(&EITHER_PAIR)
            });
            sink.offset(sub, Vector::splat(-1.0));
            sink.sub_block(sub, codes, R::Floats::splat(1.0).to_bits());
        });
        sink.scale(rows.lone_half(0));
    }
}
