//! The layers against candle's own, on seeded data.

mod linear;
mod quantized;
mod support;
