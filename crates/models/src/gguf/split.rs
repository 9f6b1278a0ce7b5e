//! The keys with which llama.cpp marks each part of a split model.

use anyhow::{Context, Result, ensure};

use super::Metadata;

#[derive(Clone, Copy)]
pub struct Split {
    /// From 0, though names count from 1.
    pub number: usize,
    pub parts: usize,
    /// In all the parts.
    pub tensors: usize,
}

impl Split {
    /// `None` for a whole model. Merging leaves the keys in, with a count of 0.
    pub fn read(metadata: &Metadata) -> Result<Option<Self>> {
        let parts = metadata.optional("split.count", Metadata::size)?.unwrap_or(0);
        if parts <= 1 {
            return Ok(None);
        }
        let (number, tensors) = (metadata.size("split.no")?, metadata.size("split.tensors.count")?);
        ensure!(number < parts, "damaged: its split.no is {number}, and its split.count {parts}");
        Ok(Some(Self { number, parts, tensors }))
    }

    /// The name of every part, given this one's.
    pub fn names(self, own: &str) -> Result<impl Iterator<Item = String>> {
        let Self { number, parts, .. } = self;
        let ending = move |number: usize| format!("-{:05}-of-{parts:05}.gguf", number + 1);
        let stem = own.strip_suffix(&ending(number)).with_context(|| {
            let (ending, number) = (ending(number), number + 1);
            format!("is part {number} of {parts} and was renamed: to find the others, its name must end in {ending}")
        })?;
        Ok((0..parts).map(move |number| format!("{stem}{}", ending(number))))
    }

    /// Fails unless `other` is that part of the same model.
    pub fn ensure_part(self, number: usize, other: &Metadata) -> Result<()> {
        let expected = (number, self.parts, self.tensors);
        ensure!(
            Self::read(other)?.is_some_and(|other| (other.number, other.parts, other.tensors) == expected),
            "by its split keys it is not part {} of {} of a model with {} tensors: \
             it was renamed, or comes from another model",
            number + 1,
            self.parts,
            self.tensors
        );
        Ok(())
    }
}
