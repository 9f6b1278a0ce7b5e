//! The types that a view can hold.

use core::fmt;

#[cfg(feature = "half")]
use half::{bf16, f16};

/// A type that a view can hold: `f32`, `f64`, `f16`, `bf16`, `u8`, `i8`, `i32` or `i64`.
pub trait Element: Copy + Send + Sync + fmt::Debug + SealedElement + 'static {}

pub trait SealedElement {
    #[doc(hidden)]
    const KIND: Kind;
    /// Exact, but for a large `i64`. Not a method, since a caller's bound would bring that into scope beside those
    /// of other numeric traits.
    #[doc(hidden)]
    fn as_f64(value: Self) -> f64;
    /// Exact for integers.
    #[doc(hidden)]
    fn as_i64(value: Self) -> i64;
}

macro_rules! elements {
    ($($(#[$gate:meta])? $kind:ident: $element:ident in $bytes:literal $(by $widen:ident)?),*) => {
        /// An element type, for the code that is not generic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($kind),*
        }

        impl Kind {
            #[inline]
            pub const fn bytes(self) -> usize {
                // A `match` becomes an indirect jump.
                (&[$($bytes),*])[self as usize]
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($element)),*
                }
            }
        }

        $(
            $(#[$gate])?
            impl Element for $element {}

            $(#[$gate])?
            impl SealedElement for $element {
                const KIND: Kind = Kind::$kind;

                #[inline]
                fn as_f64(value: Self) -> f64 {
                    value$(.$widen())? as f64
                }

                #[inline]
                fn as_i64(value: Self) -> i64 {
                    value$(.$widen())? as i64
                }
            }
        )*
    };
}

// The `const` conversions, since the others use F16C even where the OS has switched it off.
elements! {
    F32: f32 in 4, F64: f64 in 8, U8: u8 in 1, I8: i8 in 1, I32: i32 in 4, I64: i64 in 8,
    #[cfg(feature = "half")] F16: f16 in 2 by to_f64_const,
    #[cfg(feature = "half")] Bf16: bf16 in 2 by to_f64_const
}

/// The types of a product.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(4))]
pub struct Kinds {
    pub a: Kind,
    pub b: Kind,
    pub sum: Kind,
    pub output: Kind,
}

impl Kind {
    pub const fn is_byte(self) -> bool {
        matches!(self, Self::U8 | Self::I8)
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::U8 | Self::I8 | Self::I32 | Self::I64)
    }
}
