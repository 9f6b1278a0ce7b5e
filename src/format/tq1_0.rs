//! TQ1_0: runs of 32, 16 and 4 bytes, and `scale: f16`. Each byte is a fraction of 256, whose first ternary digits are
//! codes: five, or four in the last run. A run gives all of its first digits, then all of its second, and so on. A weight
//! is `scale * (code - 1)`.

use super::bits::*;
use crate::simd::ZERO_BYTE;

/// The fractions of a vector, each in a word of its own so that tripling it carries a digit out.
#[derive(Clone, Copy)]
struct Fractions<V>([V; 2]);

impl<V: Ints> Fractions<V> {
    #[inline(always)]
    unsafe fn new(bytes: V) -> Self {
        Self([bytes, bytes.shift_right(8)])
    }

    #[inline(always)]
    unsafe fn next_digits(&mut self) -> V {
        let bytes = each!(2, |odd| self.0[odd].and(V::splat_words(0xff)));
        // Pinned, or LLVM multiplies, which takes longer.
        self.0 = each!(2, |odd| bytes[odd].add(bytes[odd]).pinned().add(bytes[odd]));
        self.0[0].pick_bytes([1, ZERO_BYTE, 3, ZERO_BYTE]).or(self.0[1].and(V::splat_words(0x300)))
    }
}

pub struct TQ1_0;

impl ScalarDecode for TQ1_0 {
    #[inline]
    fn weight(block: &[u8], index: usize) -> Weight {
        let (at, digit) = match index {
            ..160 => (index % 32, index / 32),
            160..240 => (32 + index % 16, index / 16 - 10),
            _ => (48 + index % 4, index / 4 - 60),
        };
        let fraction = block[at].wrapping_mul(3_u8.pow(digit as u32));
        Weight::without_min(half(block, 52), ((3 * i32::from(fraction)) >> 8) - 1)
    }
}

impl Decode for TQ1_0 {
    type Coding = coding::Tiny256;
    const BYTES: usize = 54;
    const SCALES: Range<usize> = 52..54;
    const CENTRE: i32 = 1;
    const IS_SLOW: bool = true;

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let (words, mut fractions) = ([rows.words(0), rows.words(16)], [Fractions::new(R::Ints::zero()); 8]);
        for step in 0..8 {
            fractions[step] = Fractions::new(words[step / 4][step % 4]);
        }
        rolled!(for sub in 0..5 => { sink.unscaled(sub, each!(8, |step| fractions[step].next_digits())) });
        let (words, mut last) = (rows.words(32), Fractions::new(rows.field(48, 4)));
        for step in 0..4 {
            fractions[step] = Fractions::new(words[step]);
        }
        rolled!(for pair in 0..2 => { sink.unscaled(5 + pair, each!(8, |step| fractions[step % 4].next_digits())) });
        let last = each!(4, |_step| last.next_digits());
        sink.unscaled(7, each!(8, |step| if step < 4 { fractions[step].next_digits() } else { last[step - 4] }));
        sink.scale(rows.half(52));
    }
}
