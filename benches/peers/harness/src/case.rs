//! What one product is, and its name.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

use crate::element::{Element, Types, products};

/// The order of W's axes in memory. X and Y are always row-major.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A row for each output, as in a linear layer: X · Wᵀ.
    Nk,
    /// A row for each input: a plain row-major A · B.
    Kn,
}

/// Y[m, n] = X[m, k] · W[n, k]ᵀ.
#[derive(Clone, Copy)]
pub struct Case {
    pub types: Types,
    /// m, n and k.
    pub shape: [usize; 3],
    pub layout: Layout,
}

impl Case {
    pub(crate) fn output(self) -> Element {
        if self.types.0 == Element::F32 { Element::F32 } else { Element::I32 }
    }

    /// Two for each multiply-add.
    pub(crate) fn operations(self) -> f64 {
        2.0 * self.shape.iter().map(|&size| size as f64).product::<f64>()
    }

    pub(crate) fn weight_bytes(self) -> f64 {
        let [_, n, k] = self.shape;
        self.types.1.bytes(n * k) as f64
    }

    /// W's strides along k and along n, in elements.
    pub(crate) fn weight_strides(self) -> [usize; 2] {
        let [_, n, k] = self.shape;
        match self.layout {
            Layout::Nk => [1, k],
            Layout::Kn => [n, 1],
        }
    }

    /// W's rows and columns as it is stored.
    pub(crate) fn weight_shape(self) -> [usize; 2] {
        let [_, n, k] = self.shape;
        match self.layout {
            Layout::Nk => [n, k],
            Layout::Kn => [k, n],
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (types, _) = products().find(|(_, types)| *types == self.types).ok_or(fmt::Error)?;
        let [m, n, k] = self.shape;
        let layout = if self.layout == Layout::Nk { "nk" } else { "kn" };
        write!(f, "{types}/{m}x{n}x{k}/{layout}")
    }
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, shape, layout) = match text.split('/').collect::<Vec<_>>()[..] {
            [name, shape] | [name, shape, "nk"] => (name, shape, Layout::Nk),
            [name, shape, "kn"] => (name, shape, Layout::Kn),
            _ => bail!("expected TYPE/MxNxK, then /nk, /kn or nothing"),
        };
        let (_, types) = products().find(|(known, _)| *known == name).with_context(|| {
            let known: Vec<_> = products().map(|(known, _)| known).collect();
            format!("the type `{name}` is not one of {}", known.join(", "))
        })?;
        let shape = parse_shape(shape)?;
        let (k, block_len) = (shape[2], types.1.block_len());
        ensure!(k.is_multiple_of(block_len), "k is {k}, but {name} needs a multiple of {block_len}");
        ensure!(
            layout == Layout::Nk || !types.1.is_block(),
            "{name} is blocked along k, so its layout is nk"
        );
        Ok(Self { types, shape, layout })
    }
}

fn parse_shape(text: &str) -> Result<[usize; 3]> {
    let sizes: Result<Vec<usize>, _> = text.split('x').map(str::parse).collect();
    let Ok(&[m, n, k]) = sizes.as_deref() else { bail!("the shape `{text}` is not MxNxK") };
    // The C peers index with 32-bit integers.
    let fits = |(rows, columns): (usize, usize)| (1..1 << 31).contains(&rows.saturating_mul(columns));
    ensure!([(m, k), (n, k), (m, n)].into_iter().all(fits), "each matrix needs 1 to 2^31 - 1 elements");
    Ok([m, n, k])
}
