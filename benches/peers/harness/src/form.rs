//! How a product is called, and how many matrices it takes.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    OneShot,
    /// One product, through a plan made beforehand.
    Planned,
    /// One product, on weights packed beforehand.
    Packed,
    /// One product, then a bias for each column and ReLU.
    BiasRelu,
    /// One product, with a column-major X.
    TransposedX,
    /// The lower triangle of X · Xᵀ.
    Syrk,
    /// One product, with the rows of X, W and Y a multiple of this many bytes apart. Blocks stay dense.
    Pitch(usize),
    /// This many products, each with its own X and W.
    Batch(usize),
    /// Two batch axes, outer first. Those of X are multiples of W's, and neighbours share weights.
    Heads {
        x: [usize; 2],
        w: [usize; 2],
    },
    /// Grouped heads, with W stored as [capacity, heads, columns] and only its first rows in use.
    Cache {
        x: usize,
        w: usize,
        capacity: usize,
    },
    /// Each row of X meets `used` of `count` weight matrices, and Y is [m, used, n].
    Experts {
        used: usize,
        count: usize,
    },
}

impl Form {
    pub(crate) fn is_single(self) -> bool {
        matches!(
            self,
            Self::OneShot
                | Self::Planned
                | Self::Packed
                | Self::BiasRelu
                | Self::TransposedX
                | Self::Syrk
                | Self::Pitch(_)
        )
    }

    /// Whether a loop over a library's plain product does it.
    pub(crate) fn is_pairwise(self) -> bool {
        self.is_single() || matches!(self, Self::Batch(_))
    }

    /// The batch axes of X and of W.
    pub fn axes(self) -> [[usize; 2]; 2] {
        match self {
            Self::OneShot
            | Self::Planned
            | Self::Packed
            | Self::BiasRelu
            | Self::TransposedX
            | Self::Syrk
            | Self::Pitch(_) => [[1; 2]; 2],
            Self::Batch(count) => [[1, count]; 2],
            Self::Heads { x, w } => [x, w],
            Self::Cache { x, w, .. } => [[1, x], [1, w]],
            Self::Experts { count, .. } => [[1, 1], [1, count]],
        }
    }

    /// How many matrices X, W and Y hold.
    pub(crate) fn matrices(self) -> [usize; 3] {
        let [x, w] = self.axes().map(|[outer, inner]| outer.saturating_mul(inner));
        [x, w, if let Self::Experts { used, .. } = self { used } else { x }]
    }

    /// Which matrix of W the given one of X meets, experts aside.
    pub(crate) fn weights_for(self, matrix: usize) -> usize {
        let [x, w] = self.axes();
        matrix / x[1] / (x[0] / w[0]) * w[1] + matrix % x[1] / (x[1] / w[1])
    }

    /// For each of `rows`, its distinct experts, drawn evenly. Empty for the other forms.
    pub(crate) fn indices(self, rows: usize) -> Vec<i32> {
        let Self::Experts { used, count } = self else { return Vec::new() };
        let mut rng = fastrand::Rng::with_seed(5);
        (0..rows).flat_map(|_| rng.choose_multiple(0..count as i32, used)).collect()
    }

    pub(crate) fn validate(self) -> Result<()> {
        ensure!(!self.matrices().contains(&0), "a count is 0");
        if let Self::Pitch(bytes) = self {
            ensure!(bytes.is_multiple_of(8) && (8..1 << 31).contains(&bytes), "a pitch is a multiple of 8, under 2^31");
        }
        let [x, w] = self.axes();
        if let Self::Experts { used, count } = self {
            ensure!(used <= count, "a row can't use {used} of {count} experts");
        } else {
            ensure!(x[0] % w[0] == 0 && x[1] % w[1] == 0, "X's heads are not a multiple of W's");
        }
        Ok(())
    }
}

/// The end of a case's name, with its slash.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::OneShot => Ok(()),
            Self::Planned => write!(f, "/planned"),
            Self::Packed => write!(f, "/packed"),
            Self::BiasRelu => write!(f, "/bias-relu"),
            Self::TransposedX => write!(f, "/xt"),
            Self::Syrk => write!(f, "/syrk"),
            Self::Pitch(bytes) => write!(f, "/pitch:{bytes}"),
            Self::Batch(count) => write!(f, "/batch:{count}"),
            Self::Heads { x: [1, x], w: [1, w] } => write!(f, "/heads:{x}:{w}"),
            Self::Heads { x, w } => write!(f, "/heads:{}:{}:{}:{}", x[1], w[1], x[0], w[0]),
            Self::Cache { x, w, capacity } => write!(f, "/cache:{x}:{w}:{capacity}"),
            Self::Experts { used, count } => write!(f, "/experts:{used}:{count}"),
        }
    }
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut words = text.split(':');
        let name = words.next();
        let numbers: Result<Vec<usize>, _> = words.map(str::parse).collect();
        Ok(match (name, numbers.as_deref()) {
            (Some("planned"), Ok([])) => Self::Planned,
            (Some("packed"), Ok([])) => Self::Packed,
            (Some("bias-relu"), Ok([])) => Self::BiasRelu,
            (Some("xt"), Ok([])) => Self::TransposedX,
            (Some("syrk"), Ok([])) => Self::Syrk,
            (Some("pitch"), Ok(&[bytes])) => Self::Pitch(bytes),
            (Some("batch"), Ok(&[count])) => Self::Batch(count),
            (Some("heads"), Ok(&[x, w])) => Self::Heads { x: [1, x], w: [1, w] },
            (Some("heads"), Ok(&[x, w, outer_x, outer_w])) => Self::Heads { x: [outer_x, x], w: [outer_w, w] },
            (Some("cache"), Ok(&[x, w, capacity])) => Self::Cache { x, w, capacity },
            (Some("experts"), Ok(&[used, count])) => Self::Experts { used, count },
            _ => {
                bail!(
                    "`{text}` is not planned, packed, bias-relu, xt, syrk, pitch:BYTES, batch:COUNT, \
                     heads:X:W, cache:X:W:ROWS or experts:USED:COUNT"
                )
            }
        })
    }
}
