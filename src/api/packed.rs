//! Weights that have been rearranged once, for a tier's kernels to read straight through.

use core::fmt;
use core::marker::PhantomData;

use super::matmul::Matmul;
use crate::error::Error;
use crate::operand::{Element, Operand, PackedView, SealedElement, View};
use crate::pack::{Contents, Packer, Share, Source, read_elements};
use crate::tier::Tier;

/// Weights packed for one tier, to multiply many times. `T` is their element type; or `Format` for blocks,
/// `Grouping` for grouped integers and `Fp8` for 8-bit floats.
///
/// They take about as much memory as before. They live in memory only,
/// since their layout belongs to a tier and a release.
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
    pub(super) contents: Contents,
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
    pub fn new<W: IntoPacked<Weights = T>>(weights: W) -> Result<Self, Error> {
        Self::for_tier(weights, Tier::selected()?)
    }

    /// Packs weights for the given tier, which their products then run on.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn for_tier<W: IntoPacked<Weights = T>>(weights: W, tier: Tier) -> Result<Self, Error> {
        // SAFETY: this thread does every item.
        let contents = unsafe { W::pack(&weights, tier, &|count, _, work| work(0..count)) }?;
        Ok(Self { contents, tier, weights: PhantomData })
    }

    /// The operand, with the shape that was packed.
    #[inline]
    pub fn view(&self) -> PackedView<'_, T> {
        let Contents { lines, stored, order } = &self.contents;
        PackedView { origin: lines, stored: *stored, order, weights: PhantomData }
    }

    /// The operand with its last two axes swapped, for the right of a product.
    #[inline]
    pub fn t(&self) -> PackedView<'_, T> {
        self.view().t()
    }

    /// The shape that was packed.
    pub fn shape(&self) -> &[usize] {
        &self.contents.stored.layout.shape
    }

    /// The tier that its products run on.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The memory that it holds.
    pub fn size_bytes(&self) -> usize {
        size_of_val(self.contents.lines.as_slice()) + size_of_val(self.contents.order.as_slice())
    }
}

impl<T: Element> Packed<T> {
    /// Copies one row out again, such as an embedding that is tied to the output layer. Rows are counted over all axes
    /// but the last.
    ///
    /// # Errors
    /// If there is no such row, or `elements` is not exactly as long.
    pub fn copy_row(&self, row: usize, elements: &mut [T]) -> Result<(), Error> {
        // SAFETY: only views of `T` are packed as `T`.
        unsafe { read_elements(&self.contents, row, elements) }
    }
}

impl Matmul<'_> {
    /// [`Packed::new`], for this tier and with these threads.
    ///
    /// # Errors
    /// As for that, and if the threads are 0.
    pub fn pack<W: IntoPacked>(&self, weights: W) -> Result<Packed<W::Weights>, Error> {
        let (tier, threads) = self.0.tier_and_threads()?;
        let share: Share<'_> = &|count, bytes, work| threads.for_work(bytes as u64).share_ranges(count, work);
        // SAFETY: the threads do every item once, and end before this does.
        Ok(Packed { contents: unsafe { W::pack(&weights, tier, share) }?, tier, weights: PhantomData })
    }
}

impl<T> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Packed {{ shape: {:?}, tier: {}, bytes: {} }}", self.shape(), self.tier, self.size_bytes())
    }
}

/// An operand that [`Packed`] takes: `Blocks`, or a [`View`] of floats, complex numbers or bytes.
pub trait Packable: Operand + Packs {
    /// Its element type, or `Format` for blocks.
    type Weights;
}

/// All that [`Packed`] takes: what is [`Packable`], and `GroupedWeights` and `Fp8Weights`, which multiply in no other way.
pub trait IntoPacked: Packs {
    /// What they are packed as.
    type Weights;
}

impl<W: Packable> IntoPacked for W {
    type Weights = <W as Packable>::Weights;
}

pub trait Packs {
    /// # Safety
    /// `share` has each item done exactly once before it returns.
    #[doc(hidden)]
    unsafe fn pack(weights: &Self, tier: Tier, share: Share<'_>) -> Result<Contents, Error>;
}

macro_rules! packable {
    ($($element:ty: $packer:expr),*) => {$(
        impl Packable for View<'_, $element> {
            type Weights = $element;
        }

        impl Packs for View<'_, $element> {
            #[inline]
            unsafe fn pack(weights: &Self, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
                // SAFETY: the view borrows what its layout reaches, and the packer is the one for its type.
                unsafe { $packer(tier).pack(<$element>::KIND, &Source::new(weights), tier, share) }
            }
        }
    )*};
}

packable!(f32: Packer::for_floats::<f32>, f64: Packer::for_floats::<f64>);
#[cfg(feature = "half")]
packable!(half::f16: Packer::for_floats::<half::f16>, half::bf16: Packer::for_floats::<half::bf16>);
#[cfg(feature = "int8")]
packable!(u8: Packer::for_bytes::<u8>, i8: Packer::for_bytes::<i8>);
#[cfg(feature = "complex")]
packable!(num_complex::Complex<f32>: |_| Packer::Rows, num_complex::Complex<f64>: |_| Packer::Rows);
