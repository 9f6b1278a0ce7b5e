//! WebAssembly with 128-bit vectors.

pub use super::portable::{caches, halves};

tiers! { wasm_simd128: WasmSimd128, }
