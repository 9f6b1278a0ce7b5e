//! Timing a call.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Quick calls are timed in batches of about this length, so that reading the clock costs nothing.
const BATCH: Duration = Duration::from_micros(200);

/// The median seconds per call, over about `budget`. A `first_call` that alone took longer is the answer.
pub fn median_seconds(
    first_call: Duration,
    budget: Duration,
    mut call: impl FnMut() -> Result<()>,
) -> Result<f64> {
    let mut samples = vec![first_call.as_secs_f64()];
    let mut calls = 1_u32;
    let start = Instant::now();
    while first_call + start.elapsed() < budget {
        let batch_start = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        let elapsed = batch_start.elapsed();
        samples.push(elapsed.as_secs_f64() / f64::from(calls));
        if elapsed < BATCH {
            calls = calls.saturating_mul(2);
        }
    }
    samples.sort_by(f64::total_cmp);
    Ok(samples[(samples.len() - 1) / 2])
}
