//! `nalgebra`'s matrices, vectors and views.

use nalgebra::{Dim, Matrix, MatrixView, MatrixViewMut, Scalar, Storage, StorageMut};

use crate::error::Error;
use crate::operand::{Element, View, ViewMut};

/// Any matrix, vector or view, with no copy. The view has rank 2.
///
/// ```
/// use nalgebra::{Matrix2, Vector2};
/// use tiermul::{View, ViewMut};
///
/// let (a, x, mut y) = (Matrix2::new(1.0, 2.0, 3.0, 4.0), Vector2::new(1.0, -1.0), Vector2::<f64>::zeros());
/// tiermul::matmul(View::try_from(&a)?, View::try_from(&x)?, ViewMut::try_from(&mut y)?)?;
/// assert_eq!(y, a * x);
/// # Ok::<(), tiermul::Error>(())
/// ```
impl<'a, T: Element + Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> TryFrom<&'a Matrix<T, R, C, S>> for View<'a, T> {
    type Error = Error;

    #[inline]
    fn try_from(matrix: &'a Matrix<T, R, C, S>) -> Result<Self, Error> {
        let (shape, strides) = layout(matrix);
        // SAFETY: a `Storage` has an initialised element at each of these places, and the matrix is borrowed.
        unsafe { Self::from_raw_parts(matrix.as_ptr(), &shape, &strides) }
    }
}

/// Any mutable matrix, vector or view whose rows and columns don't interleave, with no copy.
impl<'a, T: Element + Scalar, R: Dim, C: Dim, S: StorageMut<T, R, C>> TryFrom<&'a mut Matrix<T, R, C, S>>
    for ViewMut<'a, T>
{
    type Error = Error;

    #[inline]
    fn try_from(matrix: &'a mut Matrix<T, R, C, S>) -> Result<Self, Error> {
        let (shape, strides) = layout(matrix);
        // SAFETY: as for `View`, and the borrow is mutable.
        unsafe { Self::from_raw_parts(matrix.as_mut_ptr(), &shape, &strides) }
    }
}

impl<'a, T: Element + Scalar, R: Dim, C: Dim, RS: Dim, CS: Dim> TryFrom<MatrixView<'a, T, R, C, RS, CS>>
    for View<'a, T>
{
    type Error = Error;

    #[inline]
    fn try_from(view: MatrixView<'a, T, R, C, RS, CS>) -> Result<Self, Error> {
        let (shape, strides) = layout(&view);
        // SAFETY: the view lends an initialised element at each of these places for `'a`.
        unsafe { Self::from_raw_parts(view.as_ptr(), &shape, &strides) }
    }
}

impl<'a, T: Element + Scalar, R: Dim, C: Dim, RS: Dim, CS: Dim> TryFrom<MatrixViewMut<'a, T, R, C, RS, CS>>
    for ViewMut<'a, T>
{
    type Error = Error;

    #[inline]
    fn try_from(mut view: MatrixViewMut<'a, T, R, C, RS, CS>) -> Result<Self, Error> {
        let (shape, strides) = layout(&view);
        // SAFETY: as for `View`, and the view was the only way to its elements.
        unsafe { Self::from_raw_parts(view.as_mut_ptr(), &shape, &strides) }
    }
}

/// A stride that wraps belongs to an axis that is never stepped along, or the matrix wouldn't fit in memory.
#[inline]
fn layout<T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>>(matrix: &Matrix<T, R, C, S>) -> ([usize; 2], [isize; 2]) {
    (matrix.shape().into(), <[usize; 2]>::from(matrix.strides()).map(usize::cast_signed))
}
