//! A model's sizes and constants.

use anyhow::{Result, ensure};

/// A model's sizes and constants.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub(crate) width: usize,
    pub(crate) inner_width: usize,
    pub(crate) layers: usize,
    pub(crate) heads: usize,
    pub(crate) key_heads: usize,
    pub(crate) vocabulary: usize,
    pub(crate) epsilon: f32,
    pub(crate) rope_theta: f32,
    /// The most tokens that a session can hold.
    pub context: usize,
    /// Whether the embeddings and the output matrix may stand for each other.
    pub(crate) tied: bool,
}

impl Config {
    pub(crate) fn check(&self) -> Result<()> {
        let &Self { width, inner_width, layers, heads, key_heads, vocabulary, context, epsilon, rope_theta, .. } = self;
        let sizes = [width, inner_width, layers, heads, key_heads, vocabulary, context];
        ensure!(!sizes.contains(&0), "one of its sizes is 0: {self:?}");
        ensure!(heads.is_multiple_of(key_heads), "its {heads} heads can't share {key_heads} key heads evenly");
        ensure!(
            width.is_multiple_of(heads) && self.head_width().is_multiple_of(2),
            "its width, {width}, is not {heads} heads of an even width"
        );
        ensure!(
            (0.0..f32::INFINITY).contains(&epsilon) && rope_theta.is_finite() && rope_theta > 0.0,
            "its norms' epsilon or its rotary base is out of range: {self:?}"
        );
        Ok(())
    }

    pub(crate) fn head_width(&self) -> usize {
        self.width / self.heads
    }

    /// Of a token's keys, and of its values.
    pub(crate) fn key_width(&self) -> usize {
        self.key_heads * self.head_width()
    }
}
