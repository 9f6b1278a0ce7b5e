//! IQ3_S: `scale: f16`, the low bytes of 64 points of four, their ninth bits, 256 signs, and a nibble of sub-scale for each
//! 32 weights. A weight is `scale * (2 * sub_scale + 1) * ±magnitude`.

use super::bits::*;
use super::grid::*;

static GRID: Grid<512> = Grid::new(include_bytes!("grids/iq3_s.bin"), &signed([1, 3, 5, 7, 9, 11, 13, 15]));

pub struct IQ3_S;

impl ScalarDecode for IQ3_S {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let top = field(block[66 + index / 32], index / 4 % 8, 1) as usize;
        let (point, sign) = (usize::from(block[2 + index / 4]) | top << 8, block[74 + index / 8] >> (index % 8));
        let sub_scale = field(block[106 + index / 64], index / 32 % 2 * 4, 4);
        weight(half(block, 0), sub_scale as usize, GRID.value(point, index % 4, sign.into()))
    }
}

impl Decode for IQ3_S {
    type Coding = coding::CentredBy32;
    const BYTES: usize = 110;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (bytes, tops) = (all_words::<_, 16>(rows, 2), [rows.field(66, 4), rows.field(70, 4)]);
        let mut points = [[Vector::zero(); 2]; 16];
        for word in 0..16 {
            points[word] = GRID.indices::<_, 1>(bytes[word], tops[word / 8].shift_right(word as u32 % 8 * 4));
        }
        let (signs, sub_scales) = (all_words::<_, 8>(rows, 74), rows.field(106, 4));
        rolled!(for sub in 0..8 => {
            let (points, mut codes) = (points[2 * sub..].as_flattened(), [Vector::zero(); 8]);
            unrolled!(for step in 0..8 => { codes[step] = GRID.four(points, step, flags(signs[sub], step / 2)[step % 2]) });
            sink.sub_block(sub, codes, odd_scale(sub_scales, 4 * sub, 4));
        });
        sink.scale(rows.lone_half(0));
    }
}
