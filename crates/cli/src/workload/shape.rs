//! A product's three sizes.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl Shape {
    pub const fn new(m: usize, n: usize, k: usize) -> Self {
        Self { m, n, k }
    }

    /// Multiplications plus additions.
    pub fn operations(self) -> f64 {
        2.0 * self.m as f64 * self.n as f64 * self.k as f64
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}x{}", self.m, self.n, self.k)
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sizes: Result<Vec<usize>, _> = text.split(['x', 'X', '×']).map(str::parse).collect();
        match sizes.as_deref() {
            Ok(&[m @ (1..), n @ (1..), k @ (1..)]) => Ok(Self { m, n, k }),
            _ => bail!("expected three positive sizes, MxNxK, such as 7x6912x1152"),
        }
    }
}
