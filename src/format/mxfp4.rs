//! MXFP4: an exponent byte, 16 bytes of E2M1 nibbles. A weight is `2^(exponent - 128)` times twice the nibble's
//! value. As in ggml, an exponent of 255 is not NaN.

use super::bits::*;

/// Twice each E2M1 value, plus 12.
pub const CODES: [i8; 16] = [12, 13, 14, 15, 16, 18, 20, 24, 12, 11, 10, 9, 8, 6, 4, 0];

pub struct MXFP4;

impl ScalarDecode for MXFP4 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let scale = f64::from_bits((u64::from(block[0]) + 1023 - 128) << 52) as f32;
        Weight::without_min(scale, i32::from(CODES[nibble(&block[1..], index) as usize]) - Self::CENTRE)
    }
}

impl Decode for MXFP4 {
    type Coding = coding::Centred;
    const BYTES: usize = 17;
    const SCALES: Range<usize> = 0..1;
    const CENTRE: i32 = 12;
    // A block's sum is under 2^16, and 2^-128 divided by that is still an `f32`.
    const HEADROOM: f32 = 65_536.0;
    const BYTEWISE: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        sink.codes(looked_up(rows.codes(1), &CODES));
        // The lowest scales are subnormal, so the power is built from two halves that never are.
        let exponent = rows.field(0, 1).add(Vector::splat(2 * 127 - 128 - 16));
        let lower = exponent.shift_right(1).shift_left(23);
        let upper = exponent.add(Vector::splat(1)).shift_right(1).shift_left(23);
        sink.scale(R::Floats::from_bits(lower).mul(Floats::from_bits(upper)));
    }
}
