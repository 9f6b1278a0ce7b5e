//! Q2_K: 16 bytes with a sub-scale (low nibble) and a sub-minimum each, 64 bytes of 2-bit codes, `scale: f16`,
//! `min: f16`. A weight is `scale * sub_scale * code - min * sub_min`.

use super::bits::*;

/// Code `index` of 256 in 64 bytes. Each 32 bytes hold 128 codes, a run of 32 in each pair of bits.
#[inline]
pub fn two_bits(bytes: &[u8], index: usize) -> i32 {
    field(bytes[index / 128 * 32 + index % 32], index % 128 / 32 * 2, 2)
}

pub struct Q2_K;

impl ScalarDecode for Q2_K {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let sub = block[index / 16];
        Weight {
            scale: half(block, 80) * field(sub, 0, 4) as f32,
            code: two_bits(&block[16..], index),
            min: -(half(block, 82) * field(sub, 4, 4) as f32),
        }
    }
}

impl Decode for Q2_K {
    type Coding = coding::WithMinsBy16;
    const BYTES: usize = 84;
    const SCALES: Range<usize> = 80..84;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let subs = rows.words(0);
        let (sub_scales, sub_mins) =
            (each!(4, |word| fields(subs[word], 0, 4, 0)), each!(4, |word| fields(subs[word], 4, 4, 0)));
        for pair in 0..8 {
            sink.sub_mins(pair, byte_pair(&sub_mins, pair));
        }
        for half in 0..2 {
            let sub_scales = [sub_scales[2 * half], sub_scales[2 * half + 1]];
            unrolled!(for column in 0..2 => {
                let words = rows.words(16 + 32 * half + 16 * column);
                unrolled!(for run in 0..4 => {
                    let (sub, codes) = (2 * run + column, each!(4, |step| fields(words[step], 2 * run, 2, 0)));
                    sink.sub_block(8 * half + sub, codes, byte_twice(&sub_scales, sub));
                });
            });
        }
        sink.scale_and_min(rows.half(80), rows.half(82).mul(Vector::splat(-1.0)));
    }
}
