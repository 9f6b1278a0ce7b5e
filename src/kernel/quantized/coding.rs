//! The kinds of arithmetic that the formats need. Formats of one kind share their tiles.

pub const MAX_BLOCK_LEN: usize = 256;

pub trait Coding: 'static {
    /// Weights in a block.
    const LEN: usize;
    /// Weights that share an integer sub-scale.
    const SUB_LEN: usize;
    /// Whether a minimum is added to the weights. If not, the codes are centred.
    const MINS: bool;
    /// Steps of four codes whose products, with activations up to 127, add up within a 16-bit word.
    /// 0 stands for codes that are signed bytes, where even one step could saturate.
    const WORD_STEPS: usize;

    const SIGNED: bool = Self::WORD_STEPS == 0;
    const SUBS: usize = Self::LEN / Self::SUB_LEN;
    /// Words of two sub-minimums.
    const MIN_PAIRS: usize = if Self::MINS { Self::SUBS / 2 } else { 0 };
}

macro_rules! codings {
    ($($(#[$doc:meta])* $name:ident: $len:literal by $sub_len:literal, mins $mins:literal, steps $steps:literal;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Coding for $name {
            const LEN: usize = $len;
            const SUB_LEN: usize = $sub_len;
            const MINS: bool = $mins;
            const WORD_STEPS: usize = $steps;
        }
    )*};
}

// A word takes two products a step, so `steps` may be at most 32767 / (2 * 127 * the largest magnitude).
codings! {
    /// Codes within 16 of their centre.
    Centred: 32 by 32, mins false, steps 8;
    /// Codes up to 32.
    WithMin: 32 by 32, mins true, steps 4;
    SignedBytes: 32 by 32, mins false, steps 0;
    /// Codes within 32 of their centre.
    CentredBy16: 256 by 16, mins false, steps 4;
    /// Codes up to 32.
    WithMinsBy16: 256 by 16, mins true, steps 4;
    /// Codes up to 16.
    WithMinsBy32: 256 by 32, mins true, steps 8;
    /// Codes up to 32.
    WithMinsBy32Wide: 256 by 32, mins true, steps 4;
    SignedBytesBy32: 256 by 32, mins false, steps 0;
}
