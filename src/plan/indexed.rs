//! The gate for products whose rows each name their own weights.

use super::shape::{check_input, check_terms};
use super::{CheckedLayer, Geometry, Operands, Schedule, Settings, Strides};
use crate::element::Kind;
use crate::epilogue::Epilogue;
use crate::error::{Cause, Error};
use crate::layout::{Axes, MAX_RANK};
use crate::{Matmul, Tier, View};

/// One row of the output: its weights, and where it and its activations lie, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pick {
    pub right: isize,
    pub output: isize,
    pub left: isize,
}

/// A checked indexed product.
pub struct Indexed<'a> {
    settings: Settings<'a>,
    layer: CheckedLayer<'a>,
    /// Of one row.
    geometry: Geometry,
    indices: View<'a, i32>,
    /// The indices of each token.
    choices: usize,
    /// In bytes: from token to token and from choice to choice, and from expert to expert.
    left: [isize; 2],
    output: [isize; 2],
    right: isize,
}

impl<'a> Indexed<'a> {
    pub fn new(options: &Matmul<'a>, operands: &Operands, indices: View<'a, i32>) -> Result<Self, Error> {
        let Operands { family, a: x, b: w, c: y, .. } = operands;
        let settings = Settings::new(options, operands)?;
        let ranks = [
            ("x", x.layout.shape.rank(), 2..=3, "rank 2 or 3"),
            ("w", w.layout.shape.rank(), 3..=3, "rank 3"),
            ("indices", indices.shape().len(), 1..=2, "rank 1 or 2"),
        ];
        if let Some(&(of, rank, _, allowed)) = ranks.iter().find(|(_, rank, allowed, _)| !allowed.contains(rank)) {
            return Err(Cause::OperandRank { of, rank, allowed }.into());
        }
        check_input("w", w, true)?;
        // With an axis of choices in each, whether or not the caller gave one.
        let with_choices = |layout: crate::layout::Layout, rank| {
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
        let mut layer = CheckedLayer::plain(family);
        layer.check(&options.layer, family, [tokens, columns])?;
        if layer.varies[0] {
            return Err(
                Cause::Unusable { option: "a value for each row", needs: "a product that is not indexed" }.into()
            );
        }
        if family.sum == Kind::I32 && !y.is_empty() {
            layer.epilogue.size_integers(family, depth, settings.scaling.beta != 0.0)?;
        }
        let (x_strides, y_strides) = (x_layout.strides.padded, with_choices(*y, 3)?.strides.padded);
        let row = |size, strides: [isize; MAX_RANK], kind: Kind| {
            let [.., token, choice, step] = strides;
            (Strides::new([2, size], [0, step], kind), [token, choice].map(|stride| stride * kind.bytes() as isize))
        };
        let ((left_row, left), (output_row, output)) =
            (row(depth, x_strides, family.a), row(columns, y_strides, family.output));
        let weights = Strides::input(w, [columns, depth], [right_stride, right_step], family.b);
        let geometry = Geometry { rows: 1, columns, depth, left: left_row, right: weights, output: output_row };
        let indexed =
            Self { settings, layer, geometry, indices, choices, left, output, right: w.bytes(right, family.b) };
        let outside = |&(_, index): &(usize, i32)| usize::try_from(index).map_or(true, |index| index >= experts);
        match (0..indexed.len()).map(|position| (position, indexed.index(position))).find(outside) {
            Some((position, index)) => Err(Cause::Index { row: position / choices, index, experts }.into()),
            None => Ok(indexed),
        }
    }

    pub fn tier(&self) -> Tier {
        self.settings.tier
    }

    pub fn epilogue(&self) -> &Epilogue<'a> {
        &self.layer.epilogue
    }

    /// The rows to write.
    pub fn len(&self) -> usize {
        if self.geometry.columns == 0 { 0 } else { self.indices.layout.len() }
    }

    fn index(&self, position: usize) -> i32 {
        let index = [position / self.choices, position % self.choices];
        self.indices.get(&index[..self.indices.shape().len()]).unwrap_or(0)
    }

    pub fn pick(&self, position: usize) -> Pick {
        let offset = |[token, choice]: [isize; 2]| {
            (position / self.choices) as isize * token + (position % self.choices) as isize * choice
        };
        Pick { right: self.index(position) as isize * self.right, output: offset(self.output), left: offset(self.left) }
    }

    /// How to multiply that many picked rows by one expert.
    pub fn schedule(&self, rows: usize) -> Schedule<'a> {
        self.settings.schedule(&mut { self.layer.epilogue }, Geometry { rows, ..self.geometry }, 1, true)
    }
}
