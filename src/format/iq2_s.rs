//! IQ2_S: `scale: f16`; for each 8 weights a byte of their point, then a byte of signs, then the point's top 2 bits; and
//! a nibble of sub-scale for each 16. A weight is as in IQ2_XXS.

use super::bits::*;
use super::grid::*;
use super::iq2_xxs::VALUES;

static GRID: Grid<1024> = Grid::new(include_bytes!("grids/iq2_s.bin"), &VALUES);

pub struct IQ2_S;

impl ScalarDecode for IQ2_S {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let top = field(block[66 + index / 32], index / 8 % 4 * 2, 2) as usize;
        let (point, sign) = (usize::from(block[2 + index / 8]) | top << 8, block[34 + index / 8] >> (index % 8));
        let sub_scale = field(block[74 + index / 32], index / 16 % 2 * 4, 4);
        weight(half(block, 0) / 8.0, sub_scale as usize, GRID.value(point, index % 8, sign.into()))
    }
}

impl Decode for IQ2_S {
    type Coding = coding::WideBy16;
    const BYTES: usize = 82;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (words, mut points) = (all_words::<_, 20>(rows, 2), [[Vector::zero(); 2]; 8]);
        for pair in 0..8 {
            points[pair] = GRID.indices::<_, 2>(words[pair], words[16 + pair / 4].shift_right(pair as u32 % 4 * 8));
        }
        rolled!(for pair in 0..8 => {
            let (signs, sub_scales) = (words[8 + pair], words[18 + pair / 4].shift_right(pair as u32 % 4 * 8));
            unrolled!(for half in 0..2 => {
                let [a, b] = GRID.eight(&points[pair], 2 * half, flags(signs, 2 * half));
                let [c, d] = GRID.eight(&points[pair], 2 * half + 1, flags(signs, 2 * half + 1));
                sink.sub_block(2 * pair + half, [a, b, c, d], odd_scale(sub_scales, 4 * half, 4));
            });
        });
        sink.scale(rows.lone_half(0).mul(Vector::splat(0.125)));
    }
}
