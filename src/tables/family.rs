//! How the types of a product lead to its kernels.

use super::block_kernels::FormatKernels;
use super::direct_kernels::DirectKernels;
use super::fp8_kernels::Fp8Kernels;
use super::kernels::{Packers, RightKernels};
use super::matrix_kernels::{ByTier, MatrixKernels};
use crate::kernel::expand::ExpandPairsArgs;
use crate::layer::{Convert, Finish, FinishArgs, IntegerChecks};
use crate::operand::{Element, Kinds, Matrix};
use crate::simd::{Isa, KernelFn, Lane, Target, Vectors};
use crate::tier::arch::TIER_COUNT;
use crate::tier::portable::scalar::Scalar;

/// The kernels, by tier, for one operand on the left and the other on the right.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub left: &'static [Packers; TIER_COUNT],
    pub right: &'static [RightKernels; TIER_COUNT],
}

/// The types of a product, and its kernels.
#[derive(Clone, Copy)]
pub struct Family {
    pub kinds: Kinds,
    /// By tier, if both operands and the output are floats of the sum type.
    pub direct: Option<&'static [&'static DirectKernels; TIER_COUNT]>,
    pub finish: &'static Finishes,
    pub convert: Convert,
    /// For integer sums.
    pub integers: Option<&'static IntegerChecks>,
    pub complex: Option<&'static ComplexKernels>,
    /// For `a · b`.
    pub unswapped: Pairing,
    /// For `bᵀ · aᵀ`.
    pub swapped: Pairing,
    /// If one operand is encoded. The rest then describes the floats that it stands for.
    pub encoded: Option<&'static Encodings>,
    /// For bytes: `unswapped` and `swapped` with a left operand of the other signedness. Packed weights can't be flipped.
    pub flipped: [Pairing; 2],
    /// For bytes, and for floats that `bf16_activations` suits: unswapped, and swapped.
    pub matrices: Option<[&'static ByTier<MatrixKernels>; 2]>,
    /// For the latter: rounds packed rows of `f32`s, where no matrix instruction does.
    pub round: Option<unsafe fn(Matrix, [usize; 2])>,
}

/// The kernels for weights that are not plain numbers: by [`Stored::encoding`](crate::operand::Stored::encoding), and by tier.
pub enum Encodings {
    Blocks(&'static [FormatKernels]),
    Fp8(&'static [[Fp8Kernels; TIER_COUNT]]),
}

/// What makes a complex product into a real one.
pub struct ComplexKernels {
    pub real: &'static Family,
    pub expand: [KernelFn<ExpandPairsArgs>; TIER_COUNT],
    /// Those of a real type as large as a whole number, whose packers move it bit for bit.
    pub whole: Option<Pairing>,
}

pub type Base<T> = <T as Isa>::Base;
pub type F32<T> = <Base<T> as Vectors>::F32;

/// Says that a view of `Self` times a view of `B` can be written to a view of `C`. Either input may be packed instead.
///
/// The manual has the [table of types](https://docs.rs/crate/tiermul/latest/source/docs/products.md).
///
/// ```
/// use tiermul::{Error, Multiplies, View, ViewMut};
///
/// fn square<T: Multiplies>(a: &[T; 4], c: &mut [T; 4]) -> Result<(), Error> {
///     tiermul::matmul(View::new(a, &[2, 2])?, View::new(a, &[2, 2])?, ViewMut::new(c, &[2, 2])?)
/// }
/// ```
///
/// Any other types don't compile:
///
/// ```compile_fail,E0277
/// fn mixed(a: tiermul::View<f32>, b: tiermul::View<f64>, c: tiermul::ViewMut<f32>) {
///     let _ = tiermul::matmul(a, b, c);
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "tiermul can't multiply `{Self}` by `{B}` into `{C}`",
    note = "docs/products.md lists the types; some need the Cargo feature `half`, `int8`, `blocks` or `complex`"
)]
pub trait Multiplies<B: Element = Self, C: Element = Self>: Element {
    /// Only the types lead to their kernels, so a program links no others.
    #[doc(hidden)]
    const FAMILY: &'static Family;
}

pub type Finishes = [KernelFn<FinishArgs>; TIER_COUNT];

/// The epilogue for that type of sums, by tier.
pub const fn finishes<S: Lane>() -> Finishes {
    for_each_tier!(|T| match (Base::<T>::TILE.tuned, S::IS_FLOAT) {
        // The portable tiers would compile it alike.
        (false, _) => Scalar::enter::<Finish<S>>,
        // It takes too little of a float product's time for wider vectors to repay their code.
        (true, true) => <Base<T> as Vectors>::Narrow::enter::<Finish<S>>,
        (true, false) => Base::<T>::enter::<Finish<S>>,
    })
}
