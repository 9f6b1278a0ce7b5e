//! What a case must reach, what it aims for, and whether it did.

use std::fmt;

use crate::measure::Times;
use crate::peer::Camp;

/// A case that misses its ratio still passes at this share of the limit.
const PASSING_SHARE: f64 = 0.9;
/// Against ik_llama.cpp, every case has the same ratio to reach and the same goal.
const IK_MUST_REACH: f64 = 1.1;
const IK_GOAL: f64 = 1.5;

#[derive(Clone, Copy)]
pub struct Target {
    /// A ratio against the peers but ik_llama.cpp.
    pub must_reach: Option<f64>,
    /// For a case of the ratio table, the name of its row there, and its goal.
    pub goal: Option<(&'static str, Goal)>,
}

#[derive(Clone, Copy)]
pub enum Goal {
    Ratio(f64),
    /// Of the limit that binds.
    Share(f64),
    /// Over tiermul on one thread.
    SpeedUp(f64),
}

impl Target {
    pub const NONE: Self = Self { must_reach: None, goal: None };

    pub fn ratio(must_reach: f64) -> Self {
        Self { must_reach: Some(must_reach), goal: None }
    }

    /// `None` when the run has too little to judge by.
    pub fn verdict(self, times: &Times) -> Option<&'static str> {
        let at_limit = times.share().map(|share| share >= PASSING_SHARE);
        let passes = match (times.ratio_against(Camp::Main), self.must_reach) {
            _ if at_limit == Some(true) => true,
            (Some(ratio), Some(must_reach)) => ratio >= must_reach,
            (None, None) => at_limit?,
            _ => return None,
        };
        Some(match passes {
            true if self.goal.is_some_and(|(_, goal)| goal.is_met(times)) => "goal",
            true => "pass",
            false => "short",
        })
    }
}

/// `None` if ik_llama.cpp has no right output in the case.
pub fn ik_verdict(times: &Times) -> Option<&'static str> {
    Some(match times.ratio_against(Camp::IkLlama)? {
        IK_GOAL.. => "goal",
        IK_MUST_REACH.. => "pass",
        _ if times.share().is_some_and(|share| share >= PASSING_SHARE) => "pass",
        _ => "short",
    })
}

impl Goal {
    fn is_met(self, times: &Times) -> bool {
        let (found, goal) = match self {
            Self::Ratio(goal) => (times.ratio_against(Camp::Main), goal),
            Self::Share(goal) => (times.share(), goal),
            Self::SpeedUp(goal) => (times.speed_up(), goal),
        };
        found.is_some_and(|found| found >= goal)
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ratio(ratio) => write!(f, "{ratio:.2}"),
            Self::Share(share) => write!(f, "{:.0}%", share * 100.0),
            Self::SpeedUp(speed_up) => write!(f, "{speed_up:.2}×"),
        }
    }
}
