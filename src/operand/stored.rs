//! What the gate and the paths need to know of each kind of input.

use super::apart::Apart;
use super::element::Kind;
use super::layout::{Key, Layout, Steps};
use super::matrix::Strides;
use crate::error::{Cause, Error};
use crate::format::Format;
use crate::simd::LaneGroup;
use crate::tier::Tier;

/// An input of a product: a [`View`](crate::View), `Blocks`, `&Activations` or a [`PackedView`](crate::PackedView).
pub trait Operand: Copy + SealedOperand {}

pub trait SealedOperand {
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
    /// Those of a plain view.
    #[doc(hidden)]
    #[inline(always)]
    fn steps(&self) -> Option<Steps> {
        None
    }
    #[doc(hidden)]
    #[inline(always)]
    fn apart(&self) -> Apart {
        Apart::NOTHING
    }
    /// An element as two exact parts that add up to it, for the oracle: they may be rounded separately. Those of a
    /// complex one are its real part and its imaginary one.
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
    pub scales_apart: bool,
    pub conjugated: bool,
}

/// Where packed weights lie.
#[derive(Clone, Copy, PartialEq)]
pub struct Panels {
    pub tier: Tier,
    /// Whether the depth is the operand's second last axis.
    pub transposed: bool,
    /// They hold from a panel's first column to another's, and for steps of a group or a block.
    pub strides: Strides,
    /// That of the kernels that they are packed for. `None` for encoded weights, and for plain rows that any path can read.
    pub group: Option<LaneGroup>,
    /// The columns of a panel.
    pub width: u8,
    /// For encoded weights that exist only packed: the place of their kernels in their family.
    pub encoding: Option<u8>,
    /// One batch entry, in weights and in bytes.
    pub matrix_len: usize,
    pub matrix_bytes: usize,
}

impl Stored {
    #[inline(always)]
    pub fn view(layout: Layout) -> Self {
        Self { layout, blocks: None, panels: None, scales_apart: false, conjugated: false }
    }

    /// For encoded weights: the place of their kernels in their family.
    #[inline(always)]
    pub fn encoding(&self) -> Option<usize> {
        match self.blocks {
            Some((format, _)) => Some(2 * format as usize + usize::from(self.panels.is_some())),
            None => self.panels?.encoding.map(usize::from),
        }
    }

    /// Whether it is neither blocks nor packed.
    #[inline(always)]
    pub fn is_view(&self) -> bool {
        self.blocks.is_none() && self.panels.is_none()
    }

    /// Requires a rank. `transposed` is how blocks and panels must lie for this self.
    #[inline]
    pub fn check(&self, of: &'static str, transposed: bool) -> Result<(), Error> {
        let shape = &self.layout.shape;
        match self.blocks {
            _ if shape.rank() == 0 => Err(Cause::OperandRank { of, rank: 0, allowed: "rank 1 or more" }.into()),
            Some((format, found)) if shape.rank() > 1 && found != transposed => {
                Err(Cause::BlockAxis { of, format: format.name(), shape: *shape }.into())
            }
            _ if shape.rank() > 1 && self.panels.is_some_and(|panels| panels.transposed != transposed) => {
                Err(Cause::PackedAxis { of, shape: *shape }.into())
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub fn same(&self, other: &Self) -> bool {
        let panels = |stored: &Self| stored.panels.map(|panels| Panels { tier: panels.tier.or_below(), ..panels });
        let form = |stored: &Self| (stored.blocks, panels(stored), stored.scales_apart, stored.conjugated);
        self.layout.same(&other.layout) && form(self) == form(other)
    }

    /// A stride in bytes. For blocks it is not that of the blocked axis, and for packed weights it is a batch axis's.
    #[inline(always)]
    pub fn bytes(&self, stride: isize, kind: Kind) -> isize {
        match (self.panels, self.blocks) {
            (Some(panels), _) => stride / panels.matrix_len as isize * panels.matrix_bytes as isize,
            (None, Some((format, _))) => {
                stride / format.block_len() as isize * format.code_bytes(self.scales_apart) as isize
            }
            (None, None) => stride * kind.bytes() as isize,
        }
    }
}
