//! IQ2_XS: `scale: f16`, a `u16` for each 8 weights with a point in 9 bits and 7 signs, and a nibble of sub-scale for
//! each 16. A weight is as in IQ2_XXS.

use super::bits::*;
use super::grid::*;
use super::iq2_xxs::VALUES;

static GRID: Grid<512> = Grid::new(include_bytes!("grids/iq2_xs.bin"), &VALUES);

pub struct IQ2_XS;

impl ScalarDecode for IQ2_XS {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let (code, sub_scale) = (word(block, 2 + index / 8 * 2), field(block[66 + index / 32], index / 16 % 2 * 4, 4));
        let value = GRID.value(code, index % 8, even_signs(code >> 9) >> (index % 8));
        weight(half(block, 0) / 8.0, sub_scale as usize, value)
    }
}

impl Decode for IQ2_XS {
    type Coding = coding::WideBy16;
    const BYTES: usize = 74;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (words, sub_scales) = (all_words::<_, 16>(rows, 2), [rows.field(66, 4), rows.field(70, 4)]);
        let points = each!(16, |word| words[word].and(Ints::splat_words(511)));
        rolled!(for pair in 0..8 => {
            let (points, sub_scales) = (&points[2 * pair..], sub_scales[pair / 4].shift_right(pair as u32 % 4 * 8));
            // The second word's signs go in the odd bytes.
            let even = words[2 * pair].shift_right(9).and(Ints::splat_words(0x7f));
            let signs = even_signs_of(even.or(words[2 * pair + 1].shift_right(1).and(Ints::splat_words(0x7f00))));
            unrolled!(for half in 0..2 => {
                let [a, b] = GRID.eight(points, 2 * half, flags(signs, half));
                let [c, d] = GRID.eight(points, 2 * half + 1, flags(signs, half + 2));
                sink.sub_block(2 * pair + half, [a, b, c, d], odd_scale(sub_scales, 4 * half, 4));
            });
        });
        sink.scale(rows.lone_half(0).mul(Vector::splat(0.125)));
    }
}
