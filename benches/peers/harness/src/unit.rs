//! How a row shows its times.

use crate::{Case, Element};

#[derive(Clone, Copy)]
pub enum Unit {
    /// Billions of `work` a second.
    Rate { name: &'static str, work: f64 },
    /// Seconds times `scale`.
    Time { name: &'static str, scale: f64 },
}

impl Unit {
    pub fn of(case: Case) -> Self {
        if case.is_tiny() && case.form.is_pairwise() {
            return Self::Time { name: "ns", scale: 1e9 / case.form.matrices()[2] as f64 };
        }
        let (name, work) = match (case.output(), case.shape) {
            (Element::I32, _) => ("GOP/s", case.operations()),
            (_, [1, _, _]) => return Self::of_weights(case),
            _ if case.types.1.is_block() => ("GOP/s", case.operations()),
            _ => ("GFLOP/s", case.operations()),
        };
        Self::Rate { name, work }
    }

    pub fn of_weights(case: Case) -> Self {
        Self::Rate { name: "GB/s", work: case.weight_bytes() as f64 }
    }

    /// The unit of time that shows `seconds` with two to four whole digits.
    pub fn fitting(seconds: f64) -> Self {
        let (name, scale) = match seconds {
            ..1e-5 => ("ns", 1e9),
            ..1e-2 => ("µs", 1e6),
            _ => ("ms", 1e3),
        };
        Self::Time { name, scale }
    }

    pub fn name(self) -> &'static str {
        let (Self::Rate { name, .. } | Self::Time { name, .. }) = self;
        name
    }

    pub fn figure(self, seconds: f64) -> String {
        let value = match self {
            Self::Rate { work, .. } => work / seconds / 1e9,
            Self::Time { scale, .. } => seconds * scale,
        };
        format!("{value:.1}")
    }
}
