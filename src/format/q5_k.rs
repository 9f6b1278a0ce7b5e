//! Q5_K: Q4_K with 32 bytes of fifth bits before the nibbles. Bit `s` of byte `i` belongs to code `i` of sub-block `s`.

use super::bits::*;
use super::q4_k::{Header, four_bits, header, scaled};

pub struct Q5_K;

impl ScalarDecode for Q5_K {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        scaled(block, index, four_bits(&block[48..], index) | field(block[16 + index % 32], index / 32, 1) << 4)
    }
}

impl Decode for Q5_K {
    type Coding = coding::WithMinsBy32Wide;
    const BYTES: usize = 176;
    const SCALES: Range<usize> = 0..4;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let Header { sub_scales, scale, min } = header(rows, sink);
        let fifths = [rows.codes(16), rows.codes(32)];
        let mut fifths = each!(8, |step| fifths[step / 4][step % 4]);
        for pair in 0..4 {
            let words = [rows.codes(48 + 32 * pair), rows.codes(64 + 32 * pair)];
            unrolled!(for high in 0..2 => {
                let low = each!(8, |step| fields(words[step / 4][step % 4], 4 * high, 4, 0));
                let codes = each!(8, |step| low[step].or(fields(fifths[step], high, 1, 4)));
                sink.sub_block(2 * pair + high, codes, sub_scales[2 * pair + high]);
            });
            fifths = each!(8, |step| fifths[step].shift_right(2));
        }
        sink.scale_and_min(scale, min);
    }
}
