//! The block formats. Tests that take any format run on all of `Format::all()`.

mod activations;
mod decoders;
mod errors;
mod known_faults;
mod outliers;
pub mod properties;
mod quantization;
mod same_bits;
mod scales_apart;
mod strided;
