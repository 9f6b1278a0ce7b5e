//! The operands: where their elements lie, and the proof that those stay inside a slice.

mod apart;
mod blocks;
mod element;
#[cfg(feature = "blocks")]
pub mod float_bytes;
#[cfg(feature = "blocks")]
pub mod fp8;
mod geometry;
#[cfg(feature = "blocks")]
pub mod grouped;
mod layout;
mod matrix;
mod origins;
mod packed;
mod planes;
mod rearrange;
mod split;
mod stored;
mod triangle;
mod view;

#[cfg(feature = "blocks")]
pub use self::blocks::*;
pub use self::{
    apart::*, element::*, geometry::*, layout::*, matrix::*, origins::*, packed::*, planes::*, stored::*, triangle::*,
    view::*,
};
