//! IQ3_XXS: `scale: f16`, 64 points of four, and for each 32 weights four times 7 signs and a 4-bit sub-scale. A weight is
//! `scale / 4 * (2 * sub_scale + 1) * ±magnitude`.

use super::bits::*;
use super::grid::*;

static GRID: Grid<256> = Grid::new(include_bytes!("grids/iq3_xxs.bin"), &signed([4, 12, 20, 28, 36, 44, 52, 62]));

pub struct IQ3_XXS;

impl ScalarDecode for IQ3_XXS {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let rest = word(block, 66 + index / 32 * 4) | word(block, 68 + index / 32 * 4) << 16;
        let sign = even_signs(rest >> (index / 8 % 4 * 7)) >> (index % 8);
        weight(half(block, 0) / 4.0, rest >> 28, GRID.value(block[2 + index / 4].into(), index % 4, sign))
    }
}

impl Decode for IQ3_XXS {
    type Coding = coding::WideBy32;
    const BYTES: usize = 98;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let words = all_words::<_, 24>(rows, 2);
        rolled!(for sub in 0..8 => {
            let (signs, mut codes) = (even_signs_of_fields(words[16 + sub]), [Vector::zero(); 8]);
            unrolled!(for step in 0..8 => { codes[step] = GRID.four(&words[2 * sub..], step, flags(signs, step / 2)[step % 2]) });
            sink.sub_block(sub, codes, odd_scale(words[16 + sub], 28, 4));
        });
        sink.scale(rows.lone_half(0).mul(Vector::splat(0.25)));
    }
}
