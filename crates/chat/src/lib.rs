//! A Llama-style language model, such as SmolLM2, with every product through tiermul.
//!
//! [`load()`] reads a [`Model`] and its tokenizer, and a [`Session`] feeds it tokens.

mod config;
mod linear;
mod load;
mod matrix;
mod model;
mod perplexity;
mod rowwise;
mod session;

pub use config::Config;
pub use load::load;
pub use model::{Model, Packing};
pub use perplexity::Perplexity;
pub use rowwise::most_likely;
pub use session::Session;
