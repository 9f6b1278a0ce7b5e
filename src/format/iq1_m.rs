//! IQ1_M: the low bytes of 32 points of IQ1_S's grid, a nibble for each with its top 3 bits and the sign of its shift, and
//! four `u16`s, each with four 3-bit sub-scales and then a nibble of the f16 scale. A weight is as in IQ1_S.

use super::bits::*;
use super::grid::*;
use super::iq1_s::GRID;

pub struct IQ1_M;

impl ScalarDecode for IQ1_M {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let scale = (0..4).fold(0, |bits, part| bits | word(block, 48 + 2 * part) >> 12 << (4 * part));
        let rest = field(block[32 + index / 16], index / 8 % 2 * 4, 4) as usize;
        let sub_scale = word(block, 48 + index / 64 * 2) >> (index / 16 % 4 * 3) & 7;
        let value = GRID.value(usize::from(block[index / 8]) | rest << 8, index % 8, rest >> 3);
        weight(half(&(scale as u16).to_le_bytes(), 0) / 8.0, sub_scale, value)
    }
}

impl Decode for IQ1_M {
    type Coding = coding::CentredBy16;
    const BYTES: usize = 56;
    const SCALES: Range<usize> = 48..56;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (words, scales) = (all_words::<_, 12>(rows, 0), [rows.field(48, 4), rows.field(52, 4)]);
        let mut points = [[Vector::zero(); 2]; 8];
        for pair in 0..8 {
            points[pair] = GRID.indices::<_, 4>(words[pair], words[8 + pair / 2].shift_right(pair as u32 % 2 * 16));
        }
        rolled!(for pair in 0..8 => {
            let rest = words[8 + pair / 2].shift_right(pair as u32 % 2 * 16);
            let sub_scales = scales[pair / 4].shift_right((pair / 2 % 2 * 16 + pair % 2 * 6) as u32);
            let shifts = [fields(rest, 3, 1, 0), fields(rest, 7, 1, 0)];
            unrolled!(for half in 0..2 => {
                let shifts = each!(2, |odd| shifts[odd].pick_bytes([half as u8; 4]));
                let [a, b] = GRID.eight(&points[pair], 2 * half, [shifts[0]; 2]);
                let [c, d] = GRID.eight(&points[pair], 2 * half + 1, [shifts[1]; 2]);
                sink.sub_block(2 * pair + half, [a, b, c, d], odd_scale(sub_scales, 3 * half, 3));
            });
        });
        let nibbles = each!(4, |part| lane_field(scales[part / 2], 12 + part % 2 * 16, 4).shift_left(4 * part as u32));
        let scale = R::Floats::from_halves(nibbles[0].or(nibbles[1]).or(nibbles[2].or(nibbles[3])));
        sink.scale(scale.mul(Vector::splat(0.125)));
    }
}
