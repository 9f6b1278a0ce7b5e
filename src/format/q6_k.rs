//! Q6_K: 128 bytes of nibbles, 64 bytes of high bits as in Q2_K, 16 signed sub-scales, `scale: f16`. Each 64 bytes
//! hold 128 nibbles, the low ones first. A weight is `scale * sub_scale * (code - 32)`.

use super::bits::*;
use super::q2_k::two_bits;
use super::{Scalar, Weight};
use crate::kernel::quantized::{Decode, Rows, Sink, coding};
use crate::kernel::vector::{Ints, Vector};

pub struct Q6_K;

impl Scalar for Q6_K {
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
    const CENTRE: i32 = 32;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let signed = rows.words(192);
        let sub_scales = each!(4, |word| signed[word].xor(Ints::splat_bytes(0x80)));
        for half in 0..2 {
            let sub_scales = [sub_scales[2 * half], sub_scales[2 * half + 1]];
            unrolled!(for column in 0..2 => {
                let high = rows.words(128 + 32 * half + 16 * column);
                unrolled!(for part in 0..2 => {
                    let low = rows.words(64 * half + 32 * part + 16 * column);
                    unrolled!(for nibble in 0..2 => {
                        let run = 2 * nibble + part;
                        let sub = 2 * run + column;
                        let nibbles = each!(4, |step| fields(low[step], 4 * nibble, 4, 0));
                        let codes = each!(4, |step| nibbles[step].or(fields(high[step], 2 * run, 2, 4)));
                        sink.sub_block(8 * half + sub, codes, byte_of(&sub_scales, sub).add(Vector::splat(-128)));
                    });
                });
            });
        }
        sink.scale(rows.lone_half(208));
    }
}
