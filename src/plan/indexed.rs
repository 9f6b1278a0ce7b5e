//! The gate for products whose rows each name their own weights.

use core::ops::Range;

use super::operands::{Operands, check_terms};
use super::options::{NEEDS_BF16_WEIGHTS, Options};
use crate::error::{Cause, Error};
use crate::operand::{Geometry, IndexedRow, Kind, Layout, Strides, View};
use crate::path::direct::tiny::Tiny;
use crate::path::request::Request;
use crate::path::schedule::Schedule;
use crate::path::{Chooser, Path};
use crate::support::{Axes, MAX_RANK};
use crate::threads::Threads;

/// A checked indexed product.
pub struct Indexed<'a> {
    /// For all the rows, as if they had one expert.
    pub request: Request<'a>,
    choose: Chooser,
    indices: View<'a, i32>,
    /// The indices of each token.
    choices: usize,
    index_strides: [isize; 2],
    /// In bytes: from token to token and from choice to choice, and from expert to expert.
    left: [isize; 2],
    output: [isize; 2],
    right: isize,
}

impl<'a> Indexed<'a> {
    pub fn new(options: &Options<'a>, operands: &Operands, indices: View<'a, i32>) -> Result<Self, Error> {
        let Operands { family, a: x, b: w, c: y, .. } = operands;
        let mut request = Request { indexed: true, ..options.request(operands)? };
        if request.bf16_activations && request.weights_first {
            return Err(NEEDS_BF16_WEIGHTS.into());
        }
        let ranks = [
            ("x", x.layout.shape.rank(), 2..=3, "rank 2 or 3"),
            ("w", w.layout.shape.rank(), 3..=3, "rank 3"),
            ("indices", indices.shape().len(), 1..=2, "rank 1 or 2"),
        ];
        if let Some(&(of, rank, _, allowed)) = ranks.iter().find(|(_, rank, allowed, _)| !allowed.contains(rank)) {
            return Err(Cause::OperandRank { of, rank, allowed }.into());
        }
        w.check("w", true)?;
        if options.triangle.is_some() || options.layer.by_entry != [[false; 2]; 2] {
            let option = if options.triangle.is_some() { "triangle" } else { "a value for each entry" };
            return Err(Cause::Unusable { option, needs: "a product that is not indexed" }.into());
        }
        // With an axis of choices in each, whether or not the caller gave one.
        let with_choices = |layout: Layout, rank| {
            if layout.shape.rank() < rank { layout.with_axis("view", 1) } else { Ok(layout) }
        };
        let (x_layout, index_layout) = (with_choices(x.layout, 3)?, with_choices(indices.layout, 2)?);
        let ([.., x_tokens, x_choices, depth], [tokens, choices]) =
            (x_layout.shape.padded, index_layout.shape.matrix());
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
        let indexed = Self {
            request,
            choose: operands.choose,
            indices,
            choices,
            index_strides: index_layout.strides.matrix(),
            left,
            output,
            right: w.bytes(right, family.kinds.b),
        };
        let outside = |&(_, index): &(usize, i32)| usize::try_from(index).map_or(true, |index| index >= experts);
        let first_outside =
            indexed.places(0..indexed.len()).map(|place| (place[0], indexed.index(place))).find(outside);
        match first_outside {
            Some((row, index)) => Err(Cause::Index { row, index, experts }.into()),
            None => Ok(indexed),
        }
    }

    /// The rows to write.
    pub fn len(&self) -> usize {
        if self.request.entries == 0 { 0 } else { self.indices.layout.len() }
    }

    /// The token and the choice of each of those rows.
    #[inline(always)]
    fn places(&self, positions: Range<usize>) -> impl Iterator<Item = [usize; 2]> {
        let choices = self.choices.max(1);
        let next = move |&[token, choice]: &[usize; 2]| {
            Some(if choice + 1 < choices { [token, choice + 1] } else { [token + 1, 0] })
        };
        core::iter::successors(Some([positions.start / choices, positions.start % choices]), next)
            .take(self.len().min(positions.end).saturating_sub(positions.start))
    }

    #[inline(always)]
    fn index(&self, [token, choice]: [usize; 2]) -> i32 {
        let offset = token as isize * self.index_strides[0] + choice as isize * self.index_strides[1];
        // SAFETY: `places` gives only those of the indices, which the view borrows.
        unsafe { self.indices.origin.offset(offset).read() }
    }

    #[inline(always)]
    pub fn rows(&self, positions: Range<usize>) -> impl Iterator<Item = IndexedRow> {
        self.places(positions).map(|place| {
            let offset = |[token, choice]: [isize; 2]| place[0] as isize * token + place[1] as isize * choice;
            IndexedRow {
                right: self.index(place) as isize * self.right,
                output: offset(self.output),
                left: offset(self.left),
            }
        })
    }

    /// How to multiply each row by itself, if that is tiny and grouping would save little: an expert that several rows
    /// name is still in cache, or is as long as each of them.
    pub fn row_by_row(&self) -> Option<(Tiny, Threads<'a>)> {
        let geometry = Geometry { rows: 1, ..self.request.geometry };
        let is_worthwhile = geometry.columns == 1 || geometry.columns.saturating_mul(geometry.depth) <= 1024;
        let request = Request { geometry, entries: self.len(), indexed: false, ..self.request };
        (is_worthwhile && self.len() > 0).then(|| Tiny::new(&request))?
    }

    /// How to multiply that many rows by one expert.
    pub fn schedule(&self, rows: usize, threads: Threads<'a>) -> Schedule<'a> {
        match (self.choose)(&Request { geometry: Geometry { rows, ..self.request.geometry }, threads, ..self.request })
        {
            Path::Jobs(schedule) => schedule,
            _ => unreachable!("indexed rows run as jobs"),
        }
    }
}
