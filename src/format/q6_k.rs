//! Q6_K: 128 bytes of nibbles, 64 bytes of high bits as in Q2_K, 16 signed sub-scales, `scale: f16`. Each 64 bytes
//! hold 128 nibbles, the low ones first. A weight is `scale * sub_scale * (code - 32)`.

use super::bits::*;
use super::q2_k::two_bits;

pub struct Q6_K;

impl ScalarDecode for Q6_K {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let low = field(block[index / 128 * 64 + index % 64], index / 64 % 2 * 4, 4);
        let scale = half(block, 208) * f32::from(block[192 + index / 16] as i8);
        Weight::without_min(scale, (low | two_bits(&block[128..], index) << 4) - 32)
    }
}

impl Decode for Q6_K {
    type Coding = coding::CentredBy16;
    const BYTES: usize = 210;
    const SCALES: Range<usize> = 208..210;
    const CENTRE: i32 = 32;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let signed = rows.words(192);
        let sub_scales = each!(4, |word| signed[word].xor(Ints::splat_bytes(0x80)));
        for half in 0..2 {
            let sub_scales = [sub_scales[2 * half], sub_scales[2 * half + 1]];
            unrolled!(for column in 0..2 => {
                let high = rows.codes(128 + 32 * half + 16 * column);
                unrolled!(for part in 0..2 => {
                    let low = rows.codes(64 * half + 32 * part + 16 * column);
                    // Exchanging the high nibble of `low` for the low nibble of `tops` makes two codes.
                    let mut codes = [low; 2];
                    for step in 0..4 {
                        let tops = pairs_apart(high[step], part);
                        let change = fields(low[step].shift_right(4).xor(tops), 0, 4, 0);
                        // Pinned, or LLVM keeps both of the second's terms until it is used.
                        (codes[0][step], codes[1][step]) = (low[step].xor(change.shift_left(4)), tops.xor(change).pinned());
                    }
                    unrolled!(for nibble in 0..2 => {
                        let sub = 4 * nibble + 2 * part + column;
                        let sub_scale = byte_twice(&sub_scales, sub).add_words(Ints::splat_words(-128));
                        sink.sub_block(8 * half + sub, codes[nibble], sub_scale);
                    });
                });
            });
        }
        sink.scale(rows.lone_half(208));
    }
}
