//! Calls that are compiled once for each combination of types, however many tests make them.

use tiermul::{Element, Error, Matmul, Operand, Packed, Product, Tier, View, ViewMut, bf16, f16};

use super::layout::Layout;
use super::sample::Sample;
use super::tensor::Tensor;

#[inline(never)]
pub fn run<A: Product<B, C>, B: Operand, C: Element>(matmul: Matmul, a: A, b: B, c: ViewMut<C>) -> Result<(), Error> {
    matmul.run(a, b, c)
}

/// The elements of a product of that shape, in row-major order.
#[inline(never)]
pub fn product<A: Product<B, C>, B: Operand, C: Sample>(matmul: Matmul, a: A, b: B, shape: &[usize]) -> Vec<C> {
    let mut c = Tensor::filled(shape, Layout::ROW_MAJOR, C::POISON);
    run(matmul, a, b, c.view_mut()).unwrap();
    c.buffer
}

pub trait Pack: Sample {
    fn pack(weights: View<Self>, tier: Tier) -> Result<Packed<Self>, Error>;
}

macro_rules! packs {
    ($($element:ty),*) => {$(
        impl Pack for $element {
            fn pack(weights: View<Self>, tier: Tier) -> Result<Packed<Self>, Error> {
                Packed::for_tier(weights, tier)
            }
        }
    )*};
}
packs!(f32, f64, f16, bf16, u8, i8, tiermul::Complex<f32>, tiermul::Complex<f64>);
