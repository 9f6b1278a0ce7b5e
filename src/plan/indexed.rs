//! The gate for products whose rows each name their own weights.

use super::operands::{Operands, check_terms};
use super::options::Options;
use crate::error::{Cause, Error};
use crate::operand::{Geometry, IndexedRow, Kind, Layout, Strides, View};
use crate::path::Path;
use crate::path::request::Request;
use crate::path::schedule::Schedule;
use crate::support::{Axes, MAX_RANK};

/// A checked indexed product.
pub struct Indexed<'a> {
    /// For all the rows, as if they had one expert.
    pub request: Request<'a>,
    indices: View<'a, i32>,
    /// The indices of each token.
    choices: usize,
    /// In bytes: from token to token and from choice to choice, and from expert to expert.
    left: [isize; 2],
    output: [isize; 2],
    right: isize,
}

impl<'a> Indexed<'a> {
    pub fn new(options: &Options<'a>, operands: &Operands, indices: View<'a, i32>) -> Result<Self, Error> {
        let Operands { family, a: x, b: w, c: y, .. } = operands;
        let mut request = Request { indexed: true, ..options.request(operands)? };
        let ranks = [
            ("x", x.layout.shape.rank(), 2..=3, "rank 2 or 3"),
            ("w", w.layout.shape.rank(), 3..=3, "rank 3"),
            ("indices", indices.shape().len(), 1..=2, "rank 1 or 2"),
        ];
        if let Some(&(of, rank, _, allowed)) = ranks.iter().find(|(_, rank, allowed, _)| !allowed.contains(rank)) {
            return Err(Cause::OperandRank { of, rank, allowed }.into());
        }
        w.check("w", true)?;
        // With an axis of choices in each, whether or not the caller gave one.
        let with_choices = |layout: Layout, rank| {
            if layout.shape.rank() < rank { layout.with_axis("view", 1) } else { Ok(layout) }
        };
        let (x_layout, choice_shape) = (with_choices(x.layout, 3)?, with_choices(indices.layout, 2)?.shape);
        let ([.., x_tokens, x_choices, depth], [tokens, choices]) = (x_layout.shape.padded, choice_shape.matrix());
        let ([.., experts, w_depth, columns], [.., right, right_step, right_stride]) =
            (w.layout.shape.padded, w.layout.strides.padded);
        if depth != w_depth {
            return Err(Cause::Depth { a: x.layout.shape.into(), b: w.layout.shape.into() }.into());
        } else if x_tokens != tokens || (x_choices != choices && x_choices != 1) {
            return Err(Cause::IndexShape { x: x.layout.shape.into(), indices: indices.layout.shape.into() }.into());
        }
        let expected = if indices.shape().len() == 1 {
            Axes::new(&[tokens, columns], 1)
        } else {
            Axes::new(&[tokens, choices, columns], 1)
        };
        if y.shape != expected {
            return Err(Cause::OutputShape { expected: expected.into(), found: y.shape.into() }.into());
        }
        check_terms(operands, depth)?;
        let (x_strides, y_strides) = (x_layout.strides.padded, with_choices(*y, 3)?.strides.padded);
        let row = |size, strides: [isize; MAX_RANK], kind: Kind| {
            let [.., token, choice, step] = strides;
            (Strides::new([2, size], [0, step], kind), [token, choice].map(|stride| stride * kind.bytes() as isize))
        };
        let ((left_row, left), (output_row, output)) =
            (row(depth, x_strides, family.kinds.a), row(columns, y_strides, family.kinds.output));
        let weights = Strides::input(w, [columns, depth], [right_stride, right_step], family.kinds.b);
        let geometry = Geometry { rows: tokens, columns, depth, left: left_row, right: weights, output: output_row };
        if options.complete(&mut request, geometry, operands)?[0] {
            return Err(
                Cause::Unusable { option: "a value for each row", needs: "a product that is not indexed" }.into()
            );
        }
        let indexed = Self { request, indices, choices, left, output, right: w.bytes(right, family.kinds.b) };
        let outside = |&(_, index): &(usize, i32)| usize::try_from(index).map_or(true, |index| index >= experts);
        match (0..indexed.len()).map(|position| (position, indexed.index(position))).find(outside) {
            Some((position, index)) => Err(Cause::Index { row: position / choices, index, experts }.into()),
            None => Ok(indexed),
        }
    }

    /// The rows to write.
    pub fn len(&self) -> usize {
        if self.request.entries == 0 { 0 } else { self.indices.layout.len() }
    }

    fn index(&self, position: usize) -> i32 {
        let index = [position / self.choices, position % self.choices];
        self.indices.get(&index[..self.indices.shape().len()]).expect("the position is that of an index")
    }

    pub fn row(&self, position: usize) -> IndexedRow {
        let offset = |[token, choice]: [isize; 2]| {
            (position / self.choices) as isize * token + (position % self.choices) as isize * choice
        };
        IndexedRow {
            right: self.index(position) as isize * self.right,
            output: offset(self.output),
            left: offset(self.left),
        }
    }

    /// How to multiply that many rows by one expert.
    pub fn schedule(&self, rows: usize) -> Schedule<'a> {
        match Path::choose(&Request { geometry: Geometry { rows, ..self.request.geometry }, ..self.request }) {
            Path::Jobs(schedule) => schedule,
            _ => unreachable!("indexed rows run as jobs"),
        }
    }
}
