//! Which operands multiply, and into what.

use crate::operand::{Element, Operand, PackedView, View};
use crate::tables::{Family, Multiplies};

/// Says that `Self` times the operand `B` can be written to elements of type `C`.
///
/// That holds for views whose element type [`Multiplies`], and for `f32`, `f16` or `bf16` by `Blocks` or other encoded
/// weights, in either order. Either operand, but not both, may be [packed](crate::Packed).
#[diagnostic::on_unimplemented(
    message = "tiermul can't multiply `{Self}` by `{B}` into `{C}`",
    note = "docs/products.md lists the types; some need the Cargo feature `half`, `int8`, `blocks` or `complex`"
)]
pub trait Product<B: Operand, C: Element>: Operand {
    #[doc(hidden)]
    const FAMILY: &'static Family;
}

macro_rules! products {
    ($($left:ident * $right:ident),*) => {$(
        impl<A: Multiplies<B, C>, B: Element, C: Element> Product<$right<'_, B>, C> for $left<'_, A> {
            const FAMILY: &'static Family = A::FAMILY;
        }
    )*};
}

products!(View * View, View * PackedView, PackedView * View);
