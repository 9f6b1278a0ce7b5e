//! The forward pass, and what it remembers of earlier tokens.

use anyhow::{Result, ensure};
use tiermul::{Activation, Matmul, View, ViewMut};

use crate::linear::Input;
use crate::model::Layer;
use crate::rowwise::{multiply, rms_norm, rotate, softmax};
use crate::{Config, Model};

/// Tokens that pass through the layers together.
const BATCH: usize = 256;
/// Tokens that attend together. Few enough that their scores stay in cache, and that few of those are masked.
const QUERIES: usize = 48;

/// One text that a model reads and extends.
pub struct Session<'a> {
    model: &'a Model,
    matmul: Matmul<'static>,
    /// How many tokens it has read.
    position: usize,
    memories: Vec<Memory>,
    batch: Batch,
    logits: Vec<f32>,
}

/// A layer's keys and values, as `[position, key head, head width]`.
#[derive(Clone, Default)]
struct Memory {
    keys: Vec<f32>,
    values: Vec<f32>,
}

/// Activations, with a row for each token.
#[derive(Default)]
struct Batch {
    /// What every layer adds to.
    stream: Vec<f32>,
    normed: Vec<f32>,
    sines: Vec<f32>,
    cosines: Vec<f32>,
    projected: Vec<f32>,
    scores: Vec<f32>,
    attended: Vec<f32>,
    gate: Vec<f32>,
    up: Vec<f32>,
}

impl<'a> Session<'a> {
    /// An empty text, whose products use up to `threads` threads.
    pub fn new(model: &'a Model, threads: usize) -> Self {
        Self {
            model,
            matmul: Matmul::new().tier(model.tier).threads(threads),
            position: 0,
            memories: vec![Memory::default(); model.layers.len()],
            batch: Batch::default(),
            logits: Vec::new(),
        }
    }

    /// How many more tokens fit in the model's context.
    pub fn room(&self) -> usize {
        self.model.config.context - self.position
    }

    /// Appends tokens to the text, and returns the logits of the next.
    ///
    /// # Errors
    /// If there are no tokens, too many, or one that the model lacks.
    pub fn read(&mut self, tokens: &[u32]) -> Result<&[f32]> {
        self.advance(tokens, false)
    }

    /// As [`read`](Self::read), but returns a row of logits after each of the tokens.
    ///
    /// # Errors
    /// As for that.
    pub fn read_each(&mut self, tokens: &[u32]) -> Result<&[f32]> {
        self.advance(tokens, true)
    }

    fn advance(&mut self, tokens: &[u32], after_each: bool) -> Result<&[f32]> {
        let (model, matmul, room) = (self.model, self.matmul, self.room());
        let (config, count) = (&model.config, tokens.len());
        ensure!(count > 0, "the prompt is empty");
        ensure!(count <= room, "the model's context has room for {room} more tokens, and the prompt has {count}");
        ensure!(
            tokens.iter().all(|&token| (token as usize) < config.vocabulary),
            "a token is not in the model's vocabulary"
        );

        self.logits.resize(if after_each { count } else { 1 } * config.vocabulary, 0.0);
        let batch = &mut self.batch;
        for (index, tokens) in tokens.chunks(BATCH).enumerate() {
            batch.start(model, tokens, self.position)?;
            for (layer, memory) in model.layers.iter().zip(&mut self.memories) {
                batch.attention(config, matmul, layer, memory)?;
                batch.feed_forward(config, matmul, layer)?;
            }
            self.position += tokens.len();
            if after_each {
                let logits = &mut self.logits[index * BATCH * config.vocabulary..];
                batch.predict(model, matmul, &mut logits[..tokens.len() * config.vocabulary])?;
            }
        }
        if !after_each {
            batch.predict(model, matmul, &mut self.logits)?;
        }
        Ok(&self.logits)
    }
}

impl Batch {
    fn start(&mut self, model: &Model, tokens: &[u32], first_position: usize) -> Result<()> {
        let (config, count, pairs) = (&model.config, tokens.len(), model.config.head_width() / 2);
        self.stream.resize(count * config.width, 0.0);
        for (&token, row) in tokens.iter().zip(self.stream.chunks_mut(config.width)) {
            model.embeddings.row(token as usize, row)?;
        }
        self.normed.resize(count * config.width, 0.0);
        self.projected.resize(count * (config.width + 2 * config.key_width()), 0.0);
        self.attended.resize(count * config.width, 0.0);
        self.gate.resize(count * config.inner_width, 0.0);
        self.up.resize(count * config.inner_width, 0.0);

        let speeds: Vec<_> = (0..pairs).map(|pair| config.rope_theta.powf(-(pair as f32) / pairs as f32)).collect();
        let angles = |position| speeds.iter().map(move |speed| position as f32 * speed);
        (self.sines, self.cosines) =
            (first_position..first_position + count).flat_map(angles).map(f32::sin_cos).unzip();
        Ok(())
    }

    fn attention(&mut self, config: &Config, matmul: Matmul, layer: &Layer, memory: &mut Memory) -> Result<()> {
        let Config { width, heads, key_heads, .. } = *config;
        let (head_width, key_width) = (config.head_width(), config.key_width());
        let (row, earlier) = (width + 2 * key_width, memory.keys.len() / key_width);
        rms_norm(&self.stream, &layer.attention_norm, config.epsilon, &mut self.normed);
        layer.query_key_value.apply(matmul, &self.normed, &mut self.projected)?;

        let angles = self.sines.chunks(head_width / 2).zip(self.cosines.chunks(head_width / 2));
        for (token, (sines, cosines)) in self.projected.chunks_mut(row).zip(angles) {
            let (queries_and_keys, values) = token.split_at_mut(width + key_width);
            rotate(queries_and_keys, sines, cosines);
            memory.keys.extend_from_slice(&queries_and_keys[width..]);
            memory.values.extend_from_slice(values);
        }

        // Each product is a batch over heads, in which several query heads share a key head.
        let (grouped, mut seen) = (matmul.grouped_heads(true), earlier);
        for (projected, attended) in self.projected.chunks(QUERIES * row).zip(self.attended.chunks_mut(QUERIES * width))
        {
            let count = attended.len() / width;
            seen += count;
            let queries = by_head(projected, [heads, count, head_width], row)?;
            let keys = by_head(&memory.keys, [key_heads, seen, head_width], key_width)?;
            let values = by_head(&memory.values, [key_heads, seen, head_width], key_width)?;
            let attended = ViewMut::new(attended, &[count, heads, head_width])?.permute(&[1, 0, 2])?;

            let (scores, shape) = (&mut self.scores, &[heads, count, seen]);
            scores.resize(heads * count * seen, 0.0);
            grouped.alpha((head_width as f64).sqrt().recip()).run(queries, keys.t(), ViewMut::new(scores, shape)?)?;
            for (scores, visible) in scores.chunks_mut(seen).zip((seen - count + 1..=seen).cycle()) {
                softmax(scores, visible);
            }
            grouped.run(View::new(scores, shape)?, values, attended)?;
        }
        layer.attention_output.apply(matmul.beta(1.0), &self.attended, &mut self.stream)
    }

    fn feed_forward(&mut self, config: &Config, matmul: Matmul, layer: &Layer) -> Result<()> {
        rms_norm(&self.stream, &layer.feed_forward_norm, config.epsilon, &mut self.normed);
        let input = Input::new(matmul, &self.normed, &[&layer.gate, &layer.up])?;
        layer.gate.apply_shared(matmul.activation(Activation::Silu), &input, &mut self.gate)?;
        layer.up.apply_shared(matmul, &input, &mut self.up)?;
        multiply(&mut self.up, &self.gate);
        layer.down.apply(matmul.beta(1.0), &self.up, &mut self.stream)
    }

    /// Fills `logits` with those after each of the last tokens, for as many as it has rows.
    fn predict(&mut self, model: &Model, matmul: Matmul, logits: &mut [f32]) -> Result<()> {
        let len = logits.len() / model.config.vocabulary * model.config.width;
        let (last, normed) = (&self.stream[self.stream.len() - len..], &mut self.normed[..len]);
        rms_norm(last, &model.output_norm, model.config.epsilon, normed);
        model.output().apply(matmul, normed, logits)
    }
}

/// Rows that each start with one token's heads, as `[head, token, head width]`.
fn by_head(rows: &[f32], shape: [usize; 3], row_len: usize) -> Result<View<'_, f32>> {
    Ok(View::strided(rows, 0, &shape, &[shape[2] as isize, row_len as isize, 1])?)
}
