//! The blocks that grouped integer weights are repacked into. No file has them.
//!
//! 64 codes come first, in words: in each byte, field `t` is that of step `t`, and bytes have 128 taken off. An `f32`
//! scale follows for each `GROUP` of them, and then a byte for each zero point. A weight is `scale * (code - zero_point)`.

use core::marker::PhantomData;

use super::bits::*;
use crate::kernel::quantized::Coding;

/// An array with a constant for each kind of block.
macro_rules! for_each_grouped {
    (|$alias:ident| $value:expr) => {
        for_each_grouped!(|$alias| $value;
            2: OffsetBy16 16, OffsetBy32 32, OffsetBy32 64;
            4: OffsetBy16 16, OffsetBy32 32, OffsetBy32 64;
            8: OffsetBytesBy16 16, OffsetBytesBy32 32, OffsetBytesBy32 64)
    };
    (|$alias:ident| $value:expr; $($bits:literal: $($coding:ident $group:literal),*);*) => {
        [$($({
            type $alias = crate::format::grouped::Grouped<crate::kernel::quantized::$coding, $bits, $group>;
            $value
        }),*),*]
    };
}

pub const LEN: usize = 64;

pub struct Grouped<C, const BITS: usize, const GROUP: usize>(PhantomData<C>);

/// The bits and the group of each kind of block.
pub const KINDS: [[usize; 2]; 9] = for_each_grouped!(|F| F::KIND);

/// Where a block's scales start, where its zero points do, and its size.
pub const fn places([bits, group]: [usize; 2]) -> [usize; 3] {
    let (codes, groups) = (LEN * bits / 8, LEN / group);
    [codes, codes + 4 * groups, codes + 5 * groups]
}

/// A block's word, from one whose codes follow each other from the lowest bit up.
#[inline(always)]
pub fn spread(word: u32, bits: usize) -> u32 {
    if bits == 8 {
        return word ^ 0x8080_8080;
    }
    let mask = |count: usize| (1 << (count * bits)) - 1;
    (0..8 / bits).fold(0, |all, step| {
        let four = word >> (4 * bits * step) & mask(4);
        let pairs = (four | four << (16 - 2 * bits)) & (mask(2) * 0x1_0001);
        all | ((pairs | pairs << (8 - bits)) & (mask(1) * 0x0101_0101)) << (bits * step)
    })
}

/// The weight at `index` in a whole block of that kind.
pub fn weight(kind @ [bits, group]: [usize; 2], block: &[u8], index: usize) -> f32 {
    let ([scales, zero_points, _], step, steps) = (places(kind), index / 4, 8 / bits);
    let byte = block[step / steps * 4 + index % 4];
    let code = if bits == 8 { i32::from(byte ^ 0x80) } else { field(byte, step % steps * bits, bits as u32) };
    let scale = f32::from_le_bytes(block[scales..].as_chunks().0[index / group]);
    scale * (code - i32::from(block[zero_points + index / group])) as f32
}

impl<C: Coding, const BITS: usize, const GROUP: usize> Grouped<C, BITS, GROUP> {
    pub const KIND: [usize; 2] = [BITS, GROUP];

    /// The codes of `STEPS` steps, from the `first` on. `held` keeps the four words that were read last.
    #[inline(always)]
    unsafe fn steps<R: Rows, const STEPS: usize>(rows: R, held: &mut [R::Ints; 4], first: usize) -> [R::Ints; STEPS] {
        let mut codes = [Vector::zero(); STEPS];
        unrolled!(for step in 0..STEPS => {
            let bit = (first + step) * BITS;
            if bit.is_multiple_of(32) {
                *held = rows.words(bit / 2);
            }
            codes[step] = if BITS == 8 { held[bit / 8 % 4] } else { fields(held[bit / 8 % 4], bit % 8, BITS as u32, 0) };
        });
        codes
    }
}

impl<C: Coding, const BITS: usize, const GROUP: usize> Decode for Grouped<C, BITS, GROUP> {
    type Coding = C;
    const BYTES: usize = places(Self::KIND)[2];

    #[inline(always)]
    unsafe fn decode<R: Rows>(rows: R, sink: &mut impl Sink<R::Floats>) {
        let ([scales, zero_points, _], mut held) = (const { places(Self::KIND) }, [Vector::zero(); 4]);
        unrolled!(for sub in 0..C::SUBS => {
            let group = sub * C::SUB_LEN / GROUP;
            let offset = R::Floats::from_ints(rows.field(zero_points + group, 1)).mul(Vector::splat(-1.0));
            sink.offset(sub, if BITS == 8 { offset.add(Vector::splat(128.0)) } else { offset });
            let scale = rows.field(scales + 4 * group, 4);
            if const { C::SUB_LEN == 16 } {
                sink.sub_block(sub, Self::steps::<R, 4>(rows, &mut held, 4 * sub), scale);
            } else {
                sink.sub_block(sub, Self::steps::<R, 8>(rows, &mut held, 8 * sub), scale);
            }
        });
        sink.scale(Vector::splat(1.0));
    }
}
