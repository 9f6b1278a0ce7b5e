//! The operands: where their elements lie, and the proof that those stay inside a slice.

mod blocks;
mod element;
mod geometry;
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
    element::*, geometry::*, layout::*, matrix::*, origins::*, packed::*, planes::*, stored::*, triangle::*, view::*,
};
