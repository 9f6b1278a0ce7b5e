//! The interface of `matrixmultiply` 0.3 on tiermul's kernels, for `[patch.crates-io]`.

#![no_std]
#![allow(clippy::too_many_arguments, reason = "the signatures are the original's")]

#[cfg(feature = "threading")]
extern crate std;

#[cfg(feature = "threading")]
mod threads;

#[cfg(feature = "cgemm")]
use tiermul::Complex;
use tiermul::{Gemm, GemmElement};

/// How [`cgemm`] and [`zgemm`] take an input.
#[cfg(feature = "cgemm")]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum CGemmOption {
    /// As it is.
    Standard,
}

macro_rules! products {
    ($($(#[$gate:meta])? $name:ident($($option:ident),*): $given:ty => $element:ty;)*) => {$(
        #[doc = concat!("`C = alpha·A·B + beta·C` in `", stringify!($element), "`.")]
        ///
        /// A is `m × k`, B `k × n` and C `m × n`. Each comes with its row stride and its column stride, in elements.
        ///
        /// # Safety
        /// Each matrix is aligned and lies in one allocation. A and B are initialised, and so is C unless beta is 0.
        /// The elements of C are distinct, and nothing else reaches them during the call.
        $(#[$gate])?
        pub unsafe fn $name(
            $($option: CGemmOption,)*
            m: usize, k: usize, n: usize,
            alpha: $given,
            a: *const $given, rsa: isize, csa: isize,
            b: *const $given, rsb: isize, csb: isize,
            beta: $given,
            c: *mut $given, rsc: isize, csc: isize,
        ) {
            const { assert!(align_of::<$given>() == align_of::<$element>()) };
            $(let CGemmOption::Standard = $option;)*
            let (a, b, c) = ((a.cast(), [rsa, csa]), (b.cast(), [rsb, csb]), (c.cast(), [rsc, csc]));
            // SAFETY: the contracts agree. The two types are the same, or a pair and the `repr(C)` struct of its parts.
            unsafe {
                let [alpha, beta] = [alpha, beta].as_ptr().cast::<[$element; 2]>().read();
                run(Gemm::new([m, k, n], alpha, a, b, beta, c));
            }
        }
    )*};
}

products! {
    sgemm(): f32 => f32;
    dgemm(): f64 => f64;
    #[cfg(feature = "cgemm")] cgemm(flaga, flagb): [f32; 2] => Complex<f32>;
    #[cfg(feature = "cgemm")] zgemm(flaga, flagb): [f64; 2] => Complex<f64>;
}

/// This has the contract of [`Gemm::run`].
#[inline(always)]
unsafe fn run<T: GemmElement>(product: Gemm<'_, T>) {
    #[cfg(feature = "threading")]
    let product = product.threads(threads::count());
    // SAFETY: the contracts agree.
    unsafe { product.run() }
}
