//! What one product is, and its name.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

use crate::Element::{self, F32, F64, I32};
use crate::Form;
use crate::element::{Types, products};

/// The largest m, n or k of a product whose call may cost as much as its arithmetic.
const TINY: usize = 48;

/// The order of the axes in memory. X and Y are row-major, but for `Columns`.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// W has a row for each output, as in a linear layer: X · Wᵀ.
    Nk,
    /// W has a row for each input: a plain row-major A · B.
    Kn,
    /// A plain column-major A · B.
    Columns,
}

const LAYOUTS: [(&str, Layout); 3] = [("nk", Layout::Nk), ("kn", Layout::Kn), ("col", Layout::Columns)];

/// Y[m, n] = X[m, k] · W[n, k]ᵀ.
#[derive(Clone, Copy)]
pub struct Case {
    pub types: Types,
    /// m, n and k.
    pub shape: [usize; 3],
    pub layout: Layout,
    pub form: Form,
}

impl Case {
    pub(crate) fn output(self) -> Element {
        if matches!(self.types.0, F32 | F64) { self.types.0 } else { I32 }
    }

    pub(crate) fn is_tiny(self) -> bool {
        self.shape.iter().all(|&size| size <= TINY)
    }

    /// Two for each multiply-add.
    pub(crate) fn operations(self) -> f64 {
        let [_, _, outputs] = self.lengths();
        2.0 * outputs as f64 * self.shape[2] as f64
    }

    /// How many elements X, W and Y hold.
    pub(crate) fn lengths(self) -> [usize; 3] {
        let [m, n, k] = self.shape;
        let [x, w, y] = self.form.matrices();
        let [rows, columns] = self.weight_shape();
        let rows = if let Form::Cache { capacity, .. } = self.form { capacity } else { rows };
        [[x, m, k], [w, rows, columns], [y, m, n]].map(|sizes| sizes.into_iter().fold(1, usize::saturating_mul))
    }

    /// The size of the part of W that the product reads.
    pub(crate) fn weight_bytes(self) -> usize {
        let [m, n, k] = self.shape;
        let matrices = match self.form {
            Form::Experts { .. } => HashSet::<i32>::from_iter(self.form.indices(m)).len(),
            form => form.matrices()[1],
        };
        self.types.1.bytes(matrices * n * k)
    }

    /// The row and column strides of X[m, k], Wᵀ[k, n] and Y[m, n], in elements.
    pub(crate) fn strides(self) -> [[usize; 2]; 3] {
        let [m, n, k] = self.shape;
        let heads = if let Form::Cache { w, .. } = self.form { w } else { 1 };
        match self.layout {
            Layout::Nk => [[k, 1], [1, heads * k], [n, 1]],
            Layout::Kn => [[k, 1], [heads * n, 1], [n, 1]],
            Layout::Columns => [[1, m], [1, k], [1, m]],
        }
    }

    /// The rows and columns of one matrix of W, as it is stored.
    pub fn weight_shape(self) -> [usize; 2] {
        let [_, n, k] = self.shape;
        if self.layout == Layout::Kn { [k, n] } else { [n, k] }
    }

    pub(crate) fn validated(self) -> Result<Self> {
        let Self { types, shape: [_, _, k], layout, form } = self;
        form.validate()?;
        // The C peers index with 32-bit integers.
        let fits = self.lengths().iter().all(|length| (1..1 << 31).contains(length));
        ensure!(fits, "each operand needs 1 to 2^31 - 1 elements");
        let block_len = types.1.block_len();
        ensure!(k.is_multiple_of(block_len), "k is {k}, but the format needs a multiple of {block_len}");
        ensure!(layout == Layout::Nk || !types.1.is_block(), "blocks lie along k, so the layout is nk");
        let plain_floats = matches!(types, (F32, F32) | (F64, F64));
        ensure!(
            layout != Layout::Columns || plain_floats && matches!(form, Form::OneShot | Form::Planned | Form::Batch(_)),
            "col needs f32 or f64, one-shot, planned or in a batch"
        );
        ensure!(
            matches!(form, Form::OneShot | Form::Packed | Form::Threads(_)) || self.output() != I32,
            "integer cases are one-shot, packed or on threads"
        );
        ensure!(form != Form::BiasRelu || self.output() == F32, "bias-relu needs an f32 output");
        if let Form::Cache { capacity, .. } = form {
            ensure!(!types.1.is_block(), "a cache holds no block format");
            let [rows, _] = self.weight_shape();
            ensure!(rows <= capacity, "a cache of {capacity} rows can't hold {rows}");
        }
        Ok(self)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (types, _) = products().find(|(_, types)| *types == self.types).ok_or(fmt::Error)?;
        let (layout, _) = LAYOUTS.iter().find(|(_, layout)| *layout == self.layout).ok_or(fmt::Error)?;
        let [m, n, k] = self.shape;
        write!(f, "{types}/{m}x{n}x{k}/{layout}{}", self.form)
    }
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, shape, layout, form) = match text.split('/').collect::<Vec<_>>()[..] {
            [name, shape] => (name, shape, "nk", Form::OneShot),
            [name, shape, layout] => (name, shape, layout, Form::OneShot),
            [name, shape, layout, form] => (name, shape, layout, form.parse()?),
            _ => bail!("expected TYPE/MxNxK[/LAYOUT[/FORM]]"),
        };
        let known = LAYOUTS.into_iter().find(|(known, _)| *known == layout);
        let (_, layout) = known.with_context(|| format!("the layout `{layout}` is not nk, kn or col"))?;
        Self { types: types_named(name)?, shape: parse_shape(shape)?, layout, form }.validated()
    }
}

pub fn types_named(name: &str) -> Result<Types> {
    let (_, types) = products().find(|(known, _)| known.eq_ignore_ascii_case(name)).with_context(|| {
        let known: Vec<_> = products().map(|(known, _)| known).collect();
        format!("the type `{name}` is not one of {}", known.join(", "))
    })?;
    Ok(types)
}

fn parse_shape(text: &str) -> Result<[usize; 3]> {
    let sizes: Result<Vec<usize>, _> = text.split('x').map(str::parse).collect();
    let Ok(&[m, n, k]) = sizes.as_deref() else { bail!("the shape `{text}` is not MxNxK") };
    Ok([m, n, k])
}
