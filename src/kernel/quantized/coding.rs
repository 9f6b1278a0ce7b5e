//! The kinds of arithmetic that the formats need. Formats of one kind share their tiles.

pub const MAX_BLOCK_LEN: usize = 256;

/// What each sub-block has of its own.
pub enum SubScales {
    None,
    /// A signed word, so that the block's sum stays an exact integer.
    Words,
    /// An `f32`, and another that is first added to the codes.
    Floats,
}

pub trait Coding: 'static {
    /// Weights in a block.
    const LEN: usize;
    /// Weights in a sub-block.
    const SUB_LEN: usize;
    const SUB_SCALES: SubScales;
    /// Whether a minimum is added to the weights. If not, the codes are centred or have offsets.
    const MINS: bool;
    /// Steps of four codes whose products, with activations up to 127, add up within a 16-bit word.
    /// 0 stands for codes that are signed bytes, where even one step could saturate.
    const WORD_STEPS: usize;

    const SIGNED: bool = Self::WORD_STEPS == 0;
    const SUBS: usize = Self::LEN / Self::SUB_LEN;
    const WORD_SUBS: bool = matches!(Self::SUB_SCALES, SubScales::Words);
    const FLOAT_SUBS: bool = matches!(Self::SUB_SCALES, SubScales::Floats);
    /// Words of two sub-minimums.
    const MIN_PAIRS: usize = if Self::MINS { Self::SUBS / 2 } else { 0 };
}

macro_rules! codings {
    ($(
        $(#[$doc:meta])*
        $name:ident: $len:literal by $sub_len:literal with $sub_scales:ident, mins $mins:literal, steps $steps:literal;
    )*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Coding for $name {
            const LEN: usize = $len;
            const SUB_LEN: usize = $sub_len;
            const SUB_SCALES: SubScales = SubScales::$sub_scales;
            const MINS: bool = $mins;
            const WORD_STEPS: usize = $steps;
        }
    )*};
}

// A word takes two products a step, so `steps` may be at most 32767 / (2 * 127 * the largest magnitude).
codings! {
    /// Codes within 2 of their centre.
    Tiny128: 128 by 32 with None, mins false, steps 32;
    Tiny256: 256 by 32 with None, mins false, steps 64;
    /// Codes within 16 of their centre.
    Centred: 32 by 32 with None, mins false, steps 8;
    CentredBy32: 256 by 32 with Words, mins false, steps 8;
    /// Codes within 32 of their centre.
    CentredBy16: 256 by 16 with Words, mins false, steps 4;
    /// Codes within 64 of their centre.
    WideBy16: 256 by 16 with Words, mins false, steps 2;
    WideBy32: 256 by 32 with Words, mins false, steps 2;
    /// Codes up to 32.
    WithMin: 32 by 32 with None, mins true, steps 4;
    WithMinsBy16: 256 by 16 with Words, mins true, steps 4;
    WithMinsBy32Wide: 256 by 32 with Words, mins true, steps 4;
    OffsetBy16: 64 by 16 with Floats, mins false, steps 4;
    /// Codes up to 16.
    WithMinsBy32: 256 by 32 with Words, mins true, steps 8;
    OffsetBy32: 64 by 32 with Floats, mins false, steps 8;
    /// Any bytes.
    SignedBytes: 32 by 32 with None, mins false, steps 0;
    SignedBytesBy32: 256 by 32 with Words, mins false, steps 0;
    OffsetBytesBy16: 64 by 16 with Floats, mins false, steps 0;
    OffsetBytesBy32: 64 by 32 with Floats, mins false, steps 0;
}
