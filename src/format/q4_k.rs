//! Q4_K: `scale: f16`, `min: f16`, eight 6-bit sub-scales and sub-minimums in 12 bytes, 128 bytes of nibbles.
//! Each 32 bytes hold two sub-blocks, the first in the low nibbles. A weight is
//! `scale * sub_scale * code - min * sub_min`.
//!
//! Of the 12 bytes, the first four hold sub-scales 0 to 3 and the next four sub-minimums 0 to 3. Their top two
//! bits go above the last four bytes' nibbles, to make sub-scales (low nibbles) and sub-minimums 4 to 7.

use super::bits::*;

/// The weight with this code, in a block that starts as Q4_K does.
#[inline]
pub fn scaled(block: &[u8], index: usize, code: i32) -> Weight {
    let sub = index / 32;
    let six_bits = |which: usize| {
        let byte = block[4 + 4 * which + sub % 4];
        let bits =
            if sub < 4 { field(byte, 0, 6) } else { field(block[8 + sub], 4 * which, 4) | field(byte, 6, 2) << 4 };
        bits as f32
    };
    Weight { scale: half(block, 0) * six_bits(0), code, min: -(half(block, 2) * six_bits(1)) }
}

/// Code `index` of 256 in 128 bytes.
#[inline]
pub fn four_bits(bytes: &[u8], index: usize) -> i32 {
    field(bytes[index / 64 * 32 + index % 32], index / 32 % 2 * 4, 4)
}

/// What the first 16 bytes of a block that starts as Q4_K does say, besides the sub-minimums.
pub struct Header<R: Rows> {
    pub sub_scales: [R::Ints; 8],
    pub scale: R::Floats,
    pub min: R::Floats,
}

/// Gives the sink the sub-minimums, and returns the rest.
#[inline(always)]
pub unsafe fn header<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) -> Header<R> {
    let (own, shared) = ([rows.field(4, 4), rows.field(8, 4)], rows.field(12, 4));
    let low = each!(2, |which| fields(own[which], 0, 6, 0));
    let high = each!(2, |which| fields(shared, 4 * which, 4, 0).or(fields(own[which], 6, 2, 4)));
    for pair in 0..4 {
        sink.sub_mins(pair, byte_pair(&[low[1], high[1]], pair));
    }
    let sub_scales = each!(8, |sub| byte_twice(&[low[0], high[0]], sub));
    Header { sub_scales, scale: rows.half(0), min: rows.half(2).mul(Vector::splat(-1.0)) }
}

pub struct Q4_K;

impl ScalarDecode for Q4_K {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        scaled(block, index, four_bits(&block[16..], index))
    }
}

impl Decode for Q4_K {
    type Coding = coding::WithMinsBy32;
    const BYTES: usize = 144;
    const SCALES: Range<usize> = 0..4;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let Header { sub_scales, scale, min } = header(rows, sink);
        for pair in 0..4 {
            let words = [rows.codes(16 + 32 * pair), rows.codes(32 + 32 * pair)];
            unrolled!(for high in 0..2 => {
                let codes = each!(8, |step| fields(words[step / 4][step % 4], 4 * high, 4, 0));
                sink.sub_block(2 * pair + high, codes, sub_scales[2 * pair + high]);
            });
        }
        sink.scale_and_min(scale, min);
    }
}
