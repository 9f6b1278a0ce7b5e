//! Timing a call.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Quick calls are timed in batches of about this length, so that reading the clock costs nothing.
const BATCH: Duration = Duration::from_micros(200);

pub struct Timing {
    /// Of the median call.
    pub seconds: f64,
    pub runs: u64,
}

/// Times batches of calls for about `budget`. A `first_call` that alone took longer is the answer.
pub fn measure(
    first_call: Duration,
    budget: Duration,
    mut time_calls: impl FnMut(u32) -> Result<Duration>,
) -> Result<Timing> {
    let mut samples = vec![first_call.as_secs_f64()];
    let (mut calls, mut runs) = (1_u32, 1);
    let start = Instant::now();
    while first_call + start.elapsed() < budget {
        let elapsed = time_calls(calls)?;
        samples.push(elapsed.as_secs_f64() / f64::from(calls));
        runs += u64::from(calls);
        if elapsed < BATCH {
            calls = calls.saturating_mul(2);
        }
    }
    samples.sort_by(f64::total_cmp);
    Ok(Timing { seconds: samples[(samples.len() - 1) / 2], runs })
}
