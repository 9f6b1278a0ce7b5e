//! Many tokens times a panel of decoded blocks, with the integer products from matrix instructions. The float steps
//! after those are the vector tiles' own, and so are the bits.

mod args;
mod folded;
mod squares;
mod tiles;

pub use self::{args::*, folded::*, squares::*, tiles::*};
