//! The arithmetic of one block for a tile of tokens and rows. Every quantized kernel goes through it.

use super::activations::Record;
use super::{CodeDot, Coding, FloatsOf, IntsOf};
use crate::kernel::vector::{Floats, Ints, Vector};

pub const MAX_TOKENS: usize = 4;
pub const MAX_VECTORS: usize = 4;

pub type Grid<V> = [[V; MAX_VECTORS]; MAX_TOKENS];

/// Where each token's activations for the block are.
pub type Records = [*const u8; MAX_TOKENS];

/// A tile whose sizes are constants. The contract is that of [`Vector`].
pub trait BlockSums<D: CodeDot, C: Coding> {
    const TOKENS: usize;
    const VECTORS: usize;
    const RECORD: Record = Record::new::<D, C>();
    /// Steps between widenings of the partial sums.
    const RUN: usize = if D::SUMS_IN_WORDS && !C::SIGNED { C::WORD_STEPS } else { C::SUB_LEN / 4 };

    /// Adds a sub-block's products to `totals`. Each vector's codes are consecutive, and `stride` from the next's.
    #[inline(always)]
    unsafe fn add_sub_block(
        totals: &mut Grid<IntsOf<D>>,
        records: &Records,
        sub: usize,
        (codes, stride): (*const u8, usize),
        sub_scales: &[IntsOf<D>; MAX_VECTORS],
    ) {
        let runs = const { C::SUB_LEN / 4 / Self::RUN };
        Self::add_run(totals, records, (sub, 0, 0), (codes, stride), sub_scales);
        // A sub-block has either two digits or two runs, or one of each.
        if const { Self::RECORD.digits * C::SUB_LEN / 4 > Self::RUN } {
            Self::add_run(
                totals,
                records,
                (sub, Self::RECORD.digits - 1, runs - 1),
                (codes, stride),
                sub_scales,
            );
        }
    }

    /// Adds as many steps of one digit as the partial sums can take.
    #[inline(always)]
    unsafe fn add_run(
        totals: &mut Grid<IntsOf<D>>,
        records: &Records,
        (sub, digit, run): (usize, usize, usize),
        (codes, stride): (*const u8, usize),
        sub_scales: &[IntsOf<D>; MAX_VECTORS],
    ) {
        const { assert!(Self::RECORD.digits * C::SUB_LEN / 4 <= 2 * Self::RUN) };
        // Each digit loads the codes afresh: kept from the last, they would spill.
        let codes = if Self::TOKENS > 1 && digit > 0 { core::hint::black_box(codes) } else { codes };
        let mut partial: Grid<IntsOf<D>> = [[Vector::zero(); MAX_VECTORS]; MAX_TOKENS];
        if !C::MINS {
            let start = Self::RECORD.sums_at + 4 * (sub * Self::RECORD.digits + digit);
            for token in 0..Self::TOKENS {
                partial[token] = [Vector::broadcast(records[token].add(start)); MAX_VECTORS];
            }
        }
        let first = (codes.add(run * Self::RUN * size_of::<IntsOf<D>>()), stride);
        let offset = digit * C::LEN + sub * C::SUB_LEN + 4 * run * Self::RUN;
        // The full tile is worth its code unrolled.
        if const { Self::TOKENS == MAX_TOKENS } {
            unrolled!(for step in 0..Self::RUN => { Self::step(&mut partial, records, offset, first, step) });
        } else {
            for step in 0..Self::RUN {
                Self::step(&mut partial, records, offset, first, step);
            }
        }
        for vector in 0..Self::VECTORS {
            let factor =
                if C::SUBS > 1 { sub_scales[vector] } else { Vector::splat(1) }.shift_left(4 * digit as u32);
            let both_words = factor.and(Vector::splat(0xffff)).or(factor.shift_left(16));
            for token in 0..Self::TOKENS {
                let (total, partial) = (&mut totals[token][vector], partial[token][vector]);
                *total = if D::SUMS_IN_WORDS {
                    total.add_word_products(partial, both_words)
                } else {
                    partial.mul_add(factor, *total)
                };
            }
        }
    }

    /// Adds four codes of each row times the four activations that they meet.
    #[inline(always)]
    unsafe fn step(
        partial: &mut Grid<IntsOf<D>>,
        records: &Records,
        offset: usize,
        (codes, stride): (*const u8, usize),
        step: usize,
    ) {
        let mut held = [Vector::zero(); MAX_VECTORS];
        for vector in 0..Self::VECTORS {
            held[vector] = Vector::load(codes.add(vector * stride + step * size_of::<IntsOf<D>>()));
        }
        for token in 0..Self::TOKENS {
            let bytes = Vector::broadcast(records[token].add(offset + 4 * step));
            for vector in 0..Self::VECTORS {
                partial[token][vector] = D::add_products(partial[token][vector], held[vector], bytes);
            }
        }
    }

    /// Adds to `total` the products of two sub-minimums and the sums of their activations.
    #[inline(always)]
    unsafe fn add_sub_mins(total: IntsOf<D>, record: *const u8, pair: usize, mins: IntsOf<D>) -> IntsOf<D> {
        let sums = Ints::spread_words(record.add(Self::RECORD.sums_at + 4 * pair));
        total.add_word_products(sums, mins.word_panel_order())
    }

    /// Adds a block to a float sum. The two scales are never multiplied, since their product can underflow.
    #[inline(always)]
    unsafe fn add_block(
        sum: FloatsOf<D>,
        record: *const u8,
        (total, scale): (IntsOf<D>, FloatsOf<D>),
        (min_total, min): (IntsOf<D>, FloatsOf<D>),
    ) -> FloatsOf<D> {
        let mut block = FloatsOf::<D>::from_ints(total).mul(scale);
        if C::MINS {
            let whole_block = record.add(Self::RECORD.sums_at);
            let min_total =
                if C::SUBS > 1 { Floats::from_ints(min_total) } else { Vector::broadcast(whole_block) };
            block = min.mul_add(min_total, block);
        }
        block.mul_add(Vector::broadcast(record.add(Self::RECORD.scale_at)), sum)
    }
}
