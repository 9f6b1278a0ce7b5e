//! Weights that have been rearranged once, for a tier's kernels to read straight through.

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use crate::error::Error;
use crate::operand::{Operand, PackedView, Stored, View};
use crate::pack::{Packer, pack_weights};
use crate::support::CacheLine;
use crate::tier::Tier;
#[cfg(feature = "blocks")]
use crate::{format::Format, operand::Blocks, tables::blocks::BLOCKS};

/// Weights packed for one tier, to multiply many times. `T` is their element type, or `Format`
/// for blocks.
///
/// They take as much memory as before, plus padding of n to a panel and, for bytes, of k to a vector. They live in
/// memory only, since their layout belongs to a tier and a release.
///
/// ```
/// # use tiermul::{Packed, View, ViewMut};
/// let w = Packed::new(View::new(&[1.0_f32, 2.0, 3.0, 4.0], &[2, 2])?)?;
/// let mut y = [0.0_f32; 2];
/// tiermul::matmul(View::new(&[1.0_f32, 10.0], &[1, 2])?, w.t(), ViewMut::new(&mut y, &[1, 2])?)?;
/// assert_eq!(y, [21.0, 43.0]);
/// tiermul::matvec(w.view(), &[10.0_f32, 1.0], &mut y)?;
/// assert_eq!(y, [12.0, 34.0]);
/// # Ok::<(), tiermul::Error>(())
/// ```
///
/// It is not `Clone`, which could not report a lack of memory. Share it by reference, or in an `Arc`.
pub struct Packed<T> {
    lines: Vec<CacheLine>,
    stored: Stored,
    tier: Tier,
    weights: PhantomData<T>,
}

impl<T> Packed<T> {
    /// Packs weights of shape `[.., n, k]` for the [selected](Tier::selected) tier. The last axis is the depth,
    /// so a matrix `b[k, n]` is packed as `b.t()`.
    ///
    /// # Errors
    /// If `weights` has rank 0 or its blocks don't run along its last axis, `TIERMUL_TIER` is wrong, or the
    /// memory can't be reserved.
    pub fn new<W: Packable<Weights = T>>(weights: W) -> Result<Self, Error> {
        Self::for_tier(weights, Tier::selected()?)
    }

    /// Packs weights for the given tier, which their products then run on.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn for_tier<W: Packable<Weights = T>>(weights: W, tier: Tier) -> Result<Self, Error> {
        let packer = weights.packer(tier);
        // SAFETY: the operand borrows what its layout reaches, and the packer is the one for its type.
        let (lines, stored) = unsafe {
            pack_weights((&packer, packer.fill()), (weights.origin(), weights.planes()), &weights.stored(), tier)
        }?;
        Ok(Self { lines, stored, tier, weights: PhantomData })
    }

    /// The operand, with the shape that was packed.
    #[inline]
    pub fn view(&self) -> PackedView<'_, T> {
        PackedView { origin: &self.lines, stored: self.stored, weights: PhantomData }
    }

    /// The operand with its last two axes swapped, for the right of a product.
    #[inline]
    pub fn t(&self) -> PackedView<'_, T> {
        self.view().t()
    }

    /// The shape that was packed.
    pub fn shape(&self) -> &[usize] {
        &self.stored.layout.shape
    }

    /// The tier that its products run on.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The memory that it holds.
    pub fn size_bytes(&self) -> usize {
        size_of_val(self.lines.as_slice())
    }
}

impl<T> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Packed {{ shape: {:?}, tier: {}, bytes: {} }}", self.shape(), self.tier, self.size_bytes())
    }
}

/// An operand that [`Packed`] takes: `Blocks`, or a [`View`] of floats, complex numbers or bytes.
pub trait Packable: Operand + HasPacker {
    /// Its element type, or `Format` for blocks.
    type Weights;
}

pub trait HasPacker {
    #[doc(hidden)]
    fn packer(&self, tier: Tier) -> Packer;
}

#[cfg(feature = "blocks")]
impl Packable for Blocks<'_> {
    type Weights = Format;
}

#[cfg(feature = "blocks")]
impl HasPacker for Blocks<'_> {
    fn packer(&self, tier: Tier) -> Packer {
        Packer::Blocks(&BLOCKS.blocks[self.format as usize][tier.index()][1])
    }
}

macro_rules! packable {
    ($packer:ident: $($element:ty),*) => {$(
        impl Packable for View<'_, $element> {
            type Weights = $element;
        }

        impl HasPacker for View<'_, $element> {
            #[inline]
            fn packer(&self, tier: Tier) -> Packer {
                Packer::$packer::<$element>(tier)
            }
        }
    )*};
}

packable!(for_floats: f32, f64);
#[cfg(feature = "half")]
packable!(for_floats: half::f16, half::bf16);
#[cfg(feature = "int8")]
packable!(for_bytes: u8, i8);
#[cfg(feature = "complex")]
packable!(in_rows: num_complex::Complex<f32>, num_complex::Complex<f64>);
