//! How well a model predicts a text, scored as `llama-perplexity` scores it.

use anyhow::{Result, ensure};

use crate::{Model, Session};

/// Tokens whose logits are held at once.
const STEP: usize = 128;

/// A model's score on a text.
pub struct Perplexity {
    /// The reciprocal of the geometric mean of the probabilities that it gave to the tokens.
    pub value: f64,
    /// How many tokens were scored.
    pub scored: usize,
}

impl Perplexity {
    /// Reads each whole window of the tokens afresh, and scores those after its middle one, which have some context.
    ///
    /// # Errors
    /// If the window is under 3 tokens or longer than the text or the context, or the weights are damaged.
    pub fn measure(model: &Model, threads: usize, tokens: &[u32], window: usize) -> Result<Self> {
        let (context, vocabulary, count) = (model.config.context, model.config.vocabulary, tokens.len());
        ensure!((3..=context).contains(&window), "the window must be from 3 to {context} tokens, and is {window}");
        ensure!(count >= window, "the text has {count} tokens, too few for a window of {window}");
        ensure!(tokens.iter().all(|&token| (token as usize) < vocabulary), "a token is not in the model's vocabulary");
        let (middle, mut total, mut scored) = (window / 2, 0.0, 0);
        for tokens in tokens.chunks_exact(window) {
            let mut session = Session::new(model, threads);
            session.read(&tokens[..middle])?;
            for (read, next) in tokens[middle..window - 1].chunks(STEP).zip(tokens[middle + 1..].chunks(STEP)) {
                let rows = session.read_each(read)?.chunks(vocabulary);
                total += rows.zip(next).map(|(logits, &token)| surprise(logits, token)).sum::<f64>();
                scored += next.len();
            }
        }
        ensure!(!total.is_nan(), "the logits are NaN, so the weights are damaged");
        Ok(Self { value: (total / scored as f64).exp(), scored })
    }
}

/// Minus the logarithm of the token's probability.
fn surprise(logits: &[f32], token: u32) -> f64 {
    let greatest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let sum: f64 = logits.iter().map(|logit| f64::from((logit - greatest).exp())).sum();
    sum.ln() + f64::from(greatest - logits[token as usize])
}
