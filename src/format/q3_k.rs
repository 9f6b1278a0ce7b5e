//! Q3_K: 32 bytes of third bits, 64 bytes of 2-bit codes as in Q2_K, sixteen 6-bit sub-scales (8 bytes of nibbles,
//! 4 of high bits), `scale: f16`. A weight is `scale * (sub_scale - 32) * (code - 4)`.

use super::bits::*;
use super::q2_k::two_bits;

/// Of the third bits of four runs: those of runs 0 and 2, and of runs 1 and 3, each in its place in a nibble.
const THIRDS: [[i8; 16]; 2] = [
    [0x00, 0x04, 0x00, 0x04, 0x40, 0x44, 0x40, 0x44, 0x00, 0x04, 0x00, 0x04, 0x40, 0x44, 0x40, 0x44],
    [0x00, 0x00, 0x04, 0x04, 0x00, 0x00, 0x04, 0x04, 0x40, 0x40, 0x44, 0x44, 0x40, 0x40, 0x44, 0x44],
];

pub struct Q3_K;

impl ScalarDecode for Q3_K {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let sub = index / 16;
        let sub_scale = field(block[96 + sub % 8], sub / 8 * 4, 4) | field(block[104 + sub % 4], sub / 4 * 2, 2) << 4;
        let code = two_bits(&block[32..], index) | field(block[index % 32], index / 32, 1) << 2;
        Weight::without_min(half(block, 108) * (sub_scale - 32) as f32, code - 4)
    }
}

impl Decode for Q3_K {
    type Coding = coding::CentredBy16;
    const BYTES: usize = 110;
    const SCALES: Range<usize> = 108..110;
    const CENTRE: i32 = 4;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (low, high) = ([rows.field(96, 4), rows.field(100, 4)], rows.field(104, 4));
        let sub_scales = each!(4, |word| fields(low[word % 2], word / 2 * 4, 4, 0).or(fields(high, 2 * word, 2, 4)));
        let sub_scales = each!(16, |sub| byte_twice(&sub_scales, sub).add_words(Ints::splat_words(-32)));
        for column in 0..2 {
            let mut thirds = rows.words(16 * column);
            for half in 0..2 {
                let words = rows.words(32 + 32 * half + 16 * column);
                // Runs `odd` and `odd + 2` are put together as the two nibbles of a byte.
                unrolled!(for odd in 0..2 => {
                    let high = each!(4, |step| fields(thirds[step], 0, 4, 0).lookup(&THIRDS[odd]));
                    let both = each!(4, |step| pairs_apart(words[step], odd).or(high[step]));
                    unrolled!(for nibble in 0..2 => {
                        let sub = 8 * half + 4 * nibble + 2 * odd + column;
                        sink.sub_block(sub, each!(4, |step| fields(both[step], 4 * nibble, 4, 0)), sub_scales[sub]);
                    });
                });
                thirds = each!(4, |step| thirds[step].shift_right(4));
            }
        }
        sink.scale(rows.lone_half(108));
    }
}
