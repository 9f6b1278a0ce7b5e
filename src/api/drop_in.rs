//! `sgemm` and its like, with the signatures of `matrixmultiply`'s.

use super::gemm::Gemm;

macro_rules! drop_ins {
    ($($(#[$gate:meta])? $name:ident: $element:ty, $of:path;)*) => {$(
        #[doc = concat!("`C = alpha·A·B + beta·C` in `", stringify!($element), "`: a [`Gemm`] with no options.")]
        ///
        /// A is `m × k`, B `k × n` and C `m × n`. Each comes with its row stride and column stride, in elements, in
        /// `matrixmultiply`'s order. With a beta of 0, C may be uninitialised; with an alpha of 0, A and B are not read.
        ///
        /// ```
        #[doc = concat!("let of = ", stringify!($of), ";")]
        /// let (a, b, mut c) = ([of(1.0), of(2.0)], [of(3.0), of(4.0)], [of(0.0)]);
        /// // SAFETY: the arrays hold a row, a column and their product.
        #[doc = concat!("unsafe { tiermul::", stringify!($name), "(1, 2, 1, of(1.0), a.as_ptr(), 2, 1, b.as_ptr(), 1, 1, of(0.0), c.as_mut_ptr(), 1, 1) };")]
        /// assert_eq!(c, [of(11.0)]);
        /// ```
        ///
        /// # Safety
        /// As for [`Gemm::run`].
        #[allow(clippy::too_many_arguments, reason = "the signature is that of `matrixmultiply`")]
        #[inline]
        $(#[$gate])?
        pub unsafe fn $name(
            m: usize, k: usize, n: usize,
            alpha: $element,
            a: *const $element, rsa: isize, csa: isize,
            b: *const $element, rsb: isize, csb: isize,
            beta: $element,
            c: *mut $element, rsc: isize, csc: isize,
        ) {
            // SAFETY: the contracts agree.
            unsafe { Gemm::new([m, k, n], alpha, (a, [rsa, csa]), (b, [rsb, csb]), beta, (c, [rsc, csc])).run() }
        }
    )*};
}

drop_ins! {
    sgemm: f32, std::convert::identity::<f32>;
    dgemm: f64, std::convert::identity::<f64>;
    #[cfg(feature = "complex")] cgemm: num_complex::Complex<f32>, tiermul::Complex::<f32>::from;
    #[cfg(feature = "complex")] zgemm: num_complex::Complex<f64>, tiermul::Complex::<f64>::from;
}
