//! Quantized activations in scratch. A token has a record for each group.

use super::coding::{Coding, MAX_BLOCK_LEN};
use crate::simd::CodeDot;

/// The one run that may be shorter than a sub-block of centred codes.
pub const SHORT_RUN: usize = 8;

/// What a record's sums are for.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordSums {
    None,
    /// A run's products start from one, which cancels the codes' centre. They have the form of the multiplier's sums.
    Centre {
        in_words: bool,
    },
    /// The record has magnitudes, then masks for the negative ones, which turn a code `c` into `-c - 1`. The sums
    /// cancel that 1. Unlike negation this suits -128, and needs no multiplier's port.
    Signs,
    /// Each sub-block's sum as a word, for its minimum.
    Words,
    /// The same as an `f32`, for its offset or for a whole block's minimum.
    Floats,
}

/// How one group of a token's activations is stored: codes, sums, and an `f32` scale.
#[derive(Clone, Copy, PartialEq)]
pub struct Record {
    pub len: usize,
    pub sub_len: usize,
    /// The activations whose products are summed before they are widened: a sub-block, a part of one, or a whole block.
    pub run_len: usize,
    pub sums: RecordSums,
    pub sums_at: usize,
    /// Where any [`Floats`](RecordSums::Floats) are. Signed codes with offsets need them after sums of another kind.
    pub floats_at: usize,
    /// Whether it has any but one sum for each sub-block.
    pub has_other_sums: bool,
    pub scale_at: usize,
    pub bytes: usize,
    /// See [`Decode::HEADROOM`](super::decode::Decode::HEADROOM).
    pub headroom: f32,
}

impl Record {
    pub const fn new<D: CodeDot, C: Coding>() -> Self {
        const { assert!(matches!(C::SUB_LEN, 16 | 32), "`Quantize` takes sub-blocks of 16 or 32") };
        const {
            assert!(
                C::LEN % 32 == 0 && MAX_BLOCK_LEN.is_multiple_of(C::LEN),
                "a block's length must divide the longest"
            )
        };
        let run_len = if D::SUMS_IN_WORDS && !C::SIGNED { 4 * C::WORD_STEPS } else { C::SUB_LEN };
        let (sums, sums_at, words) = if C::MIN_PAIRS > 0 {
            (RecordSums::Words, C::LEN, C::MIN_PAIRS)
        } else if C::MINS || (C::FLOAT_SUBS && !C::SIGNED) {
            (RecordSums::Floats, C::LEN, C::SUBS)
        } else if C::SIGNED && D::SUMS_IN_WORDS {
            (RecordSums::Signs, 2 * C::LEN, C::SUBS)
        } else if C::SIGNED && D::TAKES_SIGNED {
            (RecordSums::None, C::LEN, 0)
        } else {
            assert!(run_len == C::SUB_LEN || run_len == C::LEN || run_len == SHORT_RUN, "`Quantize` sums no other run");
            (
                RecordSums::Centre { in_words: D::SUMS_IN_WORDS },
                C::LEN,
                if run_len == SHORT_RUN { C::LEN / SHORT_RUN } else { C::SUBS },
            )
        };
        let end = sums_at + 4 * words;
        let (floats_at, scale_at) = match sums {
            RecordSums::Floats => (sums_at, end),
            _ => (end, end + if C::FLOAT_SUBS { 4 * C::SUBS } else { 0 }),
        };
        let (len, sub_len, bytes) = (C::LEN, C::SUB_LEN, scale_at + 4);
        let has_other_sums =
            (matches!(sums, RecordSums::Centre { .. }) && run_len != sub_len) || (C::FLOAT_SUBS && C::SIGNED);
        Self { len, sub_len, run_len, sums, sums_at, floats_at, has_other_sums, scale_at, bytes, headroom: 1.0 }
    }
}
