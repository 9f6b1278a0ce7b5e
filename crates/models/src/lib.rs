//! Reading model files, for tiermul's programs. [`Files::open`] finds the whole of a model, and each format is one
//! module that yields [`Tensor`]s.
//!
//! It has no stable API.

mod escape;
mod files;
mod folder;
pub mod gguf;
mod index;
mod part_name;
mod read;
pub mod safetensors;

pub use escape::escape;
pub use files::{Files, recognises, tensors};
pub use index::{Index, is_index};
pub use read::{json, map, text};

/// A tensor as a model file describes it.
pub struct Tensor<'a> {
    /// Such as `output.weight`.
    pub name: String,
    /// As the format spells it: `BF16`, `Q4_K`.
    pub type_name: String,
    /// Slowest axis first.
    pub shape: Vec<usize>,
    /// At any alignment. Empty if the type's size is unknown.
    pub bytes: &'a [u8],
}

/// Otherwise one of two tensors would silently stand for both.
fn ensure_distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> anyhow::Result<()> {
    let mut seen = std::collections::HashSet::new();
    for name in names {
        anyhow::ensure!(seen.insert(name), "damaged: it has two tensors named {name}, as after a faulty conversion");
    }
    Ok(())
}
