//! `ndarray`'s arrays and views, and their product as a new array.

use alloc::vec::Vec;

use ndarray::{Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, DimMax, Dimension};
use ndarray::{Ix1, Ix2, Ix3, Ix4, Ix5, Ix6, IxDyn};

use super::matmul::matmul;
use super::product::Product;
use crate::error::{Cause, Error};
use crate::operand::{Element, Layout, SealedOperand, View, ViewMut};
use crate::plan::operands::product_shape;
use crate::support::reserve;

/// Any view of up to 8 axes, with no copy.
///
/// ```
/// use ndarray::{Array2, array, s};
/// use tiermul::{Matmul, View, ViewMut};
///
/// let (a, mut c) = (array![[1.0_f32, 2.0], [3.0, 4.0]], Array2::<f32>::ones((2, 2)));
/// let mirrored = a.slice(s![.., ..;-1]);
/// Matmul::new().beta(1.0).run(View::try_from(&a)?, View::try_from(mirrored)?, ViewMut::try_from(&mut c)?)?;
/// assert_eq!(c, a.dot(&mirrored) + 1.0);
/// # Ok::<(), tiermul::Error>(())
/// ```
impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for View<'a, T> {
    type Error = Error;

    #[inline]
    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self, Error> {
        // SAFETY: the array lends its elements, which are initialised and in one allocation, for `'a`.
        unsafe { Self::from_raw_parts(array.as_ptr(), array.shape(), array.strides()) }
    }
}

/// Any mutable view of up to 8 axes, with no copy.
impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for ViewMut<'a, T> {
    type Error = Error;

    #[inline]
    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self, Error> {
        // SAFETY: as for `View`, and the array was the only way to its elements.
        unsafe { Self::from_raw_parts(array.as_mut_ptr(), array.shape(), array.strides()) }
    }
}

macro_rules! borrowed_arrays {
    ($($array:ty $(: $data:ident, $data_mut:ident)?;)*) => {$(
        impl<'a, T: Element, $(S: $data<Elem = T>,)? D: Dimension> TryFrom<&'a $array> for View<'a, T> {
            type Error = Error;

            #[inline]
            fn try_from(array: &'a $array) -> Result<Self, Error> {
                // SAFETY: as for a view, which for a dynamic shape would have to allocate.
                unsafe { Self::from_raw_parts(array.as_ptr(), array.shape(), array.strides()) }
            }
        }

        impl<'a, T: Element, $(S: $data_mut<Elem = T>,)? D: Dimension> TryFrom<&'a mut $array> for ViewMut<'a, T> {
            type Error = Error;

            #[inline]
            fn try_from(array: &'a mut $array) -> Result<Self, Error> {
                // First, since it gives a shared array elements of its own, and perhaps other strides.
                let origin = array.as_mut_ptr();
                // SAFETY: as for a view, and the borrow is mutable.
                unsafe { Self::from_raw_parts(origin, array.shape(), array.strides()) }
            }
        }
    )*};
}

borrowed_arrays! {
    ArrayRef<T, D>;
    ArrayBase<S, D>: Data, DataMut;
}

/// The dimension of the product of an array of dimension `Self` and one of dimension `Right`.
pub trait ProductDim<Right: Dimension>: Dimension {
    /// The larger of the two, or the other one less an axis if one is a vector.
    type Output: Dimension;
}

macro_rules! product_dims {
    ($($dim:ident)*) => {
        impl ProductDim<Ix1> for Ix1 {
            type Output = <Ix1 as Dimension>::Smaller;
        }
        product_dims!([$($dim)*] [$($dim)*]);
    };
    ([$($left:ident)*] $rights:tt) => {$(
        impl ProductDim<Ix1> for $left {
            type Output = <$left as Dimension>::Smaller;
        }
        impl ProductDim<$left> for Ix1 {
            type Output = <$left as Dimension>::Smaller;
        }
        product_dims!($left: $rights);
    )*};
    ($left:ident: [$($right:ident)*]) => {$(
        impl ProductDim<$right> for $left {
            type Output = <$left as DimMax<$right>>::Output;
        }
    )*};
}

product_dims!(Ix2 Ix3 Ix4 Ix5 Ix6 IxDyn);

/// `a · b` as a new array, batched and broadcast as NumPy's `matmul` is.
///
/// ```
/// let (stack, weights) = (ndarray::Array3::<f32>::ones((10, 2, 3)), ndarray::Array2::ones((3, 4)));
/// let product = tiermul::matmul_ndarray(&stack, &weights)?;
/// assert_eq!(product, ndarray::Array3::from_elem((10, 2, 4), 3.0));
/// # Ok::<(), tiermul::Error>(())
/// ```
///
/// For other types and for options, convert the arrays to views and call [`Matmul::run`](crate::Matmul::run).
///
/// # Errors
/// If the shapes don't fit together, or there is no memory for the result.
pub fn matmul_ndarray<T, D, E>(
    a: &ArrayRef<T, D>,
    b: &ArrayRef<T, E>,
) -> Result<Array<T, <D as ProductDim<E>>::Output>, Error>
where
    T: Element,
    D: ProductDim<E>,
    E: Dimension,
    for<'a> View<'a, T>: Product<View<'a, T>, T>,
{
    let (a, b) = (View::try_from(a)?, View::try_from(b)?);
    a.stored().check("a", false)?;
    b.stored().check("b", true)?;
    let shape = product_shape(&a.layout, &b.layout, false)?;
    let (len, mut elements) = (Layout::row_major("output", &shape)?.len(), Vec::new());
    reserve(&mut elements, len).map_err(Error::memory)?;
    matmul(a, b, ViewMut::uninit(&mut elements.spare_capacity_mut()[..len], &shape)?)?;
    // SAFETY: a product that succeeds has initialised all of its output.
    unsafe { elements.set_len(len) };
    let mut dimension = <D as ProductDim<E>>::Output::zeros(shape.len());
    shape.iter().enumerate().for_each(|(axis, &size)| dimension[axis] = size);
    // ndarray also limits the sizes of an empty array's other axes.
    Array::from_shape_vec(dimension, elements).map_err(|_| Cause::Size { of: "output", shape }.into())
}
