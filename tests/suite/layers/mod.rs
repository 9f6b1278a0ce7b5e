//! Zero points, scales, bias, activations and requantization.

mod activations;
mod errors;
mod known_values;
mod overflow;
pub mod properties;
mod references;
