//! Reduces batch axes to as few loops as possible, folding them into the matrices where an operand is shared.

use super::operands::Operands;
use crate::operand::Geometry;
use crate::support::MAX_RANK;

/// Grouped heads split each of the six batch axes in two.
const MAX_AXES: usize = 2 * (MAX_RANK - 2);

/// Distances in bytes within `a`, `b` and `c`.
pub type Offsets = [isize; 3];

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub size: usize,
    pub strides: Offsets,
    /// The same in entries of `a` and `b`, where the product has values for each.
    entries: [isize; 2],
}

impl Axis {
    pub const SINGLE: Self = Self { size: 1, strides: [0; 3], entries: [0; 2] };

    /// One axis that visits what the two do, if `outer` carries on where `self` ends.
    fn joined(self, outer: Self) -> Option<Self> {
        let follows = |(inner, &outer): (&isize, &isize)| inner.checked_mul(self.size as isize) == Some(outer);
        let carries_on =
            self.strides.iter().zip(&outer.strides).chain(self.entries.iter().zip(&outer.entries)).all(follows);
        if self.size == 1 { Some(outer) } else { carries_on.then_some(Self { size: self.size * outer.size, ..self }) }
    }
}

/// The loops around one product, innermost first.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    axes: [Axis; MAX_AXES],
    rank: usize,
}

impl Batch {
    pub const NONE: Self = Self { axes: [Axis::SINGLE; MAX_AXES], rank: 0 };

    /// For checked operands whose output is not empty.
    pub fn new(operands: &Operands, counts_entries: bool) -> Self {
        let Operands { family, a, b, c, .. } = operands;
        let (mut batch, mut entries) = (Self::NONE, [isize::from(counts_entries); 2]);
        for axis in (MAX_RANK - c.shape.rank().min(MAX_RANK)..operands.output_batch_end()).rev() {
            let (size, own) = (c.shape.padded[axis], axis + MAX_RANK - 2 - operands.output_batch_end());
            let sizes = [a.layout.shape.padded[own], b.layout.shape.padded[own], size];
            let strides = [
                a.bytes(a.layout.strides.padded[own], family.kinds.a),
                b.bytes(b.layout.strides.padded[own], family.kinds.b),
                c.strides.padded[axis] * family.kinds.output.bytes() as isize,
            ];
            // An operand with fewer entries stays put within a group. Broadcasting is one group.
            let groups = sizes[0].min(sizes[1]);
            let within = size / groups;
            let (mut inner, mut outer) =
                (Axis { size: within, strides, entries }, Axis { size: groups, strides, entries });
            for (x, own) in sizes.into_iter().enumerate() {
                let [along, apart] = if own == size { [1, within as isize] } else { [0, isize::from(own > 1)] };
                (inner.strides[x], outer.strides[x]) = (strides[x] * along, strides[x].wrapping_mul(apart));
                if x < 2 {
                    (inner.entries[x], outer.entries[x]) = (entries[x] * along, entries[x].wrapping_mul(apart));
                    entries[x] = entries[x].wrapping_mul(own as isize);
                }
            }
            batch.push(inner);
            batch.push(outer);
        }
        batch
    }

    fn push(&mut self, axis: Axis) {
        let last = self.rank.checked_sub(1).map(|last| &mut self.axes[last]);
        match last.and_then(|last| Some((last.joined(axis)?, last))) {
            _ if axis.size == 1 => {}
            Some((joined, last)) => *last = joined,
            None => (self.axes[self.rank], self.rank) = (axis, self.rank + 1),
        }
    }

    /// Makes more rows of the axes along which `b` is shared, and more columns of those along which `a` is, so
    /// that the shared operand is read once. Axes that can't be folded but share one go innermost.
    ///
    /// `fixed` says whether the rows, and the columns, must stay as they are.
    pub fn fold(&mut self, geometry: &mut Geometry, fixed: [bool; 2]) {
        let Geometry { rows, columns, left, right, output, .. } = geometry;
        let mut matrix = [
            Axis { size: *rows, strides: [left.stride, 0, output.stride], entries: [0; 2] },
            Axis { size: *columns, strides: [0, right.stride, output.step], entries: [0; 2] },
        ];
        let mut index = 0;
        while index < self.rank {
            let axis = self.axes[index];
            let shares = |&side: &usize| !fixed[side] && axis.strides[1 - side] == 0;
            let join = |side: usize| Some((side, matrix[side].joined(axis).or_else(|| axis.joined(matrix[side]))?));
            if let Some((side, joined)) = (0..2).filter(shares).find_map(join) {
                matrix[side] = joined;
                self.axes.copy_within(index + 1..self.rank, index);
                (self.rank, index) = (self.rank - 1, 0);
            } else {
                index += 1;
            }
        }
        (*rows, [left.stride, _, output.stride]) = (matrix[0].size, matrix[0].strides);
        (*columns, [_, right.stride, output.step]) = (matrix[1].size, matrix[1].strides);
        let shares_neither = |axis: &Axis| axis.strides[0] != 0 && axis.strides[1] != 0;
        self.axes[..self.rank].sort_unstable_by_key(|axis| (shares_neither(axis), axis.strides[2].unsigned_abs()));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.axes[..self.rank].iter().map(|axis| axis.size).product()
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        self.rank == 0
    }

    /// For a batch that is not [none](Self::is_none).
    #[inline]
    pub fn innermost(&self) -> Axis {
        self.axes[0]
    }

    /// Where an entry lies, and which entries of `a` and `b` it multiplies if those are counted.
    #[inline]
    pub fn place(&self, mut entry: usize) -> (Offsets, [usize; 2]) {
        let (mut offsets, mut entries) = ([0; 3], [0; 2]);
        for axis in &self.axes[..self.rank] {
            let index = (entry % axis.size) as isize;
            offsets = [0, 1, 2].map(|operand| offsets[operand] + index * axis.strides[operand]);
            entries = [0, 1].map(|operand| entries[operand] + (index * axis.entries[operand]) as usize);
            entry /= axis.size;
        }
        (offsets, entries)
    }
}
