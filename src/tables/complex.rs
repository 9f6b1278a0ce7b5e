//! `Complex<f32>` and `Complex<f64>`, which run on the kernels of their parts.

use num_complex::Complex;

use super::family::{Base, ComplexKernels, F32, Family, Multiplies};
use super::floats::FloatOperand;
use crate::kernel::expand::ExpandPairs;
use crate::operand::{Kind, Kinds};
use crate::simd::{Target, Vectors};

static C32: ComplexKernels = ComplexKernels {
    real: <f32 as Multiplies>::FAMILY,
    expand: for_each_tier!(|T| Base::<T>::enter::<ExpandPairs<F32<T>>>),
    whole: Some(f64::KERNELS),
};

static C64: ComplexKernels = ComplexKernels {
    real: <f64 as Multiplies>::FAMILY,
    expand: for_each_tier!(|T| Base::<T>::enter::<ExpandPairs<<Base<T> as Vectors>::F64>>),
    whole: None,
};

macro_rules! complex {
    ($($part:ty: $kind:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Multiplies for Complex<$part> {
            const FAMILY: &'static Family = &{
                let real = *<$part as Multiplies>::FAMILY;
                let kinds = Kinds { a: Kind::$kind, b: Kind::$kind, sum: real.kinds.sum, output: Kind::$kind };
                Family { kinds, direct: None, complex: Some(&$kind), ..real }
            };
        }
    )*};
}

complex!(f32: C32, f64: C64);
