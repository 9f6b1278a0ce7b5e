//! The micro-kernels, each written once over the vector traits.

// A kernel's body is one unsafe operation, argued by the contract on its arguments.
#![allow(unsafe_op_in_unsafe_fn)]
// Indexed loops with constant bounds unroll and keep arrays in registers. Iterator adapters may not.
#![allow(clippy::needless_range_loop)]

mod by_columns;
mod byte_panels;
pub mod direct;
mod dot;
pub mod expand;
mod fetching;
pub mod fp8;
mod layout;
pub mod matrix;
mod outer;
mod pack;
pub mod quantized;
mod scaling;
mod source;

pub use self::{
    by_columns::*, byte_panels::*, dot::*, fetching::*, layout::*, outer::*, pack::*, scaling::*, source::*,
};
