//! The options that change how `bench` multiplies, whatever it runs.

use std::fmt;
use std::num::NonZeroUsize;

use clap::Args;
use serde::Serialize;
use tiermul::Tier;

use crate::workload::{Settings, Types};

#[derive(Args, Clone, Copy, Serialize)]
pub struct Mode {
    /// Multiply block formats by the activations as they are, without quantizing them
    #[arg(long)]
    pub f32_activations: bool,
    /// Round the activations of bf16 weights to bf16, which allows the CPU's instructions for that type
    #[arg(long)]
    pub bf16_activations: bool,
    /// Pack the weights for each tier before timing them
    #[arg(long)]
    pub packed: bool,
    /// Use up to this many threads, and at most one for each core
    #[arg(long, value_name = "N", default_value = "1")]
    pub threads: NonZeroUsize,
}

impl Mode {
    pub fn settings(self, tier: Tier, types: &Types) -> Settings {
        let f32_activations = self.f32_activations && types.format().is_some();
        let bf16_activations = self.bf16_activations && types.suits_bf16_activations();
        Settings {
            f32_activations,
            bf16_activations,
            packed: self.packed,
            threads: self.threads.get(),
            ..Settings::plain(tier)
        }
    }
}

/// A line for each option that is not the default.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.f32_activations {
            writeln!(f, "Block formats take their activations unquantized.")?;
        }
        if self.bf16_activations {
            writeln!(f, "Weights in bf16 take their activations rounded to bf16.")?;
        }
        if self.packed {
            writeln!(f, "Weights are packed before they are timed.")?;
        }
        if self.threads.get() > 1 {
            writeln!(f, "Large products use up to {} threads, and at most one for each core.", self.threads)?;
        }
        Ok(())
    }
}
