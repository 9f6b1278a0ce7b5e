//! Checks shapes as NumPy's `matmul` does, and reduces them to three matrices.

use super::Operands;
use crate::Format;
use crate::element::Kind;
use crate::error::{Cause, Error};
use crate::layout::{Axes, Layout};
use crate::operand::Stored;

/// More terms than this would take years. Only strides of 0 can describe such a product.
const MAX_TERMS: u64 = 1 << 60;

/// A matrix's strides in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Strides {
    /// From one row to the next.
    pub stride: isize,
    /// From one element of a row to the next.
    pub step: isize,
}

impl Strides {
    /// An axis of size 1 counts as contiguous, whatever stride the caller gave it.
    fn new(sizes: [usize; 2], strides: [isize; 2], kind: Kind) -> Self {
        let bytes = |axis: usize| kind.bytes() as isize * if sizes[axis] == 1 { 1 } else { strides[axis] };
        Self { stride: bytes(0), step: bytes(1) }
    }

    /// For blocks, a step is one block.
    fn input(sizes: [usize; 2], strides: [isize; 2], kind: Kind, blocks: Option<(Format, bool)>) -> Self {
        let Some((format, _)) = blocks else { return Self::new(sizes, strides, kind) };
        let step = format.block_bytes() as isize;
        Self { stride: strides[0] / format.block_len() as isize * step, step }
    }

    pub fn transposed(self) -> Self {
        Self { stride: self.step, step: self.stride }
    }
}

/// `output[rows, columns] = left[rows, depth] · right[columns, depth]ᵀ`.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub left: Strides,
    pub right: Strides,
    pub output: Strides,
}

impl Geometry {
    /// The same product, transposed.
    pub fn swapped(self) -> Self {
        let Self { rows, columns, depth, left, right, output } = self;
        Self { rows: columns, columns: rows, depth, left: right, right: left, output: output.transposed() }
    }
}

pub fn geometry(&Operands { family, ref a, ref b, ref c, .. }: &Operands) -> Result<Geometry, Error> {
    for (of, &Stored { layout: Layout { shape, .. }, blocks }, needs_transposed) in
        [("a", a, false), ("b", b, true)]
    {
        if let Some((format, _)) =
            blocks.filter(|&(_, transposed)| shape.rank() > 1 && transposed != needs_transposed)
        {
            return Err(Cause::BlockAxis { of, format, shape }.into());
        }
        if !(1..=2).contains(&shape.rank()) {
            return Err(Cause::OperandRank { of, rank: shape.rank(), allowed: "rank 1 or 2" }.into());
        }
    }
    let (a_blocks, b_blocks, a, b) = (a.blocks, b.blocks, &a.layout, &b.layout);
    // A vector's padding makes it one row, which is what both operands need.
    let right = b.transposed();
    let ([rows, depth], [columns, b_depth]) = (a.shape.matrix(), right.shape.matrix());
    if depth != b_depth {
        return Err(Cause::Depth { a: a.shape.into(), b: b.shape.into() }.into());
    }
    let (has_rows, has_columns) = (a.shape.rank() > 1, b.shape.rank() > 1);
    let expected = Axes::new(&[rows, columns][usize::from(!has_rows)..1 + usize::from(has_columns)], 1);
    if c.shape != expected {
        return Err(Cause::OutputShape { expected: expected.into(), found: c.shape.into() }.into());
    }
    if ((rows * columns) as u64).saturating_mul(depth as u64) > MAX_TERMS {
        return Err(Cause::TooLarge { output: expected, depth }.into());
    }
    let [first, last] = c.strides.matrix();
    Ok(Geometry {
        rows,
        columns,
        depth,
        left: Strides::input([rows, depth], a.strides.matrix(), family.a, a_blocks),
        right: Strides::input([columns, depth], right.strides.matrix(), family.b, b_blocks),
        output: Strides::new([rows, columns], [if has_columns { first } else { last }, last], family.output),
    })
}
