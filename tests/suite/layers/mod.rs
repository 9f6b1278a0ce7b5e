//! Zero points, scales, bias, activations and requantization.

mod activations;
mod errors;
mod known_values;
pub mod properties;
mod references;
