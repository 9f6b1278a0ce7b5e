//! NVFP4: four unsigned E4M3 scales, and for each 8 bytes of E2M1 nibbles, the low ones first. A weight is its scale times
//! the nibble's value. As in ggml, a scale of 0x7f is 0, and the top bit is otherwise ignored.

use super::bits::*;
use super::mxfp4::{CODES, MXFP4};

pub struct NVFP4;

impl ScalarDecode for NVFP4 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let (sub, byte) = (index / 16, block[index / 16]);
        let bits = if byte == 0x7f { 0 } else { u16::from(byte & 0x7f) << 7 };
        let nibble = field(block[4 + 8 * sub + index % 8], index / 8 % 2 * 4, 4);
        Weight::without_min(half(&bits.to_le_bytes(), 0) * REBIAS, i32::from(CODES[nibble as usize]) - MXFP4::CENTRE)
    }
}

/// Read as an f16 a scale is 256 times too small, and the codes are twice too large.
const REBIAS: f32 = 128.0;

impl Decode for NVFP4 {
    type Coding = coding::OffsetBy16;
    const BYTES: usize = 36;
    const SCALES: Range<usize> = 0..4;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (scales, words) = (rows.field(0, 4), all_words::<_, 8>(rows, 4));
        let kept = scales.xor(Ints::splat_bytes(0x7f)).min_bytes(Ints::splat_bytes(1));
        let scales = scales.and(kept.mul(Vector::splat(0x7f)));
        unrolled!(for sub in 0..4 => {
            let codes = each!(4, |step| fields(words[2 * sub + step % 2], step / 2 * 4, 4, 0).lookup(&CODES));
            sink.offset(sub, Vector::splat(-MXFP4::CENTRE as f32));
            sink.sub_block(sub, codes, R::Floats::from_halves(lane_field(scales, 8 * sub, 7).shift_left(7)).to_bits());
        });
        sink.scale(Vector::splat(REBIAS));
    }
}
