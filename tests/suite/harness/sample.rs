//! Random values of each element type.

use std::fmt::Debug;

use fastrand::Rng;
use proptest::prelude::*;
use tiermul::{Complex, Element, bf16, f16};

/// The kind of values that fill a tensor.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// Floats in ±1; any integer.
    Ordinary,
    /// Floats of many magnitudes, short of overflowing a sum; integers at either end of their range.
    Wide,
    /// Subnormal floats; the lowest integer throughout.
    Least,
    /// Huge floats; the highest integer throughout.
    Greatest,
    /// Ordinary, with so few `SPECIAL` values that most outputs escape them.
    Special,
}

impl Values {
    pub fn all() -> impl Strategy<Value = Self> {
        use Values::*;
        prop::sample::select(&[Ordinary, Ordinary, Ordinary, Wide, Least, Greatest, Special])
    }
}

pub trait Sample: Element + Debug + PartialEq + Send + Sync + 'static {
    /// Spoils any result that reads it.
    const POISON: Self;
    const SPECIAL: &[Self];
    /// The alphas and betas that an output of this type takes, the defaults first.
    const ALPHAS: &[f64] = &[1.0];
    const BETAS: &[f64] = &[0.0, 1.0];
    /// Their imaginary parts.
    const IMAGINARY: &[f64] = &[0.0];

    fn draw(values: Values, rng: &mut Rng) -> Self;

    /// Whether the type can hold a result, which for a float may be infinite.
    fn holds(_result: f64) -> bool {
        true
    }

    /// Equal for values that must count as the same result.
    fn bits(self) -> u64;
}

pub fn bits<T: Sample>(values: &[T]) -> Vec<u64> {
    values.iter().map(|value| value.bits()).collect()
}

impl Sample for f32 {
    const POISON: Self = Self::NAN;
    const SPECIAL: &[Self] = &[Self::NAN, Self::INFINITY, Self::NEG_INFINITY, 0.0, -0.0, 1e-45, Self::MIN_POSITIVE];
    const ALPHAS: &[f64] = &[1.0, 1.0, 1.0, -1.0, 2.0, 0.3, -1e3, 0.0];
    const BETAS: &[f64] = &[0.0, 0.0, -0.0, 1.0, -1.0, 0.7, 1e3];

    fn draw(values: Values, rng: &mut Rng) -> Self {
        let ordinary = rng.f32() * 2.0 - 1.0;
        match values {
            Values::Ordinary | Values::Special => ordinary,
            Values::Wide => ordinary * Self::from_bits(rng.u32(127 - 70..127 + 40) << 23),
            Values::Least => Self::from_bits(rng.u32(..1 << 23)).copysign(ordinary),
            Values::Greatest => ordinary * 1e15,
        }
    }

    fn bits(self) -> u64 {
        if self.is_nan() { u64::MAX } else { self.to_bits().into() }
    }
}

impl Sample for f64 {
    const POISON: Self = Self::NAN;
    const SPECIAL: &[Self] = &[Self::NAN, Self::INFINITY, Self::NEG_INFINITY, 0.0, -0.0, 5e-324, Self::MIN_POSITIVE];
    // The last of each would be 0 as an f32.
    const ALPHAS: &[f64] = &[1.0, 1.0, 1.0, -1.0, 0.3, -1e3, 0.0, 1e-60];
    const BETAS: &[f64] = &[0.0, 0.0, -0.0, 1.0, -1.0, 0.7, 1e-60];

    fn draw(values: Values, rng: &mut Rng) -> Self {
        let ordinary = rng.f64() * 2.0 - 1.0;
        match values {
            Values::Ordinary | Values::Special => ordinary,
            Values::Wide => ordinary * Self::from_bits(rng.u64(1023 - 550..1023 + 450) << 52),
            Values::Least => Self::from_bits(rng.u64(..1 << 52)).copysign(ordinary),
            Values::Greatest => ordinary * 1e140,
        }
    }

    fn bits(self) -> u64 {
        if self.is_nan() { u64::MAX } else { self.to_bits() }
    }
}

macro_rules! complex_samples {
    ($($part:ident),*) => {$(
        impl Sample for Complex<$part> {
            const POISON: Self = Self::new($part::NAN, $part::NAN);
            const SPECIAL: &[Self] =
                &[Self::new($part::NAN, 1.0), Self::new(1.0, $part::INFINITY), Self::new($part::NEG_INFINITY, 0.0), Self::new(-0.0, 0.0)];
            const ALPHAS: &[f64] = $part::ALPHAS;
            const BETAS: &[f64] = $part::BETAS;
            const IMAGINARY: &[f64] = &[0.0, 0.0, 0.0, 1.0, -0.3];

            fn draw(values: Values, rng: &mut Rng) -> Self {
                Self::new($part::draw(values, rng), $part::draw(values, rng))
            }

            fn bits(self) -> u64 {
                self.re.bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ self.im.bits()
            }
        }
    )*};
}
complex_samples!(f32, f64);

pub trait Float: Sample {
    fn nearest(value: f32) -> Self;
}

impl Float for f32 {
    fn nearest(value: f32) -> Self {
        value
    }
}

/// `wide` has the bits of the magnitudes that `Values::Wide` takes.
macro_rules! half_samples {
    ($($half:ident: wide $wide:expr, greatest $greatest:expr;)*) => {$(
        impl Float for $half {
            fn nearest(value: f32) -> Self {
                Self::from_f32_const(value)
            }
        }

        impl Sample for $half {
            const POISON: Self = Self::NAN;
            const SPECIAL: &[Self] =
                &[Self::NAN, Self::INFINITY, Self::NEG_INFINITY, Self::NEG_ZERO, Self::MIN_POSITIVE_SUBNORMAL];
            const ALPHAS: &[f64] = f32::ALPHAS;
            const BETAS: &[f64] = f32::BETAS;

            fn draw(values: Values, rng: &mut Rng) -> Self {
                let ordinary = f32::draw(Values::Ordinary, rng);
                let magnitude = match values {
                    Values::Ordinary | Values::Special => return Self::from_f32_const(ordinary),
                    Values::Greatest => return Self::from_f32_const(ordinary * $greatest),
                    Values::Wide => rng.u16($wide),
                    Values::Least => rng.u16(..Self::MIN_POSITIVE.to_bits()),
                };
                Self::from_bits(magnitude | u16::from(ordinary < 0.0) << 15)
            }

            fn bits(self) -> u64 {
                self.to_f32_const().bits()
            }
        }
    )*};
}
half_samples! {
    f16: wide ..=f16::MAX.to_bits(), greatest 65_504.0;
    bf16: wide (127 - 70) << 7..(127 + 40) << 7, greatest 1e15;
}

macro_rules! integer_samples {
    ($($integer:ident >> $spare_bits:literal),*) => {$(
        impl Sample for $integer {
            const POISON: Self = 0x55;
            const SPECIAL: &[Self] = &[Self::MIN >> $spare_bits, Self::MAX >> $spare_bits, 0];

            fn draw(values: Values, rng: &mut Rng) -> Self {
                let value = match values {
                    Values::Ordinary | Values::Special => rng.$integer(..),
                    Values::Wide => if rng.bool() { Self::MIN } else { Self::MAX },
                    Values::Least => Self::MIN,
                    Values::Greatest => Self::MAX,
                };
                value >> $spare_bits
            }

            fn holds(result: f64) -> bool {
                (Self::MIN as f64..=Self::MAX as f64).contains(&result)
            }

            fn bits(self) -> u64 {
                self as u64
            }
        }
    )*};
}
// What an output holds leaves room for a product.
integer_samples!(u8 >> 0, i8 >> 0, i32 >> 1, i64 >> 1);
