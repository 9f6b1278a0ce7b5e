//! Checks shapes as NumPy's `matmul` does, and finds the three matrices of one batch entry.

use crate::error::{Cause, Error};
use crate::operand::{Geometry, Kind, Layout, Operand, Steps, Stored, Strides, ViewMut};
use crate::path::{Chooser, chooser};
use crate::support::{Axes, MAX_RANK};
use crate::tables::{Encodings, Family};

/// More terms than this would take years. Only strides of 0 can describe such a product.
const MAX_TERMS: u64 = 1 << 60;

/// All that the gate knows of the operands.
#[derive(Clone, Copy)]
pub struct Operands {
    pub family: &'static Family,
    pub choose: Chooser,
    pub a: Stored,
    pub b: Stored,
    pub c: Layout,
    pub c_initialised: bool,
}

impl Operands {
    #[inline(always)]
    pub fn new<C>(family: &'static Family, a: &impl Operand, b: &impl Operand, c: &ViewMut<'_, C>) -> Self {
        Self {
            family,
            choose: chooser(family),
            a: a.stored(),
            b: b.stored(),
            c: c.layout,
            c_initialised: c.initialised,
        }
    }

    /// The types of `a`, `b` and `c`, for people to read.
    #[inline(never)]
    pub fn type_names(&self) -> [&'static str; 3] {
        let name = |stored: &Stored, plain: Kind| match (stored.blocks, stored.encoding(), self.family.encoded) {
            (Some((format, _)), ..) => format.name(),
            (_, Some(_), Some(Encodings::Fp8(_))) => "fp8",
            (_, Some(_), _) => "grouped",
            _ => plain.name(),
        };
        [name(&self.a, self.family.kinds.a), name(&self.b, self.family.kinds.b), self.family.kinds.output.name()]
    }

    /// Which of the output's matrix axes exist: a vector has none.
    #[inline(always)]
    fn has_rows_and_columns(&self) -> (bool, bool) {
        (self.a.layout.shape.rank() > 1, self.b.layout.shape.rank() > 1)
    }

    /// The output's padded axes before this one are its batch.
    #[inline(always)]
    pub fn output_batch_end(&self) -> usize {
        let (has_rows, has_columns) = self.has_rows_and_columns();
        MAX_RANK - usize::from(has_rows) - usize::from(has_columns)
    }

    /// The output's values for the rows and the columns, with `absent` for a vector's.
    #[inline(always)]
    fn output_matrix<T: Copy>(&self, [first, last]: [T; 2], absent: T) -> [T; 2] {
        match self.has_rows_and_columns() {
            (true, true) => [first, last],
            (true, false) => [last, absent],
            (false, true) => [absent, last],
            (false, false) => [absent, absent],
        }
    }

    /// The matrices, if their sizes agree. A vector's padding makes it one row, as both operands need.
    #[inline(always)]
    pub fn geometry(&self, [a, b, c]: [Steps; 3]) -> Option<Geometry> {
        let (left, right) = (&self.a.layout, &self.b.layout.transposed());
        let ([rows, depth], [columns, right_depth]) = (left.shape.matrix(), right.shape.matrix());
        let [output_rows, output_columns] = self.output_matrix(self.c.shape.matrix(), 1);
        if depth != right_depth || rows != output_rows || columns != output_columns {
            return None;
        }
        Some(Geometry {
            rows,
            columns,
            depth,
            left: Strides::input(&self.a, [rows, depth], a, self.family.kinds.a),
            right: Strides::input(&self.b, [columns, depth], self.b.layout.transposed_steps(b), self.family.kinds.b),
            output: Strides::new([rows, columns], self.output_matrix(c, 0), self.family.kinds.output),
        })
    }

    /// Whether the ranks are right for a product with no batch.
    #[inline(always)]
    pub fn is_single(&self) -> bool {
        let ranks = (self.a.layout.shape.rank(), self.b.layout.shape.rank());
        matches!(ranks, (1..=2, 1..=2)) && self.c.shape.rank() == MAX_RANK - self.output_batch_end()
    }

    /// Checks all three shapes.
    #[inline]
    pub fn checked_geometry(&self, grouped_heads: bool) -> Result<Geometry, Error> {
        self.a.check("a", false)?;
        self.b.check("b", true)?;
        let geometry =
            match self.geometry([&self.a.layout, &self.b.layout, &self.c].map(|layout| layout.strides.matrix())) {
                Some(geometry) if self.is_single() => geometry,
                geometry => self.check_batch(geometry, grouped_heads)?,
            };
        check_terms(self, geometry.depth).map(|()| geometry)
    }

    /// Passes on the matrices if the batch axes agree too, or else says what doesn't.
    fn check_batch(&self, geometry: Option<Geometry>, grouped_heads: bool) -> Result<Geometry, Error> {
        let expected = product_shape(&self.a.layout, &self.b.layout, grouped_heads)?;
        let geometry = geometry.filter(|_| self.c.shape == expected);
        geometry.ok_or_else(|| Cause::OutputShape { expected: expected.into(), found: self.c.shape.into() }.into())
    }
}

/// The shape of `a · b`.
pub fn product_shape(a: &Layout, b: &Layout, grouped_heads: bool) -> Result<Axes<usize>, Error> {
    let ([rows, depth], [columns, right_depth]) = (a.shape.matrix(), b.transposed().shape.matrix());
    let (a, b) = (a.shape, b.shape);
    if depth != right_depth {
        return Err(Cause::Depth { a: a.into(), b: b.into() }.into());
    }
    let mut sizes = [1; MAX_RANK];
    for (size, (&a_size, &b_size)) in sizes.iter_mut().zip(a.padded.iter().zip(&b.padded)).take(MAX_RANK - 2) {
        let (fewer, more) = (a_size.min(b_size), a_size.max(b_size));
        let groups = fewer > 1 && more.is_multiple_of(fewer);
        *size = match (a_size, b_size) {
            (1, size) | (size, 1) => size,
            _ if fewer == more || groups && grouped_heads => more,
            _ => return Err(Cause::Batch { a: a.into(), b: b.into(), sizes: [a_size, b_size] }.into()),
        };
    }
    let (has_rows, has_columns) = (a.rank() > 1, b.rank() > 1);
    sizes[MAX_RANK - 2..].copy_from_slice(&[if has_rows { rows } else { columns }, columns]);
    let end = MAX_RANK - 2 + usize::from(has_rows) + usize::from(has_columns);
    Ok(Axes::new(&sizes[MAX_RANK - a.rank().max(b.rank()).max(2)..end], 1))
}

#[inline]
pub fn check_terms(operands: &Operands, depth: usize) -> Result<(), Error> {
    let fits = (operands.c.len() as u64).saturating_mul(depth as u64) <= MAX_TERMS;
    if fits { Ok(()) } else { Err(Cause::TooLarge { output: operands.c.shape, depth }.into()) }
}
