//! The half of the ggml backend that knows nothing of ggml's structures. `c/` is the other, and `c/bridge.h` declares
//! what they share.

mod bridge;
mod gate;
mod mapping;
mod node;
mod store;
mod tensor;
mod weights;
