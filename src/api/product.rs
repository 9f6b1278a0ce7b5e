//! Which operands multiply, and into what.

use crate::format::Format;
use crate::operand::{Blocks, Element, Operand, PackedView, View};
use crate::tables::{Family, family};
use half::{bf16, f16};

/// Says that `Self` times the operand `B` can be written to elements of type `C`.
///
/// | Operands | Sum in | Output |
/// |---|---|---|
/// | `f32`, `f16` or `bf16` × any of them | `f32` | `f32`, `f16`, `bf16` |
/// | `f64` × `f64` | `f64` | `f64` |
/// | `f32` × [`Blocks`], in either order | `i32` for each block, then `f32` | `f32` |
/// | `f32` × `u8` or `i8`, in either order | `f32` | `f32` |
/// | `u8` or `i8` × `u8` or `i8` | integers, exactly | `i32`, `i64`; `f32`, with scales; `u8` or `i8`, requantized |
///
/// Either operand, but not both, may be [packed](crate::Packed).
///
/// Integer products are exact at any depth. A result that doesn't fit its `i32` or `i64` is an
/// [error](crate::ErrorKind::Overflow).
#[diagnostic::on_unimplemented(message = "tiermul can't multiply `{Self}` by `{B}` into `{C}`")]
pub trait Product<B: Operand, C: Element>: Operand + HasKernels<B, C> {}

impl<A: Operand + HasKernels<B, C>, B: Operand, C: Element> Product<B, C> for A {}

/// Only the operands' types lead to their kernels, so a program links no others.
#[diagnostic::on_unimplemented(message = "tiermul can't multiply `{Self}` by `{B}` into `{C}`")]
pub trait HasKernels<B, C> {
    #[doc(hidden)]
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
products!(bytes: [u8, i8] * [u8, i8] => [i32, i64, f32, u8, i8]);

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
