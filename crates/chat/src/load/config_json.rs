//! `config.json` and `generation_config.json`, as transformers 4 and 5 save them. The defaults are `LlamaConfig`'s.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Config;

pub struct Settings(Map<String, Value>);

impl Settings {
    pub fn read(path: &Path) -> Result<Self> {
        tiermul_models::json(path).map(Self)
    }

    /// Fails on a setting that would change the model's output, and that we lack.
    pub fn config(&self) -> Result<Config> {
        self.required::<String>("model_type")?;
        self.ensure_only("model_type", "llama")?;
        self.ensure_only("hidden_act", "silu")?;
        self.ensure_only("attention_bias", false)?;
        self.ensure_only("mlp_bias", false)?;
        ensure!(
            self.optional::<Value>("quantization_config")?.is_none(),
            "it has a quantization_config, which is not supported: use the original checkpoint, or a GGUF file"
        );
        let heads = self.required("num_attention_heads")?;
        let config = Config {
            width: self.required("hidden_size")?,
            inner_width: self.required("intermediate_size")?,
            layers: self.required("num_hidden_layers")?,
            heads,
            key_heads: self.optional("num_key_value_heads")?.unwrap_or(heads),
            vocabulary: self.required("vocab_size")?,
            epsilon: self.optional("rms_norm_eps")?.unwrap_or(1e-6),
            rope_theta: self.rope_theta()?,
            context: self.optional("max_position_embeddings")?.unwrap_or(2048),
            tied: self.optional("tie_word_embeddings")?.unwrap_or(false),
        };
        config.check()?;
        self.ensure_only("head_dim", config.head_width())?;
        Ok(config)
    }

    /// `None` if the key is absent.
    pub fn end_tokens(&self) -> Result<Option<Vec<u32>>> {
        const KEY: &str = "eos_token_id";
        match self.0.get(KEY) {
            None => Ok(None),
            Some(Value::Array(_)) => self.optional(KEY),
            Some(_) => Ok(Some(self.optional(KEY)?.into_iter().collect())),
        }
    }

    /// Version 5 keeps it in `rope_parameters`, whose older name is `rope_scaling`. Either outranks the top level.
    fn rope_theta(&self) -> Result<f32> {
        self.ensure_whole_heads_rotate()?;
        let mut theta = None;
        for key in ["rope_scaling", "rope_parameters"] {
            let rope = Self(self.optional(key)?.unwrap_or_default());
            theta = theta.or(rope.unscaled_theta().context(key)?);
        }
        Ok(theta.or(self.optional("rope_theta")?).unwrap_or(10_000.0))
    }

    fn unscaled_theta(&self) -> Result<Option<f32>> {
        if let Some((key, _)) = self.0.iter().find(|(_, value)| value.is_object()) {
            bail!("it has settings for the layers of type {key}, and only one for all layers is supported");
        }
        let kind: String = self.optional("rope_type")?.or(self.optional("type")?).unwrap_or("default".into());
        let factor: f64 = self.optional("factor")?.unwrap_or(1.0);
        ensure!(
            matches!(&*kind, "default" | "linear") && factor == 1.0,
            "it scales its rotary positions (rope_type {kind:?}, factor {factor}), as models for long texts do, \
             which is not supported"
        );
        self.ensure_whole_heads_rotate()?;
        self.optional("rope_theta")
    }

    fn ensure_whole_heads_rotate(&self) -> Result<()> {
        let share: f64 = self.optional("partial_rotary_factor")?.unwrap_or(1.0);
        ensure!(share == 1.0, "its partial_rotary_factor is {share}, and only 1 is supported");
        Ok(())
    }

    fn ensure_only(&self, key: &str, supported: impl Into<Value>) -> Result<()> {
        let supported = supported.into();
        match self.optional::<Value>(key)? {
            Some(found) if found != supported => bail!("its {key} is {found}, and only {supported} is supported"),
            _ => Ok(()),
        }
    }

    fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        self.optional(key)?.with_context(|| format!("it has no {key}"))
    }

    /// `None` for null too.
    fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        serde_json::from_value(self.0.get(key).cloned().unwrap_or_default()).with_context(|| format!("its {key}"))
    }
}
