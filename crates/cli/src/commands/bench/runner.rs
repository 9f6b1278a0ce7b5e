//! Timing and checking a suite's entries, without letting slow tiers take all day.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use tiermul::Tier;

use super::mode::Mode;
use super::report::{EntryResult, Speed, TierResult};
use crate::output::progress_bar;
use crate::source::Entry;
use crate::timing::measure;
use crate::workload::Accuracy;

/// Outputs compared for each matrix.
pub const SAMPLES: usize = 256;
/// What a tier that is only there for comparison may spend on checking an entry's further matrices,
const CHECKING_ALLOWANCE: Duration = Duration::from_secs(2);
/// and on one call.
pub const LONGEST_CALL: Duration = Duration::from_secs(10);

pub struct Runner {
    tiers: Vec<Tier>,
    /// The tiers that run every matrix, however long it takes.
    thorough: Vec<Tier>,
    timing_budget: Duration,
    mode: Mode,
    /// Each tier's best GOP/s so far on each pairing of types, to foresee slow calls.
    best_rates: HashMap<(&'static str, &'static str), f64>,
}

impl Runner {
    pub fn new(tiers: Vec<Tier>, thorough: Vec<Tier>, timing_budget: Duration, mode: Mode) -> Self {
        Self { tiers, thorough, timing_budget, mode, best_rates: HashMap::new() }
    }

    pub fn run(mut self, entries: &[Entry]) -> Result<Vec<EntryResult>> {
        let progress = progress_bar(entries.len() * self.tiers.len())?;
        entries.iter().map(|entry| self.run_entry(entry, &progress)).collect()
    }

    fn run_entry(&mut self, entry: &Entry, progress: &ProgressBar) -> Result<EntryResult> {
        let mut results = Vec::new();
        for &tier in &self.tiers {
            progress.set_message(format!("{} at {} on {tier}", entry.types, entry.shape));
            let result = self.run_tier(entry, tier)?;
            if let Some(speed) = &result.speed {
                let best = self.best_rates.entry((tier.name(), entry.types.name)).or_default();
                *best = best.max(speed.gops);
            }
            results.push(result);
            progress.inc(1);
        }
        Ok(EntryResult::new(entry, results))
    }

    /// Times the first matrix, and checks each.
    fn run_tier(&self, entry: &Entry, tier: Tier) -> Result<TierResult> {
        let mut result =
            TierResult { tier: tier.name(), speed: None, matrices_checked: 0, accuracy: Accuracy::default() };
        let thorough = self.thorough.contains(&tier);
        if !thorough && self.looks_too_slow(entry, tier) {
            return Ok(result);
        }
        let settings = self.mode.settings(tier, &entry.types);
        let mut spent = Duration::ZERO;
        for matrix in &entry.matrices {
            let mut workload = entry.types.prepare(&entry.case(matrix))?;
            let (accuracy, elapsed) = workload.verify(&settings, SAMPLES)?;
            let place = || format!("{}, {} at {}, tier {tier}", matrix.name, entry.types, entry.shape);
            result.accuracy.merge(accuracy.found_in(place));
            result.matrices_checked += 1;
            if result.speed.is_none() {
                let timing = measure(elapsed, self.timing_budget, |calls| workload.time(&settings, calls))?;
                result.speed = Some(Speed::new(timing, entry.shape.operations(), workload.bytes()));
            }
            spent += elapsed;
            if !thorough && spent > CHECKING_ALLOWANCE {
                break;
            }
        }
        Ok(result)
    }

    fn looks_too_slow(&self, entry: &Entry, tier: Tier) -> bool {
        let best = self.best_rates.get(&(tier.name(), entry.types.name));
        best.is_some_and(|gops| entry.shape.operations() / (gops * 1e9) > LONGEST_CALL.as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::built_in;
    use crate::workload::Shape;

    #[test]
    fn only_a_tier_for_comparison_is_left_out_when_slow() -> Result<()> {
        let tier = Tier::selected()?;
        let suite = built_in::with_shapes(&["f32xf32".parse()?], &[Shape::new(2, 3, 4)])?;
        let mode = Mode {
            f32_activations: false,
            bf16_activations: false,
            packed: false,
            threads: std::num::NonZeroUsize::MIN,
        };
        for (thorough, gops, checked) in [(vec![], 1e-12, 0), (vec![], 1.0, 1), (vec![tier], 1e-12, 1)] {
            let mut runner = Runner::new(vec![tier], thorough, Duration::ZERO, mode);
            runner.best_rates.insert((tier.name(), "f32xf32"), gops);
            assert_eq!(runner.run_tier(&suite.entries[0], tier)?.matrices_checked, checked);
        }
        Ok(())
    }
}
