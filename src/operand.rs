//! What the gate and the driver need to know of each kind of input.

use crate::element::Kind;
use crate::layout::{Key, Layout};
use crate::matrix::Strides;
use crate::{Blocks, Element, Format, PackedView, Tier, View};

/// An input of a product: a [`View`], [`Blocks`] or a [`PackedView`].
pub trait Operand: Copy + Sealed {}

pub trait Sealed {
    /// Element 0, from which everything that the layout reaches is readable while `self` lives.
    #[doc(hidden)]
    fn origin(&self) -> *const u8;
    #[doc(hidden)]
    fn stored(&self) -> Stored;
    /// That of a plain view's layout.
    #[doc(hidden)]
    #[inline(always)]
    fn key(&self) -> Key {
        Key::NONE
    }
    /// An element as two exact parts that add up to it, for the oracle: they may be rounded separately.
    #[doc(hidden)]
    fn parts(&self, index: &[usize]) -> Option<[f64; 2]>;
}

/// How an operand lies in memory.
#[derive(Clone, Copy)]
pub struct Stored {
    pub layout: Layout,
    /// For blocks: their format, and whether they run along the second last axis.
    pub blocks: Option<(Format, bool)>,
    /// For packed weights, whose layout is then row-major in name only.
    pub panels: Option<Panels>,
}

/// Where packed weights lie.
#[derive(Clone, Copy, PartialEq)]
pub struct Panels {
    pub tier: Tier,
    /// Whether the depth is the operand's second last axis.
    pub transposed: bool,
    /// They hold from a panel's first column to another's, and for steps of `step_len` weights.
    pub strides: Strides,
    pub step_len: usize,
    /// Whether they are an ordinary matrix, which any path can read.
    pub plain: bool,
    /// One batch entry, in weights and in bytes.
    pub matrix_len: usize,
    pub matrix_bytes: usize,
}

impl Stored {
    #[inline(always)]
    pub fn same(&self, other: &Self) -> bool {
        self.layout.same(&other.layout) && self.blocks == other.blocks && self.panels == other.panels
    }

    /// A stride in bytes. For blocks it is not that of the blocked axis, and for packed weights it is a batch axis's.
    #[inline(always)]
    pub fn bytes(&self, stride: isize, kind: Kind) -> isize {
        match (self.panels, self.blocks) {
            (Some(panels), _) => stride / panels.matrix_len as isize * panels.matrix_bytes as isize,
            (None, Some((format, _))) => format.bytes_of(stride),
            (None, None) => stride * kind.bytes() as isize,
        }
    }
}

impl Operand for Blocks<'_> {}

impl Sealed for Blocks<'_> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin
    }

    #[inline(always)]
    fn stored(&self) -> Stored {
        Stored { layout: self.layout, blocks: Some((self.format, self.transposed)), panels: None }
    }

    fn parts(&self, index: &[usize]) -> Option<[f64; 2]> {
        self.weight(index).map(|weight| [f64::from(weight.scale) * f64::from(weight.code), f64::from(weight.min)])
    }
}

impl<T: Element> Operand for View<'_, T> {}

impl<T: Element> Sealed for View<'_, T> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin.cast()
    }

    #[inline(always)]
    fn stored(&self) -> Stored {
        Stored { layout: self.layout, blocks: None, panels: None }
    }

    #[inline(always)]
    fn key(&self) -> Key {
        self.key
    }

    fn parts(&self, index: &[usize]) -> Option<[f64; 2]> {
        self.get(index).map(|value| [T::as_f64(value), 0.0])
    }
}

impl<T: Copy> Operand for PackedView<'_, T> {}

impl<T> Sealed for PackedView<'_, T> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin.as_ptr().cast()
    }

    #[inline(always)]
    fn stored(&self) -> Stored {
        self.stored
    }

    /// The oracle takes the weights that were packed instead.
    fn parts(&self, _index: &[usize]) -> Option<[f64; 2]> {
        None
    }
}
