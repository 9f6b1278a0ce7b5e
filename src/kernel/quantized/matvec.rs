//! One token: each block is multiplied as it is decoded, and never leaves the registers.

use core::marker::PhantomData;

use super::coding::Coding;
use super::decode::{Adjustment, Decode, Sink};
use super::outliers::{Outlier, add_term};
use super::panel::Decoded;
use super::rows::{Reader, Weights};
use super::sums::{BlockSums, Grid, MAX_TOKENS, MAX_VECTORS};
use crate::simd::{CodeDot, FloatsOf, Ints, IntsOf, Kernel, Vector};

/// `sums += weights · activations`, over a whole piece.
///
/// A kernel's caller promises a record for each block and their list of outliers; a sum for each row, rounded up to
/// whole vectors; and room in `panel` for a decoded block.
pub struct MatvecArgs {
    pub weights: Weights,
    pub records: *const u8,
    pub outliers: *const Outlier,
    pub panel: *mut u8,
    pub sums: *mut u8,
}

pub struct Matvec<D, R>(PhantomData<(D, R)>);

impl<D: CodeDot, F: Decode, R: Reader<Floats = FloatsOf<D>, Format = F>> Matvec<D, R> {
    /// Adds the next block. If it `KEEPS`, it also leaves in the panel what the outliers from `next` on will need.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_block<const KEEPS: bool>(
        sum: FloatsOf<D>,
        rows: &mut R,
        record: *const u8,
        (next, panel): (*const Outlier, *mut u8),
    ) -> FloatsOf<D> {
        let (totals, min_total) = ([[Vector::zero(); MAX_VECTORS]; MAX_TOKENS], Vector::zero());
        let offset = Vector::zero();
        let mut sink =
            Multiplier::<D, R, KEEPS> { record, totals, min_total, offset, sum, next, panel, reader: PhantomData };
        rows.decode_next(&mut sink);
        sink.sum
    }
}

impl<D: CodeDot, F: Decode, R: Reader<Floats = FloatsOf<D>, Format = F>> Kernel for Matvec<D, R> {
    type Args = MatvecArgs;

    #[inline(always)]
    unsafe fn run(token: &MatvecArgs) {
        let (lanes, record_bytes) = (FloatsOf::<D>::LANES, Multiplier::<D, R, false>::RECORD.bytes);
        for vector in 0..token.weights.rows.div_ceil(lanes) {
            let mut rows = R::new(&token.weights, vector * lanes);
            let place = token.sums.add(vector * size_of::<FloatsOf<D>>());
            let (mut sum, mut record, mut next) = (Vector::load(place), token.records, token.outliers);
            // The outliers' sum waits where the other will end, which leaves the loop its registers.
            FloatsOf::<D>::zero().store(place);
            for turn in 0.. {
                let block =
                    if const { F::IS_SLOW } { turn } else { (*next).block::<F::Coding>().min(token.weights.blocks) };
                while const { !F::IS_SLOW } && record != token.records.add(block * record_bytes) {
                    sum = Self::add_block::<false>(sum, &mut rows, record, (next, token.panel));
                    record = record.add(record_bytes);
                }
                if block == token.weights.blocks {
                    break;
                }
                sum = Self::add_block::<true>(sum, &mut rows, record, (next, token.panel));
                record = record.add(record_bytes);
                let mut apart = Vector::load(place);
                while (*next).block::<F::Coding>() == block {
                    apart = add_term::<D, F>(apart, &Decoded::new(token.panel), R::CODES_IN_SECTIONS, &*next);
                    next = next.add(1);
                }
                apart.store(place);
            }
            if (*token.outliers).ends_list() { sum } else { sum.add(Vector::load(place)) }.store(place);
        }
    }
}

struct Multiplier<D: CodeDot, R, const KEEPS: bool> {
    record: *const u8,
    totals: Grid<IntsOf<D>>,
    min_total: IntsOf<D>,
    /// That of the sub-block that comes next.
    offset: FloatsOf<D>,
    sum: FloatsOf<D>,
    next: *const Outlier,
    panel: *mut u8,
    reader: PhantomData<R>,
}

impl<D: CodeDot, C: Coding, R: Reader<Format: Decode<Coding = C>>, const KEEPS: bool> Multiplier<D, R, KEEPS> {
    #[inline(always)]
    fn kept(&self) -> Decoded<D::Base, C> {
        Decoded::new(self.panel).adjusted(const { Adjustment::new::<D, C>() })
    }
}

impl<D: CodeDot, C: Coding, R: Reader<Format: Decode<Coding = C>>, const KEEPS: bool> BlockSums<D, C>
    for Multiplier<D, R, KEEPS>
{
    const TOKENS: usize = 1;
    const VECTORS: usize = 1;
    const CODES_IN_SECTIONS: bool = R::CODES_IN_SECTIONS;
}

impl<D: CodeDot, C: Coding, R: Reader<Format: Decode<Coding = C>>, const KEEPS: bool> Sink<FloatsOf<D>>
    for Multiplier<D, R, KEEPS>
{
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn sub_block<const STEPS: usize>(
        &mut self,
        sub: usize,
        mut codes: [IntsOf<D>; STEPS],
        sub_scale: IntsOf<D>,
    ) {
        debug_assert!(4 * STEPS == C::SUB_LEN);
        if KEEPS && (*self.next).shares::<C>(sub) {
            self.kept().sub_block(sub, codes, sub_scale);
        }
        let Adjustment { flip, sub_scale_shift } = const { Adjustment::new::<D, C>() };
        for step in 0..STEPS {
            codes[step] = codes[step].xor(Ints::splat_bytes(flip));
        }
        let sub_scales =
            [if C::FLOAT_SUBS { sub_scale } else { sub_scale.shift_right_signed(sub_scale_shift) }; MAX_VECTORS];
        let (records, offset) = ([self.record; MAX_TOKENS], self.offset);
        // A use here keeps the total from being the register that a long decoder gives up.
        if C::SUBS > 1 {
            self.totals[0][0] = self.totals[0][0].pinned();
        }
        Self::add_sub_block(
            &mut self.totals,
            &records,
            sub,
            (codes.as_ptr().cast(), 0),
            (&sub_scales, (&raw const offset).cast()),
        );
    }

    #[inline(always)]
    unsafe fn sub_mins(&mut self, pair: usize, mins: IntsOf<D>) {
        if KEEPS {
            self.kept().sub_mins(pair, mins);
        }
        self.min_total = Self::add_sub_mins(self.min_total, &[self.record; MAX_TOKENS], 0, pair, mins);
    }

    #[inline(always)]
    unsafe fn offset(&mut self, sub: usize, offset: FloatsOf<D>) {
        if KEEPS {
            self.kept().offset(sub, offset);
        }
        self.offset = offset;
    }

    #[inline(always)]
    unsafe fn scale_and_min(&mut self, scale: FloatsOf<D>, min: FloatsOf<D>) {
        if KEEPS {
            self.kept().scale_and_min(scale, min);
        }
        let records = &[self.record; MAX_TOKENS];
        let total = Self::total(&self.totals, records, 0, 0);
        self.sum = Self::add_block(self.sum, records, 0, (total, scale), (self.min_total, min));
    }
}
