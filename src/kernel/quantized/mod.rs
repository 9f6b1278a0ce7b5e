//! Products of block-quantized weights and activations quantized to bytes.
//!
//! A vector holds one *row* of weights in each lane, so a format's decoder is plain bit arithmetic on 32-bit
//! words, the same on every tier, and no sum ever crosses lanes. A decoder feeds a `Sink`: one that multiplies
//! at once for a single token, or one that fills a panel for many.
//!
//! A block's integer sums are exact, and [`sums`] takes the float steps after them in one fixed order. So an
//! output has the same bits at every batch size, and on every tier with FMA.

mod activations;
pub mod coding;
mod decode;
mod interleaved;
mod matrix;
mod matvec;
mod outliers;
mod panel;
mod record;
mod rows;
mod sums;
mod tile;

pub use self::{
    activations::*, coding::*, decode::*, interleaved::*, matrix::*, matvec::*, outliers::*, panel::*, record::*,
    rows::*, sums::*, tile::*,
};
