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
/// ggml takes no more.
const MAX_THREADS: usize = 512;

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
    /// The most that any library may use.
    pub threads: usize,
}

impl Case {
    /// One call on one thread, with W as in a linear layer.
    pub(crate) fn new(types: Types, shape: [usize; 3]) -> Self {
        Self { types, shape, layout: Layout::Nk, form: Form::OneShot, threads: 1 }
    }

    pub(crate) fn with_rows(self, m: usize) -> Self {
        let [_, n, k] = self.shape;
        Self { shape: [m, n, k], ..self }
    }

    pub(crate) fn output(self) -> Element {
        if matches!(self.types.0.real(), F32 | F64) { self.types.0 } else { I32 }
    }

    pub(crate) fn is_tiny(self) -> bool {
        self.shape.iter().all(|&size| size <= TINY)
    }

    /// Two for each real multiply-add.
    pub(crate) fn operations(self) -> f64 {
        let each = if self.types.0.is_complex() { 8.0 } else { 2.0 };
        let outputs = if self.form == Form::Syrk { (self.outputs() + self.shape[0]) / 2 } else { self.outputs() };
        each * outputs as f64 * self.shape[2] as f64
    }

    /// How many elements of Y are computed.
    pub(crate) fn outputs(self) -> usize {
        self.form.matrices()[2] * self.shape[0] * self.shape[1]
    }

    /// The length of a stored row of X, of W and of Y, with any padding.
    pub(crate) fn pitches(self) -> [usize; 3] {
        let [_, n, k] = self.shape;
        let rows = [(self.types.0, k), (self.types.1, self.weight_shape()[1]), (self.output(), n)];
        rows.map(|(element, len)| match self.form {
            Form::Pitch(bytes) if !element.is_block() => {
                len.checked_next_multiple_of(bytes / element.block_bytes()).unwrap_or(usize::MAX)
            }
            _ => len,
        })
    }

    /// How many elements X, W and Y hold.
    pub(crate) fn lengths(self) -> [usize; 3] {
        let ([m, _, _], [rows, _]) = (self.shape, self.weight_shape());
        let ([x, w, y], [k, columns, n]) = (self.form.matrices(), self.pitches());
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
        let ([m, _, k], [x, w, y]) = (self.shape, self.pitches());
        let x = if self.form == Form::TransposedX { [1, m] } else { [x, 1] };
        let heads = if let Form::Cache { w, .. } = self.form { w } else { 1 };
        match self.layout {
            Layout::Nk => [x, [1, heads * w], [y, 1]],
            Layout::Kn => [x, [heads * w, 1], [y, 1]],
            Layout::Columns => [[1, m], [1, k], [1, m]],
        }
    }

    pub fn signed_strides(self) -> [[isize; 2]; 3] {
        self.strides().map(|strides| strides.map(usize::cast_signed))
    }

    /// The rows and columns of one matrix of W, as it is stored.
    pub fn weight_shape(self) -> [usize; 2] {
        let [_, n, k] = self.shape;
        if self.layout == Layout::Kn { [k, n] } else { [n, k] }
    }

    pub(crate) fn validated(self) -> Result<Self> {
        let Self { types, shape: [m, n, k], layout, form, threads } = self;
        form.validate()?;
        // The C peers index with 32-bit integers.
        let fits = self.lengths().iter().all(|length| (1..1 << 31).contains(length));
        ensure!(fits, "each operand needs 1 to 2^31 - 1 elements");
        let block_len = types.1.block_len();
        ensure!(k.is_multiple_of(block_len), "k is {k}, but the format needs a multiple of {block_len}");
        ensure!(layout == Layout::Nk || !types.1.is_block(), "blocks lie along k, so the layout is nk");
        ensure!(
            !types.1.has_scales_apart() || layout == Layout::Nk && form == Form::Packed,
            "grouped and FP8 weights exist only packed, so their cases end in /nk/packed"
        );
        let plain_floats = matches!(types, (F32, F32) | (F64, F64));
        ensure!(
            layout != Layout::Columns || plain_floats && matches!(form, Form::OneShot | Form::Planned | Form::Batch(_)),
            "col needs f32 or f64, one-shot, planned or in a batch"
        );
        ensure!(
            matches!(form, Form::OneShot | Form::Packed | Form::TransposedX | Form::Pitch(_)) || self.output() != I32,
            "integer cases are one-shot, packed, xt or pitch"
        );
        ensure!(
            form != Form::Syrk || m == n && layout == Layout::Nk && types.1 == self.output(),
            "syrk needs f32, f64, c32 or c64, m = n, and the layout nk"
        );
        ensure!((1..=MAX_THREADS).contains(&threads), "a case takes 1 to {MAX_THREADS} threads");
        ensure!(
            threads == 1
                || matches!(form, Form::OneShot | Form::Packed | Form::TransposedX | Form::Syrk)
                    && layout != Layout::Columns,
            "cases on threads are one-shot, packed, xt or syrk, in nk or kn"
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
        write!(f, "{types}/{m}x{n}x{k}/{layout}{}", self.form)?;
        if self.threads > 1 { write!(f, "/threads:{}", self.threads) } else { Ok(()) }
    }
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (text, threads) = text.split_once("/threads:").unwrap_or((text, "1"));
        let threads = threads.parse().ok().with_context(|| format!("`{threads}` is not a number of threads"))?;
        let (name, shape, layout, form) = match text.split('/').collect::<Vec<_>>()[..] {
            [name, shape] => (name, shape, "nk", Form::OneShot),
            [name, shape, layout] => (name, shape, layout, Form::OneShot),
            [name, shape, layout, form] => (name, shape, layout, form.parse()?),
            _ => bail!("expected TYPE/MxNxK[/LAYOUT[/FORM]][/threads:COUNT]"),
        };
        let known = LAYOUTS.into_iter().find(|(known, _)| *known == layout);
        let (_, layout) = known.with_context(|| format!("the layout `{layout}` is not nk, kn or col"))?;
        Self { types: types_named(name)?, shape: parse_shape(shape)?, layout, form, threads }.validated()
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
