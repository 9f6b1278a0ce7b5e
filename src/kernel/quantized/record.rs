//! Quantized activations in scratch. A token has a record for each group.

use super::coding::{Coding, MAX_BLOCK_LEN};
use crate::simd::CodeDot;

/// What a record's sums are for. Unless they are for minimums, each sub-block's products start from one.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordSums {
    None,
    /// They cancel the codes' centre, in the form of the multiplier's partial sums.
    Centre {
        in_words: bool,
    },
    /// The record has magnitudes, then masks for the negative ones, which turn a code `c` into `-c - 1`. The sums
    /// cancel that 1. Unlike negation this suits -128, and needs no multiplier's port.
    Signs,
    /// Each sub-block's sum as a word, or one `f32` for a whole block.
    Mins,
}

/// How one group of a token's activations is stored: codes, sums, and an `f32` scale.
#[derive(Clone, Copy)]
pub struct Record {
    pub len: usize,
    pub sub_len: usize,
    pub sums: RecordSums,
    pub sums_at: usize,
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
        let (sums, sums_at, words) = if C::MINS {
            (RecordSums::Mins, C::LEN, C::SUBS.div_ceil(2))
        } else if C::SIGNED && D::SUMS_IN_WORDS {
            (RecordSums::Signs, 2 * C::LEN, C::SUBS)
        } else if C::SIGNED && D::TAKES_SIGNED {
            (RecordSums::None, C::LEN, 0)
        } else {
            (RecordSums::Centre { in_words: D::SUMS_IN_WORDS }, C::LEN, C::SUBS)
        };
        let scale_at = sums_at + 4 * words;
        Self { len: C::LEN, sub_len: C::SUB_LEN, sums, sums_at, scale_at, bytes: scale_at + 4, headroom: 1.0 }
    }
}
