//! Which operands multiply, and into what.

use crate::driver::Origins;
use crate::driver::prepack::{Packer, Panels};
use crate::element::Kind;
use crate::family::{self, Byte, Family, FloatOperand};
use crate::layout::Layout;
use crate::plan::Operands;
use crate::{Blocks, Element, Format, PackedView, Tier, View, ViewMut, bf16, f16};

/// An input of a product: a [`View`], [`Blocks`] or a [`PackedView`].
pub trait Operand: Copy + Sealed {}

pub trait Sealed {
    /// Element 0, from which everything that the layout reaches is readable while `self` lives.
    fn origin(&self) -> *const u8;
    fn stored(&self) -> Stored;
    /// An element as two exact parts that add up to it, for the oracle: they may be rounded separately.
    fn parts(&self, index: &[usize]) -> Option<[f64; 2]>;
}

/// How an operand lies in memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Stored {
    pub layout: Layout,
    /// For blocks: their format, and whether they run along the second last axis.
    pub blocks: Option<(Format, bool)>,
    /// For packed weights, whose layout is then row-major in name only.
    pub panels: Option<Panels>,
}

impl Stored {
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

impl Operands {
    #[inline(always)]
    pub fn of<A: Product<B, C>, B: Operand, C: Element>(a: &A, b: &B, c: &ViewMut<'_, C>) -> Self {
        Self { family: A::FAMILY, a: a.stored(), b: b.stored(), c: c.layout, c_initialised: c.initialised }
    }
}

impl Origins {
    #[inline(always)]
    pub fn of<C>(a: &impl Operand, b: &impl Operand, c: &ViewMut<'_, C>) -> Self {
        Self { a: a.origin(), b: b.origin(), c: c.origin.cast() }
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
        self.weight(index)
            .map(|weight| [f64::from(weight.scale) * f64::from(weight.code), f64::from(weight.min)])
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

    fn parts(&self, index: &[usize]) -> Option<[f64; 2]> {
        self.get(index).map(|value| [value.to_f64(), 0.0])
    }
}

/// Says that `Self` times the operand `B` can be written to elements of type `C`.
///
/// | Operands | Sum in | Output |
/// |---|---|---|
/// | `f32`, `f16` or `bf16` × any of them | `f32` | `f32`, `f16`, `bf16` |
/// | `f64` × `f64` | `f64` | `f64` |
/// | `f32` × [`Blocks`], in either order | `i32` for each block, then `f32` | `f32` |
/// | `f32` × `u8` or `i8`, in either order | `f32` | `f32` |
/// | `u8` or `i8` × `u8` or `i8` | `i32` | `i32`; `f32`, with scales; `u8` or `i8`, requantized |
///
/// Either operand, but not both, may be [packed](crate::Packed).
///
/// Integer products are exact, and wrap outside `i32`. None can wrap up to a depth of 33 025 for `u8` × `u8`,
/// 65 793 for mixed signs, and 131 071 for `i8` × `i8`.
#[diagnostic::on_unimplemented(message = "tiermul can't multiply `{Self}` by `{B}` into `{C}`")]
pub trait Product<B: Operand, C: Element>: Operand + HasKernels<B, C> {}

impl<A: Operand + HasKernels<B, C>, B: Operand, C: Element> Product<B, C> for A {}

/// Only the operands' types lead to their kernels, so a program links no others.
#[diagnostic::on_unimplemented(message = "tiermul can't multiply `{Self}` by `{B}` into `{C}`")]
pub trait HasKernels<B, C> {
    const FAMILY: &'static Family;
}

/// Every combination of the listed types.
macro_rules! products {
    ($family:ident: [$($a:ty),*] * $bs:tt => $cs:tt) => { $(products!($family: $a, $bs => $cs);)* };
    ($family:ident: $a:ty, [$($b:ty),*] => $cs:tt) => { $(products!($family: $a, $b, $cs);)* };
    ($family:ident: $a:ty, $b:ty, [$($c:ty),*]) => {$(
        impl HasKernels<View<'_, $b>, $c> for View<'_, $a> {
            const FAMILY: &'static Family = &family::$family::<$a, $b, $c>();
        }
        impl HasKernels<PackedView<'_, $b>, $c> for View<'_, $a> {
            const FAMILY: &'static Family = &family::$family::<$a, $b, $c>();
        }
        impl HasKernels<View<'_, $b>, $c> for PackedView<'_, $a> {
            const FAMILY: &'static Family = &family::$family::<$a, $b, $c>();
        }
    )*};
}

products!(floats: [f32, f16, bf16] * [f32, f16, bf16] => [f32, f16, bf16]);
products!(floats: [f64] * [f64] => [f64]);
products!(floats: [f32] * [u8, i8] => [f32]);
products!(floats: [u8, i8] * [f32] => [f32]);
products!(bytes: [u8, i8] * [u8, i8] => [i32, f32, u8, i8]);

macro_rules! block_products {
    ($($weights:ty),*) => {$(
        impl HasKernels<$weights, f32> for View<'_, f32> {
            const FAMILY: &'static Family = &family::BLOCKS;
        }
        impl HasKernels<View<'_, f32>, f32> for $weights {
            const FAMILY: &'static Family = &family::BLOCKS;
        }
    )*};
}

block_products!(Blocks<'_>, PackedView<'_, Format>);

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

/// An operand that [`Packed`](crate::Packed) takes.
pub trait Packable {
    type Weights;
    fn packer(&self, tier: Tier) -> Packer;
}

impl Packable for Blocks<'_> {
    type Weights = Format;

    fn packer(&self, tier: Tier) -> Packer {
        Packer::Blocks(&family::BLOCKS.blocks[self.format as usize][tier.index()][1])
    }
}

fn float_packer<T: FloatOperand>(tier: Tier) -> Packer {
    Packer::Floats(&T::KERNELS.right[tier.index()], T::KIND)
}

fn byte_packer<T: Byte>(tier: Tier) -> Packer {
    let [after_unsigned, after_signed] = T::ON_THE_RIGHT.map(|pairing| &pairing.right[tier.index()]);
    Packer::Bytes(if after_unsigned.offset == 0 { after_unsigned } else { after_signed }, T::KIND)
}

macro_rules! packable {
    ($($element:ty: $packer:ident),*) => {$(
        impl Packable for View<'_, $element> {
            type Weights = $element;

            fn packer(&self, tier: Tier) -> Packer {
                $packer::<$element>(tier)
            }
        }
    )*};
}

packable!(f32: float_packer, f64: float_packer, f16: float_packer, bf16: float_packer);
packable!(u8: byte_packer, i8: byte_packer);
