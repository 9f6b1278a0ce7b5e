//! Float kernels that read both operands where they lie, and are quick to enter and leave.

mod args;
mod dots;
mod outer;
mod rank;
mod short_rows;
mod turn;

pub use self::{args::*, dots::*, outer::*, rank::*, short_rows::*, turn::*};
