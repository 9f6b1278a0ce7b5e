//! Tiers crossed with kernels, as constant tables: a file for each Cargo feature. Only what a table names is compiled.

/// A pairing whose tables are statics, so that their kernels are compiled in this crate, once.
macro_rules! pairing {
    (|$tier:ident| $left:expr, $right:expr) => {{
        static LEFT: [Packers; TIER_COUNT] = for_each_tier!(|$tier| $left);
        static RIGHT: [RightKernels; TIER_COUNT] = for_each_tier!(|$tier| $right);
        Pairing { left: &LEFT, right: &RIGHT }
    }};
}

macro_rules! float_operands {
    (|$tier:ident| $($element:ty => $sum:ident, $source:ty, $right:ident$(<$shifted:ty>)?;)*) => {$(
        impl FloatOperand for $element {
            const SUM: Kind = Kind::$sum;
            const KERNELS: Pairing = pairing!(
                |$tier| Packers::new::<Base<$tier>, Lanewise<<$source as Source>::Vector>, $source, true>(),
                RightKernels::$right::<Base<$tier>, $source $(, $shifted)?>()
            );
        }
    )*};
}

/// Every combination of the listed types.
macro_rules! multiplies {
    ($family:ident: [$($a:ty),*] * $bs:tt => $cs:tt) => { $(multiplies!($family: $a, $bs => $cs);)* };
    ($family:ident: $a:ty, [$($b:ty),*] => $cs:tt) => { $(multiplies!($family: $a, $b, $cs);)* };
    ($family:ident: $a:ty, $b:ty, [$($c:ty),*]) => {$(
        #[diagnostic::do_not_recommend]
        impl Multiplies<$b, $c> for $a {
            const FAMILY: &'static Family = &$family::<$a, $b, $c>();
        }
    )*};
}

mod block_kernels;
#[cfg(feature = "blocks")]
pub mod blocks;
#[cfg(feature = "complex")]
mod complex;
mod direct_kernels;
mod family;
mod floats;
mod fp8_kernels;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "int8")]
pub mod int8;
mod kernels;
mod matrices;
mod matrix_kernels;

pub use self::{
    block_kernels::*, direct_kernels::*, family::*, floats::*, fp8_kernels::*, kernels::*, matrix_kernels::*,
};
