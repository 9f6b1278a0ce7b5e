//! How far outputs are from the oracle's.

use std::fmt;

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Accuracy {
    /// How many outputs were compared.
    pub outputs: usize,
    pub mismatches: usize,
    /// The largest absolute error.
    pub max_error: f64,
    /// The largest error as a share of its output's bound.
    pub max_error_over_bound: f64,
    pub first_mismatch: Option<String>,
}

impl Accuracy {
    /// Of one output that the oracle admits.
    pub fn admitted(got: f64, expected: f64, bound: f64) -> Self {
        // Matching NaNs and infinities have no error, nor has an exact result under a bound of 0.
        let finite_or_zero = |value: f64| if value.is_finite() { value } else { 0.0 };
        let error = finite_or_zero((got - expected).abs());
        let max_error_over_bound = finite_or_zero(error / bound);
        Self { outputs: 1, max_error: error, max_error_over_bound, ..Self::default() }
    }

    /// Of one output that the oracle refuses.
    pub fn refused(index: &[usize], got: f64, expected: f64, bound: f64) -> Self {
        let mismatch = format!("Y{index:?} is {got:?}, not {expected:?} ± {bound:.1e}");
        Self { mismatches: 1, first_mismatch: Some(mismatch), ..Self::admitted(got, expected, bound) }
    }

    /// Says where the mismatch, if any, was found.
    pub fn found_in(mut self, place: impl FnOnce() -> String) -> Self {
        self.first_mismatch = self.first_mismatch.map(|mismatch| format!("{}: {mismatch}", place()));
        self
    }

    pub fn merge(&mut self, other: Self) {
        self.outputs += other.outputs;
        self.mismatches += other.mismatches;
        self.max_error = self.max_error.max(other.max_error);
        self.max_error_over_bound = self.max_error_over_bound.max(other.max_error_over_bound);
        self.first_mismatch = self.first_mismatch.take().or(other.first_mismatch);
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mismatches > 0 {
            write!(f, "{} WRONG", self.mismatches)
        } else if self.max_error == 0.0 {
            f.write_str("exact")
        } else {
            write!(f, "{:.1e} ({:.2}%)", self.max_error, 100.0 * self.max_error_over_bound)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_keeps_the_largest_error_and_the_first_mismatch() {
        let mut total = Accuracy::admitted(f64::NAN, f64::NAN, f64::NAN);
        total.merge(Accuracy::admitted(3.0, 3.0, 0.0));
        assert_eq!(total.to_string(), "exact");
        total.merge(Accuracy::admitted(1.5, 1.0, 2.0));
        total.merge(Accuracy::admitted(1.25, 1.0, 2.0));
        assert_eq!(total.to_string(), "5.0e-1 (25.00%)");
        total.merge(Accuracy::refused(&[1, 2], 4.0, 3.0, 0.0).found_in(|| "here".into()));
        total.merge(Accuracy::refused(&[5, 6], 4.0, 3.0, 0.0));
        assert_eq!((total.outputs, total.to_string().as_str()), (6, "2 WRONG"));
        assert_eq!(total.first_mismatch.unwrap(), "here: Y[1, 2] is 4.0, not 3.0 ± 0.0e0");
    }
}
