//! What happens to a job's sums after the kernels, while they are in cache. It is plain data, applied by one
//! loop for each tier, so that no kernel is generic over it.
//!
//! ```text
//! sums ─► zero points ─► totals ─► scales ─► alpha, beta ─► bias ─► activation ─► requantize ─► convert ─► output
//! ```

mod activation;
mod check;
mod convert;
mod correction;
mod epilogue;
mod finish;
mod options;
mod overflow;
mod requantize;
mod segment;

pub use self::{convert::*, correction::*, epilogue::*, finish::*, options::*, overflow::*};
