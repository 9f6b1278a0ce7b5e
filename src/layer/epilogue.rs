//! A checked layer, and the pieces of depth that its sums are added in.

use super::options::{Activation, Bias, Convention, MAX_BIASES, Per, Requantize};
use crate::kernel::Scaling;
use crate::operand::Kind;

/// The most depth that the kernels sum. That many products of bytes fit an `i32`, with any zero points, and that
/// many equal `f32`s add up to within 0.1% in any order.
pub const MAX_PIECE: usize = 1 << 15;

/// The size of a total of pieces: an `f64` or an `i64`.
pub const TOTAL_BYTES: usize = 8;

/// How far integer results can reach. They come `in_pieces` if even the sum might not fit an `i32`.
#[derive(Clone, Copy, PartialEq)]
pub enum Integers {
    /// Every step fits an `i32`, or the sums are floats.
    Narrow,
    /// They need an `i64`.
    Wide { in_pieces: bool },
    /// They might not fit the output, so a dry run comes first. They do fit where the output holds no magnitude over
    /// `room`, which may be negative.
    Checked { in_pieces: bool, room: i64 },
}

/// What only a complex product has.
#[derive(Clone, Copy, Default)]
pub struct ComplexSteps {
    /// Each as its real part and its imaginary one.
    pub alpha: [f64; 2],
    pub beta: [f64; 2],
    /// For the left operand and the right one.
    pub conjugated: [bool; 2],
}

/// A checked layer, in the rows and columns of the way that the product runs. No slice has just one value.
#[derive(Clone, Copy)]
pub struct Epilogue<'a> {
    pub sum: Kind,
    pub output: Kind,
    pub integers: Integers,
    /// Those of the left operand and the right one, where they are not all 0.
    pub zero_points: [Option<Per<'a, i32>>; 2],
    pub scales: Option<[Per<'a, f32>; 2]>,
    /// How many of each operand's zero points, and of its scales, a batch entry has. At 0 all entries share them.
    pub entry_lens: [[usize; 2]; 2],
    pub complex: ComplexSteps,
    /// Alpha and beta, where the kernels can't apply them.
    pub scaling: Option<Scaling>,
    pub biases: [Option<Bias<'a>>; MAX_BIASES],
    pub activation: Option<Activation>,
    pub requantize: Option<Requantize<'a>>,
}

impl Epilogue<'_> {
    /// Whether it changes no sum. The paths subtract zero points from floats beforehand.
    #[inline]
    pub fn is_empty(&self) -> bool {
        let keeps_sums =
            self.sum != Kind::I32 || (self.output == Kind::I32 && matches!(self.zero_points, [None, None]));
        let scales_nothing = self.scaling.is_none_or(|Scaling { alpha, beta }| alpha == 1.0 && beta == 0.0);
        keeps_sums && scales_nothing && self.scales.is_none() && self.biases[0].is_none() && self.activation.is_none()
    }

    /// The length of each piece of `depth` but the last, from that alone: whole blocks and panels of any kind.
    #[inline]
    pub fn piece(&self, depth: usize) -> usize {
        let in_pieces = match self.integers {
            Integers::Narrow => self.sum != Kind::I32,
            Integers::Wide { in_pieces } | Integers::Checked { in_pieces, .. } => in_pieces,
        };
        if in_pieces && depth > MAX_PIECE {
            depth.div_ceil(depth.div_ceil(MAX_PIECE)).next_multiple_of(256)
        } else {
            depth
        }
    }

    #[inline]
    pub fn has_totals(&self, depth: usize) -> bool {
        self.integers != Integers::Narrow || self.piece(depth) < depth
    }

    /// The activation's bounds, if they apply to an integer sum and not to the real value that it stands for.
    #[inline]
    pub fn integer_bounds(&self) -> Option<[f64; 2]> {
        let is_real = matches!(self.requantize, Some(Requantize { convention: Convention::Onnx { .. }, .. }));
        self.activation.filter(|_| self.output.is_integer() && !is_real)?.bounds()
    }

    #[inline]
    pub fn differs_by_entry(&self) -> bool {
        self.entry_lens.as_flattened().iter().any(|&len| len > 0)
    }

    /// Keeps the values of these entries of the left operand and the right one.
    pub fn select(&mut self, entries: [usize; 2]) {
        #[inline(never)]
        fn select<T: Copy>(per: &mut Per<'_, T>, entry: usize, len: usize) {
            *per = per.of_entry(entry, len).expect("the gate has counted the values");
        }
        for (side, entry) in entries.into_iter().enumerate() {
            self.zero_points[side].iter_mut().for_each(|per| select(per, entry, self.entry_lens[0][side]));
            self.scales.iter_mut().for_each(|scales| select(&mut scales[side], entry, self.entry_lens[1][side]));
        }
    }

    /// Turns its values for `bᵀ · aᵀ`.
    pub fn transpose(&mut self) {
        self.complex.conjugated.reverse();
        self.entry_lens.iter_mut().for_each(|lens| lens.reverse());
        self.zero_points.reverse();
        self.zero_points.iter_mut().flatten().for_each(Per::transpose);
        if let Some(scales) = &mut self.scales {
            scales.reverse();
            scales.iter_mut().for_each(Per::transpose);
        }
        for bias in self.biases.iter_mut().flatten() {
            match bias {
                Bias::F32(per) => per.transpose(),
                Bias::F64(per) => per.transpose(),
                Bias::I32(per) => per.transpose(),
            }
        }
        if let Some(Requantize { convention, zero_point }) = &mut self.requantize {
            zero_point.transpose();
            match convention {
                Convention::Onnx { scale } => scale.transpose(),
                Convention::Tosa { multiplier, shift, .. } => [multiplier, shift].into_iter().for_each(Per::transpose),
            }
        }
    }
}

impl<T: Copy> Per<'_, T> {
    fn transpose(&mut self) {
        match *self {
            Self::Tensor(_) => {}
            Self::Row(values) => *self = Self::Column(values),
            Self::Column(values) => *self = Self::Row(values),
        }
    }
}
