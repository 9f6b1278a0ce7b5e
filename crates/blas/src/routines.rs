//! The column-major routines behind both ABIs: the reference's checks, in its order, and its quick returns.

use std::ffi::c_int;

use tiermul::{Error, View, ViewMut};

use crate::settings;

/// A bad argument's position in the Fortran routine, from 1.
pub struct BadArgument(pub c_int);

type Kernel<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

/// An origin, and its row and column strides.
type Strided<Pointer> = (Pointer, [isize; 2]);

pub trait Real: Copy + PartialEq + From<u8> {
    /// Needs no scratch, but can't be told a thread count.
    const GEMM: Kernel<Self>;

    /// The product with this library's settings. If it fails, it has written nothing.
    ///
    /// # Safety
    /// As for [`tiermul::dgemm`].
    unsafe fn attempt(
        sizes: [usize; 3],
        alpha: Self,
        a: Strided<*const Self>,
        b: Strided<*const Self>,
        beta: Self,
        c: Strided<*mut Self>,
    ) -> Result<(), Error>;
}

macro_rules! reals {
    ($($float:ty: $gemm:path),*) => {$(
        impl Real for $float {
            const GEMM: Kernel<Self> = $gemm;

            unsafe fn attempt(
                [m, k, n]: [usize; 3],
                alpha: Self,
                a: Strided<*const Self>,
                b: Strided<*const Self>,
                beta: Self,
                c: Strided<*mut Self>,
            ) -> Result<(), Error> {
                // SAFETY: the caller lends all three matrices.
                unsafe {
                    settings::matmul().alpha(f64::from(alpha)).beta(f64::from(beta)).run(
                        View::from_raw_parts(a.0, &[m, k], &a.1)?,
                        View::from_raw_parts(b.0, &[k, n], &b.1)?,
                        ViewMut::from_raw_parts(c.0, &[m, n], &c.1)?,
                    )
                }
            }
        }
    )*};
}

reals!(f32: tiermul::sgemm, f64: tiermul::dgemm);

#[derive(Clone, Copy, PartialEq)]
pub enum Transpose {
    No,
    Yes,
}

impl Transpose {
    pub fn flipped(self) -> Self {
        if self == Self::No { Self::Yes } else { Self::No }
    }
}

/// `C = alpha·op(A)·op(B) + beta·C`. Each matrix comes with its leading dimension.
///
/// # Safety
/// As for [`dgemm_`](crate::fortran::dgemm_).
#[inline]
pub unsafe fn gemm<T: Real>(
    [trans_a, trans_b]: [Option<Transpose>; 2],
    [m, n, k]: [c_int; 3],
    alpha: T,
    (a, lda): (*const T, c_int),
    (b, ldb): (*const T, c_int),
    beta: T,
    (c, ldc): (*mut T, c_int),
) -> Result<(), BadArgument> {
    let (trans_a, trans_b) = (trans_a.ok_or(BadArgument(1))?, trans_b.ok_or(BadArgument(2))?);
    let (m, n, k) = (size(m, 3)?, size(n, 4)?, size(k, 5)?);
    let a = (a, strides(trans_a, [m, k], lda, 8)?);
    let b = (b, strides(trans_b, [k, n], ldb, 10)?);
    let c = (c, strides(Transpose::No, [m, n], ldc, 13)?);
    if m > 0 && n > 0 {
        // SAFETY: the caller lends these matrices, and the check of `ldc` keeps the elements of C distinct.
        unsafe { multiply([m, k, n], alpha, a, b, beta, c) };
    }
    Ok(())
}

/// `y = alpha·op(A)·x + beta·y`. The matrix comes with its leading dimension, and each vector with its increment.
///
/// # Safety
/// As for [`dgemv_`](crate::fortran::dgemv_).
#[inline]
pub unsafe fn gemv<T: Real>(
    trans: Option<Transpose>,
    [m, n]: [c_int; 2],
    alpha: T,
    (a, lda): (*const T, c_int),
    (x, incx): (*const T, c_int),
    beta: T,
    (y, incy): (*mut T, c_int),
) -> Result<(), BadArgument> {
    let trans = trans.ok_or(BadArgument(1))?;
    let (m, n) = (size(m, 2)?, size(n, 3)?);
    let [rows, depth] = if trans == Transpose::No { [m, n] } else { [n, m] };
    let a = (a, strides(trans, [rows, depth], lda, 6)?);
    let (incx, incy) = (increment(incx, 8)?, increment(incy, 11)?);
    // Unlike gemm, an empty sum leaves the output unscaled.
    if rows > 0 && depth > 0 {
        let x = (x.wrapping_offset(first_element(depth, incx)), [incx, 1]);
        let y = (y.wrapping_offset(first_element(rows, incy)), [incy, 1]);
        // SAFETY: the caller lends these operands, and the check of `incy` keeps the elements of y distinct.
        unsafe { multiply([rows, depth, 1], alpha, a, x, beta, y) };
    }
    Ok(())
}

/// # Safety
/// As for [`tiermul::dgemm`], except that operands which the result doesn't depend on may be anything.
#[inline]
unsafe fn multiply<T: Real>(
    [m, k, n]: [usize; 3],
    alpha: T,
    a: Strided<*const T>,
    b: Strided<*const T>,
    beta: T,
    c: Strided<*mut T>,
) {
    // C programs pass null for inputs that aren't read.
    let (zero, empty) = (T::from(0), (std::ptr::dangling(), [1, 1]));
    let (k, alpha, a, b) = if alpha != zero && k > 0 { (k, alpha, a, b) } else { (0, zero, empty, empty) };
    if k == 0 && beta == T::from(1) {
        return;
    }
    // SAFETY: the contracts agree, and inputs that may be anything have been replaced by empty ones.
    unsafe {
        if T::attempt([m, k, n], alpha, a, b, beta, c).is_err() {
            let ((a, [rsa, csa]), (b, [rsb, csb]), (c, [rsc, csc])) = (a, b, c);
            T::GEMM(m, k, n, alpha, a, rsa, csa, b, rsb, csb, beta, c, rsc, csc);
        }
    }
}

#[inline]
fn size(value: c_int, position: c_int) -> Result<usize, BadArgument> {
    usize::try_from(value).map_err(|_| BadArgument(position))
}

/// The row and column strides of an operand whose shape, after any transpose, is `rows × columns`.
#[inline]
fn strides(
    trans: Transpose,
    [rows, columns]: [usize; 2],
    leading: c_int,
    position: c_int,
) -> Result<[isize; 2], BadArgument> {
    let (stored_rows, strides) = match trans {
        Transpose::No => (rows, [1, leading as isize]),
        Transpose::Yes => (columns, [leading as isize, 1]),
    };
    if size(leading, position)? >= stored_rows.max(1) { Ok(strides) } else { Err(BadArgument(position)) }
}

#[inline]
fn increment(value: c_int, position: c_int) -> Result<isize, BadArgument> {
    if value == 0 { Err(BadArgument(position)) } else { Ok(value as isize) }
}

/// BLAS points at a vector's lowest address, so one with a negative increment starts at the far end.
#[inline]
fn first_element(length: usize, increment: isize) -> isize {
    (1 - length as isize).wrapping_mul(increment.min(0))
}
