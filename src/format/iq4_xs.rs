//! IQ4_XS: `scale: f16`, eight 6-bit sub-scales (2 bytes of high bits, 4 of nibbles), and 16 bytes of nibbles
//! for each. A weight is `scale * (sub_scale - 32) * STEPS[code]`.

use super::bits::*;
use super::iq4_nl::STEPS;

pub struct IQ4_XS;

impl ScalarDecode for IQ4_XS {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let sub = index / 32;
        let sub_scale = field(block[4 + sub / 2], sub % 2 * 4, 4) | field(block[2 + sub / 4], sub % 4 * 2, 2) << 4;
        let code = STEPS[nibble(&block[8 + 16 * sub..], index % 32) as usize];
        Weight::without_min(half(block, 0) * (sub_scale - 32) as f32, code.into())
    }
}

impl Decode for IQ4_XS {
    type Coding = coding::SignedBytesBy32;
    const BYTES: usize = 136;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (high, low) = (rows.field(2, 2), rows.field(4, 4));
        // A byte for each even sub-block, and for each odd one.
        let high = high.pick_bytes([0, 0, 1, 1]);
        let high = high.and(Vector::splat(0x000f_000f)).or(high.shift_right(4).and(Vector::splat(0x0f00_0f00)));
        let bytes = each!(2, |odd| fields(low, 4 * odd, 4, 0).or(fields(high, 2 * odd, 2, 4)));
        let sub_scales = each!(8, |sub| byte_twice(&bytes, sub % 2 * 4 + sub / 2).add_words(Ints::splat_words(-32)));
        for sub in 0..8 {
            sink.sub_block(sub, looked_up(rows.codes(8 + 16 * sub), &STEPS), sub_scales[sub]);
        }
        sink.scale(rows.half(0));
    }
}
