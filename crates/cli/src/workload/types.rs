//! The registry of operand types. A line here enrols a pairing in `check` and in `bench --type`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

use super::{Case, Workload, dense};

/// The types of X and W.
#[derive(Clone, Copy)]
pub struct Types {
    /// X's type, `x`, then W's.
    pub name: &'static str,
    /// Whether the product sums in floats, and so takes any alpha and beta.
    pub float_sums: bool,
    prepare: for<'a> fn(&Case<'a>) -> Result<Box<dyn Workload + 'a>>,
}

macro_rules! dense {
    ($x:ty, $w:ty => $y:ty, float_sums: $float_sums:literal) => {
        Types {
            name: concat!(stringify!($x), "x", stringify!($w)),
            float_sums: $float_sums,
            prepare: dense::prepare::<$x, $w, $y>,
        }
    };
}

impl Types {
    pub const ALL: &[Self] = &[
        dense!(f32, f32 => f32, float_sums: true),
        dense!(u8, u8 => i32, float_sums: false),
        dense!(u8, i8 => i32, float_sums: false),
        dense!(i8, u8 => i32, float_sums: false),
        dense!(i8, i8 => i32, float_sums: false),
        dense!(f32, u8 => f32, float_sums: true),
        dense!(f32, i8 => f32, float_sums: true),
        dense!(u8, f32 => f32, float_sums: true),
        dense!(i8, f32 => f32, float_sums: true),
    ];

    /// Allocates and fills the case's operands.
    pub fn prepare<'a>(&self, case: &Case<'a>) -> Result<Box<dyn Workload + 'a>> {
        (self.prepare)(case).with_context(|| format!("{self} at {}", case.shape))
    }

    /// The product that a model's weights of this type take part in: they meet f32 activations.
    pub fn for_weights(weight_type: &str) -> Option<Self> {
        format!("f32x{weight_type}").parse().ok()
    }
}

impl PartialEq for Types {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl FromStr for Types {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|types| types.name.eq_ignore_ascii_case(name)).with_context(|| {
            let names: Vec<_> = Self::ALL.iter().map(|types| types.name).collect();
            format!("expected one of {}", names.join(", "))
        })
    }
}
