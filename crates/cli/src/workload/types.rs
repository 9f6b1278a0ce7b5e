//! The registry of operand types. A line here enrols a pairing in `check` and in `bench --type`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Error, Result};
use tiermul::{Format, bf16, f16};

use super::input::Dense;
use super::packing::{PackedW, PackedX};
use super::product::prepare;
use super::{Case, Shape, Workload};

/// The types of X, W and Y.
#[derive(Clone, Copy)]
pub struct Types {
    /// X's type, `x`, then W's. Another output than the usual follows a colon.
    pub name: &'static str,
    kind: Kind,
}

type Prepare = for<'a> fn(&Case<'a>) -> Result<Box<dyn Workload + 'a>>;

#[derive(Clone, Copy)]
enum Kind {
    Floats(Prepare),
    Integers(Prepare),
    BlocksRight(Format),
    BlocksLeft(Format),
}

macro_rules! dense {
    ($kind:ident => $y:ty, $suffix:literal: $(($x:ty, $w:ty))*) => {
        &[$(Types {
            name: concat!(stringify!($x), "x", stringify!($w), $suffix),
            kind: Kind::$kind(|case| prepare::<Dense<$x>, Dense<$w>, $y, PackedW<_>>(Dense::default(), Dense::default(), case)),
        }),*]
    };
}

const DENSE: &[&[Types]] = &[
    dense!(Floats => f32, "": (f32, f32) (f32, f16) (f32, bf16)),
    dense!(Floats => f32, "": (f16, f32) (f16, f16) (f16, bf16) (bf16, f32) (bf16, f16) (bf16, bf16)),
    dense!(Floats => f64, "": (f64, f64)),
    dense!(Floats => f16, ":f16": (f32, f32) (f16, f16)),
    dense!(Floats => bf16, ":bf16": (f32, f32) (bf16, bf16)),
    dense!(Integers => i32, "": (u8, u8) (u8, i8) (i8, u8) (i8, i8)),
    dense!(Integers => i64, ":i64": (u8, u8) (u8, i8) (i8, u8) (i8, i8)),
    dense!(Floats => f32, "": (f32, u8) (f32, i8) (u8, f32) (i8, f32)),
];

/// The library lists its formats at run time, so their names are made once and kept.
static ALL: LazyLock<Vec<Types>> = LazyLock::new(|| {
    let blocks = Format::all().flat_map(|format| {
        [
            Types { name: format!("f32x{format}").leak(), kind: Kind::BlocksRight(format) },
            Types { name: format!("{format}xf32").leak(), kind: Kind::BlocksLeft(format) },
        ]
    });
    DENSE.concat().into_iter().chain(blocks).collect()
});

impl Types {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// Whether the product sums in floats, and so takes any alpha and beta.
    pub fn float_sums(&self) -> bool {
        !matches!(self.kind, Kind::Integers(_))
    }

    /// The block format of either operand.
    pub fn format(&self) -> Option<Format> {
        match self.kind {
            Kind::BlocksRight(format) | Kind::BlocksLeft(format) => Some(format),
            Kind::Floats(_) | Kind::Integers(_) => None,
        }
    }

    /// Whether W is in bf16, and X in a type that may be rounded to that.
    pub fn suits_bf16_activations(&self) -> bool {
        matches!(self.name.split(':').next(), Some("f32xbf16" | "bf16xbf16"))
    }

    /// The shape with k rounded up to whole blocks.
    pub fn fit(&self, shape: Shape) -> Shape {
        Shape { k: shape.k.next_multiple_of(self.format().map_or(1, |format| format.block_len())), ..shape }
    }

    /// Allocates and fills the case's operands.
    pub fn prepare<'a>(&self, case: &Case<'a>) -> Result<Box<dyn Workload + 'a>> {
        let floats = Dense::<f32>::default();
        let workload = match self.kind {
            Kind::Floats(prepare) | Kind::Integers(prepare) => prepare(case),
            Kind::BlocksRight(format) => prepare::<Dense<f32>, Format, f32, PackedW<_>>(floats, format, case),
            Kind::BlocksLeft(format) => prepare::<Format, Dense<f32>, f32, PackedX<_>>(format, floats, case),
        };
        workload.with_context(|| format!("{self} at {}", case.shape))
    }

    /// The float product of an X and a W of these types into a Y of that one.
    pub fn find(x: &str, w: &str, y: &str) -> Option<Self> {
        let sum = if x == "f64" { x } else { "f32" };
        let name = if y == sum { format!("{x}x{w}") } else { format!("{x}x{w}:{y}") };
        name.parse().ok().filter(Self::float_sums)
    }

    /// The product that a model's weights of this type take part in: all but f64 meet f32 activations.
    pub fn for_weights(weight_type: &str) -> Option<Self> {
        ["f32", "f64"].into_iter().find_map(|float| Self::find(float, weight_type, float))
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
        ALL.iter().copied().find(|types| types.name.eq_ignore_ascii_case(name)).with_context(|| {
            let names: Vec<_> = ALL.iter().map(|types| types.name).collect();
            format!("expected one of {}", names.join(", "))
        })
    }
}
