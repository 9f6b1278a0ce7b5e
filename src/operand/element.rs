//! The types that a view can hold.

use core::fmt;

use half::{bf16, f16};

/// A type that a view can hold: `f32`, `f64`, [`f16`](struct@f16), [`bf16`], `u8`, `i8`, `i32` or `i64`.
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
    ($($kind:ident: $element:ident $(by $widen:ident)?),*) => {
        /// An element type, for the code that is not generic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($kind),*
        }

        impl Kind {
            #[inline]
            pub const fn bytes(self) -> usize {
                // A `match` becomes an indirect jump.
                (&[$(size_of::<$element>()),*])[self as usize]
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($element)),*
                }
            }
        }

        $(
            impl Element for $element {}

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
elements!(F32: f32, F64: f64, F16: f16 by to_f64_const, Bf16: bf16 by to_f64_const, U8: u8, I8: i8, I32: i32, I64: i64);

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
