//! IQ1_S: `scale: f16`, the low bytes of 32 points of eight, and a `u16` for each 32 weights: their points' top 3 bits, a
//! 3-bit sub-scale, and the sign of a shift. A weight is `scale * (2 * sub_scale + 1) * (-1, 0 or 1, ± 1/8)`.

use super::bits::*;
use super::grid::*;

/// In eighths.
pub static GRID: Grid<2048> = Grid::new(include_bytes!("grids/iq1_s.bin"), &[[-7, -9], [1, -1], [9, 7]]);

pub struct IQ1_S;

impl ScalarDecode for IQ1_S {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let rest = word(block, 34 + index / 32 * 2);
        let point = usize::from(block[2 + index / 8]) | rest >> (index / 8 % 4 * 3) << 8;
        weight(half(block, 0) / 8.0, rest >> 12 & 7, GRID.value(point, index % 8, rest >> 15))
    }
}

impl Decode for IQ1_S {
    type Coding = coding::CentredBy32;
    const BYTES: usize = 50;
    const CENTRE: i32 = GRID.centre;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (words, mut points) = (all_words::<_, 12>(rows, 2), [[Vector::zero(); 2]; 8]);
        for sub in 0..8 {
            points[sub] = GRID.indices::<_, 3>(words[sub], words[8 + sub / 2].shift_right(sub as u32 % 2 * 16));
        }
        rolled!(for sub in 0..8 => {
            let rest = words[8 + sub / 2].shift_right(sub as u32 % 2 * 16);
            let shift = lane_field(rest, 15, 1).pick_bytes([0; 4]);
            sink.sub_block(sub, each_pair!(|point| GRID.eight(&points[sub], point, [shift; 2])), odd_scale(rest, 12, 3));
        });
        sink.scale(rows.lone_half(0).mul(Vector::splat(0.125)));
    }
}
