//! The types that a view can hold.

use core::fmt;

#[cfg(feature = "half")]
use half::{bf16, f16};
#[cfg(feature = "complex")]
use num_complex::Complex;

/// A type that a view can hold: `f32`, `f64`, `f16`, `bf16`, `u8`, `i8`, `i32`, `i64`, `Complex<f32>` or `Complex<f64>`.
pub trait Element: Copy + Send + Sync + fmt::Debug + SealedElement + 'static {}

/// None of these is a method, since a caller's bound would bring that into scope beside those of other numeric traits.
pub trait SealedElement: Sized {
    #[doc(hidden)]
    const KIND: Kind;
    /// The real part and the imaginary one: exact, but for a large `i64`.
    #[doc(hidden)]
    fn as_pair(value: Self) -> [f64; 2];
    #[doc(hidden)]
    fn from_pair(pair: [f64; 2]) -> Self;
    #[doc(hidden)]
    #[inline]
    fn as_f64(value: Self) -> f64 {
        Self::as_pair(value)[0]
    }
    /// Exact for integers.
    #[doc(hidden)]
    #[inline]
    fn as_i64(value: Self) -> i64 {
        Self::as_f64(value) as i64
    }
}

macro_rules! kinds {
    ($($kind:ident: $name:literal in $bytes:literal),*) => {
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
                (&[$($name),*])[self as usize]
            }
        }
    };
}

kinds! {
    F32: "f32" in 4, F64: "f64" in 8, U8: "u8" in 1, I8: "i8" in 1, I32: "i32" in 4, I64: "i64" in 8,
    F16: "f16" in 2, Bf16: "bf16" in 2, C32: "c32" in 8, C64: "c64" in 16
}

macro_rules! element {
    ($kind:ident: $element:ty) => {
        element!($kind: $element, |value| [value as f64, 0.0], |real, _| real as Self;
            #[inline]
            fn as_i64(value: Self) -> i64 {
                value as i64
            }
        );
    };
    ($kind:ident: $element:ty, |$value:ident| $pair:expr, |$real:pat_param, $imaginary:pat_param| $from:expr $(; $($rest:tt)*)?) => {
        impl Element for $element {}

        impl SealedElement for $element {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn as_pair($value: Self) -> [f64; 2] {
                $pair
            }

            #[inline]
            fn from_pair([$real, $imaginary]: [f64; 2]) -> Self {
                $from
            }

            $($($rest)*)?
        }
    };
}

element!(F32: f32);
element!(F64: f64);
element!(U8: u8);
element!(I8: i8);
element!(I32: i32);
element!(I64: i64);
// The `const` conversions, since the others use F16C even where the OS has switched it off.
#[cfg(feature = "half")]
element!(F16: f16, |value| [value.to_f64_const(), 0.0], |real, _| Self::from_f64_const(real));
#[cfg(feature = "half")]
element!(Bf16: bf16, |value| [value.to_f64_const(), 0.0], |real, _| Self::from_f64_const(real));
#[cfg(feature = "complex")]
element!(C32: Complex<f32>, |value| [value.re.into(), value.im.into()], |re, im| Self::new(re as f32, im as f32));
#[cfg(feature = "complex")]
element!(C64: Complex<f64>, |value| [value.re, value.im], |re, im| Self::new(re, im));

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

    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::U8 | Self::I8 | Self::I32 | Self::I64)
    }
}
