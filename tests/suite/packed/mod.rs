//! Packed weights. `layers::properties` holds each element type to the oracle, and `indexed` packed experts.

mod api;
mod blocks;
mod rows;
mod same_bits;
