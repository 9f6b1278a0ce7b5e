//! IQ2_XXS: `scale: f16`, and 8 bytes for each 32 weights: four points of eight, then four times 7 signs and a 4-bit
//! sub-scale. A weight is `scale / 8 * (2 * sub_scale + 1) * ±magnitude`.

use super::bits::*;
use super::grid::*;

pub const VALUES: [[i8; 2]; 3] = signed([8, 25, 43]);
static GRID: Grid<256> = Grid::new(include_bytes!("grids/iq2_xxs.bin"), &VALUES);

pub struct IQ2_XXS;

impl ScalarDecode for IQ2_XXS {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let (sub, point) = (&block[2 + index / 32 * 8..], index / 8 % 4);
        let rest = word(sub, 4) | word(sub, 6) << 16;
        let sign = even_signs(rest >> (7 * point)) >> (index % 8);
        weight(half(block, 0) / 8.0, rest >> 28, GRID.value(sub[point].into(), index % 8, sign))
    }
}

impl Decode for IQ2_XXS {
    type Coding = coding::WideBy32;
    const BYTES: usize = 66;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let words = all_words::<_, 16>(rows, 2);
        rolled!(for sub in 0..8 => {
            let (points, rest) = (&words[2 * sub..], words[2 * sub + 1]);
            let signs = even_signs_of_fields(rest);
            sink.sub_block(sub, each_pair!(|point| GRID.eight(points, point, flags(signs, point))), odd_scale(rest, 28, 4));
        });
        sink.scale(rows.lone_half(0).mul(Vector::splat(0.125)));
    }
}
