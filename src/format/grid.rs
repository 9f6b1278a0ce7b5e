//! The grids of the IQ formats, whose codes name points of four or eight weights.
//!
//! They are part of those formats' definitions, by Iwan Kawrakow and the other authors of ggml. `grids/generate.py`
//! records them from a reference decoder's output.

use super::bits::*;

/// Each coordinate has a level. A flag beside the code says which of that level's two values is meant.
pub struct Grid<const POINTS: usize> {
    /// Twice each level, in a nibble: the low ones hold coordinates 0 to 3, and the high ones 4 to 7.
    points: [u32; POINTS],
    /// By twice the level plus the flag: the value plus `centre`.
    codes: [i8; 16],
    pub centre: i32,
}

impl<const POINTS: usize> Grid<POINTS> {
    /// `values` has each level's, without the flag and with it. The last level has the greatest.
    pub const fn new(bytes: &[u8], values: &[[i8; 2]]) -> Self {
        assert!(POINTS.is_power_of_two() && bytes.len() == 4 * POINTS);
        let (centre, mut index) = (values[values.len() - 1][0], 0);
        let mut grid = Self { points: [0; POINTS], codes: [0; 16], centre: centre as i32 };
        while index < POINTS {
            grid.points[index] = u32::from_le_bytes(bytes.as_chunks().0[index]);
            if index < 2 * values.len() {
                grid.codes[index] = values[index / 2][index % 2] + centre;
            }
            index += 1;
        }
        grid
    }

    #[inline]
    pub fn value(&self, point: usize, coordinate: usize, flag: usize) -> i32 {
        let nibble = self.points[point % POINTS] >> (coordinate % 4 * 8 + coordinate / 4 * 4) & 14;
        i32::from(self.codes[nibble as usize | flag & 1]) - self.centre
    }

    /// Point `index` of each row. A lane names four in its bytes, or two of a larger grid in its words, each of
    /// which must be within the grid.
    #[inline(always)]
    unsafe fn points<V: Ints>(&self, indices: &[V], index: usize) -> V {
        match POINTS {
            256 => V::gather::<false>(&indices[index / 4], index % 4, self.points.as_ptr()),
            _ => V::gather::<true>(&indices[index / 2], index % 2, self.points.as_ptr()),
        }
    }

    /// The codes of such a point of four, with a flag in each byte.
    #[inline(always)]
    pub unsafe fn four<V: Ints>(&self, indices: &[V], index: usize, flags: V) -> V {
        self.points(indices, index).or(flags).lookup(&self.codes)
    }

    /// The same for a point of eight.
    #[inline(always)]
    pub unsafe fn eight<V: Ints>(&self, indices: &[V], index: usize, flags: [V; 2]) -> [V; 2] {
        let points = self.points(indices, index);
        each!(2, |half| fields(points, 4 * half, 4, 0).or(flags[half]).lookup(&self.codes))
    }

    /// Four indices as two pairs of words: the bytes of each lane, under fields of `tops` that start `APART` bits apart.
    ///
    /// A decoder makes all of a block's first, so that no look-up waits for its index to get through memory.
    #[inline(always)]
    pub unsafe fn indices<V: Ints, const APART: u32>(&self, bytes: V, tops: V) -> [V; 2] {
        each!(2, |pair| {
            let (two, mask) = (tops.shift_right(2 * APART * pair as u32), (POINTS as i32 - 1) & !0xff);
            let tops = two.shift_left(8).and(V::splat(mask)).or(two.shift_left(24 - APART).and(V::splat(mask << 16)));
            byte_pair(&[bytes], pair).or(tops)
        })
    }
}

/// The values of levels whose flag is a sign.
pub const fn signed<const LEVELS: usize>(magnitudes: [i8; LEVELS]) -> [[i8; 2]; LEVELS] {
    let (mut values, mut level) = ([[0; 2]; LEVELS], 0);
    while level < LEVELS {
        (values[level], level) = ([magnitudes[level], -magnitudes[level]], level + 1);
    }
    values
}

/// Seven signs, and an eighth that makes their number even.
#[inline]
pub fn even_signs(bits: usize) -> usize {
    bits & 127 | ((bits & 127).count_ones() as usize & 1) << 7
}

/// The same for each byte, which is under 128.
#[inline(always)]
pub unsafe fn even_signs_of<V: Ints>(bytes: V) -> V {
    const ODD: i8 = i8::MIN;
    const PARITIES: [i8; 16] = [0, ODD, ODD, 0, ODD, 0, 0, ODD, ODD, 0, 0, ODD, 0, ODD, ODD, 0];
    bytes.or(fields(bytes.xor(bytes.shift_right(4)), 0, 4, 0).lookup(&PARITIES))
}

/// The same for the four fields of seven bits at the bottom of each lane.
#[inline(always)]
pub unsafe fn even_signs_of_fields<V: Ints>(lanes: V) -> V {
    let halves = lanes.and(V::splat(0x3fff)).or(lanes.shift_left(2).and(V::splat(0x3fff_0000)));
    even_signs_of(halves.and(V::splat_words(0x7f)).or(halves.shift_left(1).and(V::splat_words(0x7f00))))
}

/// The eight signs in byte `index` of each lane, as flags.
#[inline(always)]
pub unsafe fn flags<V: Ints>(signs: V, index: usize) -> [V; 2] {
    let copies = signs.pick_bytes([index as u8; 4]);
    each!(2, |half| copies.and(V::splat(0x0804_0201 << (4 * half))).min_bytes(V::splat_bytes(1)))
}

/// The sub-scale `2 * field + 1`, of `bits` bits from bit `first` up.
#[inline(always)]
pub unsafe fn odd_scale<V: Ints>(lanes: V, first: usize, bits: u32) -> V {
    let field = lane_field(lanes, first, bits);
    byte_twice(&[field.add(field).add(V::splat(1))], 0)
}

/// The weight `scale * (2 * sub_scale + 1) * value`.
#[inline]
pub fn weight(scale: f32, sub_scale: usize, value: i32) -> Weight {
    Weight::without_min(scale * (2 * sub_scale + 1) as f32, value)
}
