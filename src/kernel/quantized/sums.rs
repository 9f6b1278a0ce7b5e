//! The arithmetic of one block for a tile of tokens and rows. Every quantized kernel goes through it.

use super::coding::Coding;
use super::record::{Record, RecordSums};
use crate::simd::{CodeDot, Floats, FloatsOf, Ints, IntsOf, Vector};

pub const MAX_TOKENS: usize = 4;
pub const MAX_VECTORS: usize = 3;

pub type Grid<V> = [[V; MAX_VECTORS]; MAX_TOKENS];

/// Where each token's activations for the block are.
pub type Records = [*const u8; MAX_TOKENS];

/// A tile whose sizes are constants. The contract is that of [`Vector`].
pub trait BlockSums<D: CodeDot, C: Coding> {
    const TOKENS: usize;
    const VECTORS: usize;
    /// See [`Reader`](super::rows::Reader). Only for one token and one vector, with sums in words.
    const CODES_IN_SECTIONS: bool = false;
    const RECORD: Record = Record::new::<D, C>();
    /// Whether every step's products go straight to the totals, since a second would overflow their words.
    const WIDENS_EACH_STEP: bool = matches!(Self::RECORD.sums, RecordSums::Signs);
    /// From an activation to its mask, if it has one.
    const MASKS_AT: usize = Self::RECORD.sums_at - C::LEN;
    /// Steps that the partial sums take before they are widened and scaled.
    const RUN: usize = if Self::STAYS_IN_WORDS { C::SUB_LEN } else { Self::RECORD.run_len } / 4;
    /// Whether the totals take every step, as words, and are widened only by [`total`](Self::total).
    const STAYS_IN_WORDS: bool = Self::RECORD.run_len > C::SUB_LEN;

    inline_fns! {
        /// A word of a token's record, for each of the sums in that row of a grid. Only squares hold them otherwise
        /// than a token to a register.
        unsafe fn of_token<V: Vector>(records: &Records, token: usize, at: usize) -> V {
            V::broadcast(records[token].add(at))
        }
        /// The same for two words that are to be multiplied.
        unsafe fn words_of_token(records: &Records, token: usize, at: usize) -> IntsOf<D> {
            Ints::spread_words(records[token].add(at))
        }
        /// A value for each of a vector's rows of weights, likewise.
        unsafe fn of_weights<V: Vector>(values: V, _token: usize) -> V { values }
    }

    /// Adds a sub-block's products to `totals`, which under float sub-scales are the bits of floats. Each vector's codes
    /// are consecutive. They, and any offset, are `stride` from the next vector's.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_sub_block(
        totals: &mut Grid<IntsOf<D>>,
        records: &Records,
        sub: usize,
        (codes, stride): (*const u8, usize),
        (sub_scales, offsets): (&[IntsOf<D>; MAX_VECTORS], *const u8),
    ) {
        let ones = [Ints::splat_words(1); MAX_VECTORS];
        if const { !C::FLOAT_SUBS } {
            return Self::add_runs(
                totals,
                records,
                sub,
                (codes, stride),
                if C::WORD_SUBS { *sub_scales } else { ones },
            );
        }
        let mut exact = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
        Self::add_runs(&mut exact, records, sub, (codes, stride), ones);
        for token in 0..Self::TOKENS {
            let sum = Self::of_token::<FloatsOf<D>>(records, token, Self::RECORD.floats_at + 4 * sub);
            for vector in 0..Self::VECTORS {
                // The first step is exact, since all of its terms are integers under 2^24.
                let offset = Self::of_weights(Vector::load(offsets.add(vector * stride)), token);
                let sub_scale = Floats::from_bits(Self::of_weights(sub_scales[vector], token));
                let (moved, total) =
                    (sum.mul_add(offset, Floats::from_ints(exact[token][vector])), &mut totals[token][vector]);
                *total = moved.mul_add(sub_scale, Floats::from_bits(*total)).to_bits().pinned();
            }
        }
    }

    /// Adds a sub-block's integer products, times those factors.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_runs(
        totals: &mut Grid<IntsOf<D>>,
        records: &Records,
        sub: usize,
        (codes, stride): (*const u8, usize),
        factors: [IntsOf<D>; MAX_VECTORS],
    ) {
        let runs = C::SUB_LEN / 4 / Self::RUN;
        for run in 0..runs {
            let mut partial: Grid<IntsOf<D>> = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
            if const { matches!(Self::RECORD.sums, RecordSums::Centre { .. } | RecordSums::Signs) && !Self::STAYS_IN_WORDS }
            {
                for token in 0..Self::TOKENS {
                    partial[token] =
                        [Self::of_token(records, token, Self::RECORD.sums_at + 4 * (sub * runs + run)); MAX_VECTORS];
                }
            }
            if Self::WIDENS_EACH_STEP {
                Self::widen(totals, &partial, &factors);
            }
            let sums = if Self::WIDENS_EACH_STEP || Self::STAYS_IN_WORDS { &mut *totals } else { &mut partial };
            let first = (codes.add(run * Self::RUN * size_of::<IntsOf<D>>()), stride);
            let offset = sub * C::SUB_LEN + 4 * run * Self::RUN;
            Self::add_run(sums, records, offset, first, &factors);
            if !Self::WIDENS_EACH_STEP && !Self::STAYS_IN_WORDS {
                Self::widen(totals, &partial, &factors);
            }
        }
    }

    /// Adds the products of a run of codes and the activations from `offset` on. Matrix instructions replace this alone.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_run(
        sums: &mut Grid<IntsOf<D>>,
        records: &Records,
        offset: usize,
        codes: (*const u8, usize),
        factors: &[IntsOf<D>; MAX_VECTORS],
    ) {
        if const { Self::CODES_IN_SECTIONS } {
            Self::add_sections(sums, records[0].add(offset), codes.0, factors[0]);
        // The tiles that most tokens go through are worth their code unrolled.
        } else if const { Self::TOKENS + 1 >= MAX_TOKENS } {
            unrolled!(for step in 0..Self::RUN => { Self::step(sums, records, offset, codes, factors, step) });
        } else {
            for step in 0..Self::RUN {
                Self::step(sums, records, offset, codes, factors, step);
            }
        }
    }

    /// Adds scaled partial sums to the totals.
    #[inline(always)]
    unsafe fn widen(totals: &mut Grid<IntsOf<D>>, partial: &Grid<IntsOf<D>>, factors: &[IntsOf<D>; MAX_VECTORS]) {
        for vector in 0..Self::VECTORS {
            for token in 0..Self::TOKENS {
                let (total, partial) = (&mut totals[token][vector], partial[token][vector]);
                *total = if !C::WORD_SUBS && (Self::WIDENS_EACH_STEP || !D::SUMS_IN_WORDS) {
                    total.add(partial)
                } else if D::SUMS_IN_WORDS {
                    total.add_word_products(partial, factors[vector])
                } else {
                    partial.mul_add(Self::of_weights(factors[vector], token), *total).pinned()
                };
            }
        }
    }

    /// Adds four codes of each row times the four activations that they meet.
    #[inline(always)]
    unsafe fn step(
        sums: &mut Grid<IntsOf<D>>,
        records: &Records,
        offset: usize,
        (codes, stride): (*const u8, usize),
        factors: &[IntsOf<D>; MAX_VECTORS],
        step: usize,
    ) {
        let mut held = [IntsOf::<D>::zero(); MAX_VECTORS];
        for vector in 0..Self::VECTORS {
            held[vector] = Vector::load(codes.add(vector * stride + step * size_of::<IntsOf<D>>()));
        }
        for token in 0..Self::TOKENS {
            let from = records[token].add(offset + 4 * step);
            let (bytes, masks) = (Vector::broadcast(from), Vector::broadcast(from.add(Self::MASKS_AT)));
            for vector in 0..Self::VECTORS {
                let sum = &mut sums[token][vector];
                *sum = Self::add_products(*sum, held[vector], (bytes, masks), factors[vector]);
            }
        }
    }

    /// A block's total, once all of its sub-blocks have been added.
    #[inline(always)]
    unsafe fn total(totals: &Grid<IntsOf<D>>, records: &Records, token: usize, vector: usize) -> IntsOf<D> {
        if const { !Self::STAYS_IN_WORDS } {
            return totals[token][vector];
        }
        let start = IntsOf::<D>::broadcast(records[token].add(Self::RECORD.sums_at));
        let words = match Self::CODES_IN_SECTIONS {
            true => Self::add_rows(start, [totals[0][0], totals[1][0], totals[2][0], totals[3][0]], start),
            false => start.add_words(totals[token][vector]),
        };
        IntsOf::<D>::zero().add_word_products(words, Ints::splat_words(1))
    }

    /// Adds a run of codes that are still in sections. Sums that stay in words stay in sections too, in the places of
    /// the four tokens.
    #[inline(always)]
    unsafe fn add_sections(sums: &mut Grid<IntsOf<D>>, activations: *const u8, codes: *const u8, factor: IntsOf<D>) {
        let mut rows = [IntsOf::<D>::zero(); 4];
        for row in 0..if Self::STAYS_IN_WORDS { 4 } else { 0 } {
            rows[row] = sums[row][0];
        }
        for section in 0..Self::RUN / 4 {
            let from = activations.add(16 * section);
            let activations = (Ints::broadcast_section(from), Ints::broadcast_section(from.add(Self::MASKS_AT)));
            for row in 0..4 {
                let codes = Vector::load(codes.add((4 * section + row) * size_of::<IntsOf<D>>()));
                rows[row] = Self::add_products(rows[row], codes, activations, Ints::splat_words(1));
            }
        }
        if Self::STAYS_IN_WORDS {
            [sums[0][0], sums[1][0], sums[2][0], sums[3][0]] = rows;
        } else {
            sums[0][0] = Self::add_rows(sums[0][0], rows, factor);
        }
    }

    /// Adds sums that are in sections. Each lane's terms are those that it gets from steps.
    #[inline(always)]
    unsafe fn add_rows(sum: IntsOf<D>, mut rows: [IntsOf<D>; 4], factor: IntsOf<D>) -> IntsOf<D> {
        for pair in [0, 2] {
            let (even, odd) = rows[pair].unzip(rows[pair + 1]);
            rows[pair] = if Self::WIDENS_EACH_STEP { even.add(odd) } else { even.add_words(odd) };
        }
        let (even, odd) = rows[0].unzip(rows[2]);
        match Self::WIDENS_EACH_STEP {
            true if C::WORD_SUBS => even.add(odd).mul_add(factor.shift_right_signed(16), sum),
            true => even.add(odd).add(sum),
            false => even.add_words(odd).add_words(sum),
        }
    }

    /// The masks and the factor only count if each step is widened.
    #[inline(always)]
    unsafe fn add_products(
        sum: IntsOf<D>,
        codes: IntsOf<D>,
        (bytes, masks): (IntsOf<D>, IntsOf<D>),
        factor: IntsOf<D>,
    ) -> IntsOf<D> {
        if const { Self::WIDENS_EACH_STEP } {
            sum.add_word_products(D::add_products(Vector::zero(), bytes, codes.xor(masks)), factor)
        } else if const { C::FLOAT_SUBS } {
            // Or LLVM works on several sub-blocks at once, and spills.
            D::add_products(sum, codes, bytes).pinned()
        } else {
            D::add_products(sum, codes, bytes)
        }
    }

    /// Adds to `total` the products of two sub-minimums and the sums of their activations.
    #[inline(always)]
    unsafe fn add_sub_mins(
        total: IntsOf<D>,
        records: &Records,
        token: usize,
        pair: usize,
        mins: IntsOf<D>,
    ) -> IntsOf<D> {
        let sums = Self::words_of_token(records, token, C::LEN + 4 * pair);
        total.add_word_products(sums, Self::of_weights(mins, token).word_panel_order())
    }

    /// Adds a block to a float sum. The two scales are never multiplied, since their product can underflow.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_block(
        sum: FloatsOf<D>,
        records: &Records,
        token: usize,
        (total, scale): (IntsOf<D>, FloatsOf<D>),
        (min_total, min): (IntsOf<D>, FloatsOf<D>),
    ) -> FloatsOf<D> {
        let total = if C::FLOAT_SUBS { FloatsOf::<D>::from_bits(total) } else { Floats::from_ints(total) };
        let mut block = total.mul(Self::of_weights(scale, token));
        if C::MINS {
            let min_total =
                if C::SUBS > 1 { Floats::from_ints(min_total) } else { Self::of_token(records, token, C::LEN) };
            block = Self::of_weights(min, token).mul_add(min_total, block);
        }
        block.mul_add(Self::of_token(records, token, Self::RECORD.scale_at), sum)
    }
}
