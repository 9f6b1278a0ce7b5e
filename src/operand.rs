//! Which operands multiply, and into what.

use crate::family::{self, Family};
use crate::layout::Layout;
use crate::{Element, View};

/// An input of a product: a [`View`].
pub trait Operand: Copy + Sealed {}

pub trait Sealed {
    /// Element 0, from which everything that the layout reaches is readable while `self` lives.
    fn origin(&self) -> *const u8;
    fn layout(&self) -> Layout;
    /// The exact value of an element, for the oracle.
    fn value(&self, index: &[usize]) -> Option<f64>;
}

impl<T: Element> Operand for View<'_, T> {}

impl<T: Element> Sealed for View<'_, T> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin.cast()
    }

    #[inline(always)]
    fn layout(&self) -> Layout {
        self.layout
    }

    fn value(&self, index: &[usize]) -> Option<f64> {
        self.get(index).map(T::to_f64)
    }
}

/// Says that `Self` times the operand `B` can be written to elements of type `C`.
///
/// | Operands | Sum in | Output |
/// |---|---|---|
/// | `f32` × `f32` | `f32` | `f32` |
/// | `f32` × `u8` or `i8`, in either order | `f32` | `f32` |
/// | `u8` or `i8` × `u8` or `i8` | `i32` | `i32` |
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

macro_rules! products {
    ($family:ident => $c:ty: $(($a:ty, $b:ty))*) => {$(
        impl HasKernels<View<'_, $b>, $c> for View<'_, $a> {
            const FAMILY: &'static Family = &family::$family::<$a, $b, $c>();
        }
    )*};
}

products!(floats => f32: (f32, f32) (f32, u8) (f32, i8) (u8, f32) (i8, f32));
products!(bytes => i32: (u8, u8) (u8, i8) (i8, u8) (i8, i8));
