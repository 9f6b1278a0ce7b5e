//! Decoded blocks in scratch, a row in each lane: filling them from a format, and turning them into floats.

use core::marker::PhantomData;

use super::coding::Coding;
use super::decode::{Adjustment, Decode, Sink};
use super::rows::{Reader, Weights};
use crate::simd::{BaseInts, Floats, Ints, Kernel, Vector, Vectors, opaque};

/// The most that a vector's worth of decoded blocks takes.
pub const MAX_DECODED_BYTES: usize = 6144;

/// One decoded block, as consecutive vectors: codes, sub-scales, pairs of sub-minimums or offsets, scale and minimum.
pub struct Decoded<B, C> {
    start: *mut u8,
    adjustment: Adjustment,
    types: PhantomData<(B, C)>,
}

impl<B: Vectors, C: Coding> Decoded<B, C> {
    const SUB_SCALES: usize = C::LEN / 4;
    const SUB_MINS: usize = Self::SUB_SCALES + if C::WORD_SUBS || C::FLOAT_SUBS { C::SUBS } else { 0 };
    const SCALE: usize = Self::SUB_MINS + if C::FLOAT_SUBS { C::SUBS } else { C::MIN_PAIRS };
    pub const BYTES: usize = (Self::SCALE + 1 + C::MINS as usize) * size_of::<B::F32>();

    inline_fns! {
        pub fn new(start: *mut u8) -> Self { Self { start, adjustment: Adjustment::TO_EXPAND, types: PhantomData } }
        fn vector(&self, index: usize) -> *mut u8 { self.start.wrapping_add(index * size_of::<B::F32>()) }
        pub fn codes_at(&self, sub: usize) -> *mut u8 { self.vector(sub * C::SUB_LEN / 4) }
        pub fn sub_scale_at(&self, sub: usize) -> *mut u8 { self.vector(Self::SUB_SCALES + sub) }
        pub fn sub_mins_at(&self, pair: usize) -> *mut u8 { self.vector(Self::SUB_MINS + pair) }
        pub fn offset_at(&self, sub: usize) -> *mut u8 { self.sub_mins_at(sub) }
        pub fn scale_at(&self) -> *mut u8 { self.vector(Self::SCALE) }
        /// The scale again, where there is no minimum.
        pub fn min_at(&self) -> *mut u8 { self.vector(Self::SCALE + C::MINS as usize) }
    }

    /// One that leaves what it is given as that says.
    #[inline(always)]
    pub fn adjusted(self, adjustment: Adjustment) -> Self {
        Self { adjustment, ..self }
    }

    /// A sub-block's centred codes, with any offset.
    #[inline(always)]
    pub unsafe fn moved(&self, sub: usize, codes: BaseInts<B>) -> B::F32 {
        let codes = B::F32::from_ints(codes);
        if C::FLOAT_SUBS { codes.add(Vector::load(self.offset_at(sub))) } else { codes }
    }

    /// Those of a sub-block's weights. A sub-scale in words still needs that signed shift.
    #[inline(always)]
    pub unsafe fn scale_and_min_of(&self, sub: usize, shift: u32) -> (B::F32, B::F32) {
        let (mut scale, mut min) = (B::F32::load(self.scale_at()), B::F32::load(self.min_at()));
        if C::FLOAT_SUBS {
            scale = scale.mul(Vector::load(self.sub_scale_at(sub)));
        } else if C::WORD_SUBS {
            scale = scale.mul(Floats::from_ints(BaseInts::<B>::load(self.sub_scale_at(sub)).shift_right_signed(shift)));
            if C::MINS {
                let pair = BaseInts::<B>::load(self.sub_mins_at(sub / 2));
                min = min.mul(Floats::from_ints(pair.shift_right(sub as u32 % 2 * 16).and(Vector::splat(0xffff))));
            }
        }
        (scale, min)
    }
}

impl<B: Vectors, C: Coding> Sink<B::F32> for Decoded<B, C> {
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn sub_block<const STEPS: usize>(
        &mut self,
        sub: usize,
        codes: [BaseInts<B>; STEPS],
        sub_scale: BaseInts<B>,
    ) {
        for step in 0..STEPS {
            let flipped = codes[step].xor(Ints::splat_bytes(if C::SIGNED { self.adjustment.flip } else { 0 }));
            flipped.store(self.codes_at(sub).add(step * size_of::<B::F32>()));
        }
        if C::FLOAT_SUBS {
            sub_scale.store(self.sub_scale_at(sub));
        } else if C::WORD_SUBS {
            sub_scale.shift_right_signed(self.adjustment.sub_scale_shift).store(self.sub_scale_at(sub));
        }
    }

    #[inline(always)]
    unsafe fn sub_mins(&mut self, pair: usize, mins: BaseInts<B>) {
        mins.store(self.sub_mins_at(pair));
    }

    #[inline(always)]
    unsafe fn offset(&mut self, sub: usize, offset: B::F32) {
        offset.store(self.offset_at(sub));
    }

    #[inline(always)]
    unsafe fn scale_and_min(&mut self, scale: B::F32, min: B::F32) {
        scale.store(self.scale_at());
        if C::MINS {
            min.store(self.min_at());
        }
    }
}

/// Up to a vector's worth of rows. A kernel's caller promises room in `panel` for their decoded blocks.
pub struct UnpackArgs {
    pub weights: Weights,
    pub adjustment: Adjustment,
    pub panel: *mut u8,
}

pub struct Unpack<B, R>(PhantomData<(B, R)>);

impl<B: Vectors, F: Decode, R: Reader<Floats = B::F32, Format = F>> Kernel for Unpack<B, R> {
    type Args = UnpackArgs;

    #[inline(always)]
    unsafe fn run(&UnpackArgs { ref weights, adjustment, panel }: &UnpackArgs) {
        let mut rows = R::new(weights, 0);
        for block in 0..weights.blocks {
            let start = panel.add(block * Decoded::<B, F::Coding>::BYTES);
            rows.decode_next(&mut Decoded::<B, F::Coding> { start, adjustment, types: PhantomData });
        }
    }
}

/// A kernel's caller promises that `panel` holds `blocks` blocks decoded with [`Adjustment::TO_EXPAND`], and that a
/// vector is writable at every `step` bytes from `floats` for each of their weights.
pub struct ExpandArgs {
    pub panel: *mut u8,
    pub blocks: usize,
    pub centre: i32,
    pub headroom: f32,
    pub floats: *mut u8,
    pub step: usize,
}

/// Gives the same floats as the scalar decoders.
pub struct Expand<B, C>(PhantomData<(B, C)>);

impl<B: Vectors, C: Coding> Kernel for Expand<B, C> {
    type Args = ExpandArgs;

    #[inline(always)]
    unsafe fn run(&ExpandArgs { panel, blocks, centre, headroom, mut floats, step }: &ExpandArgs) {
        let centre = if C::SIGNED { 128 } else { centre };
        for index in 0..blocks * C::SUBS {
            let block = Decoded::<B, C>::new(panel.add(index / C::SUBS * Decoded::<B, C>::BYTES));
            let (sub, (scale, min)) = (index % C::SUBS, block.scale_and_min_of(index % C::SUBS, 0));
            let scale = scale.mul(Vector::splat(headroom));
            let mut vector = 0;
            while vector < C::SUB_LEN / 4 {
                let codes = BaseInts::<B>::load(block.codes_at(sub).add(vector * size_of::<B::F32>()));
                for byte in 0..4 {
                    let code = codes.shift_right(8 * byte).and(Vector::splat(0xff)).add(Vector::splat(-centre));
                    let scaled = block.moved(sub, code).mul(scale);
                    if C::MINS { scaled.add(min) } else { scaled }.store(floats);
                    floats = floats.wrapping_add(step);
                }
                vector = opaque(vector + 1);
            }
        }
    }
}
