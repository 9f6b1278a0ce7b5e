//! Test data for each element type.

use bytemuck::Pod;
use fastrand::Rng;
use tiermul::Element;

pub trait Value: Element + Pod + Into<f64> {
    /// Put in an output before a run, to show if it is read or left unwritten.
    const POISON: Self;

    fn random(rng: &mut Rng) -> Self;
}

impl Value for f32 {
    const POISON: Self = Self::NAN;

    fn random(rng: &mut Rng) -> Self {
        2.0 * rng.f32() - 1.0
    }
}

macro_rules! integer_values {
    ($($integer:ident),*) => {$(
        impl Value for $integer {
            const POISON: Self = Self::MAX;

            /// A quarter are the extremes, where a saturating instruction goes wrong.
            fn random(rng: &mut Rng) -> Self {
                let any = rng.$integer(..);
                [Self::MIN, Self::MAX, any, any, any, any, any, any][rng.usize(..8)]
            }
        }
    )*};
}

integer_values!(u8, i8, i32);
