//! The four types of BLAS.

use tiermul::{Complex, GemmElement};

pub type C32 = Complex<f32>;
pub type C64 = Complex<f64>;

pub trait Number: GemmElement + Copy + PartialEq {
    /// A number is [`PARTS`](Self::PARTS) of these, side by side.
    type Part: Number;

    const ZERO: Self;
    const ONE: Self;
    const PARTS: usize = size_of::<Self>() / size_of::<Self::Part>();
    const IS_COMPLEX: bool = Self::PARTS == 2;

    /// `x·y`, or `conj(x)·y`, where `products[i][j]` is part `i` of x times part `j` of y.
    fn from_products_of_parts(products: [[Self::Part; 2]; 2], conjugates: bool) -> Self;
}

/// A CBLAS routine's alpha or beta: a real one comes by value, and a complex one by address.
pub trait Scalar<T> {
    /// # Safety
    /// An address is valid.
    unsafe fn value(self) -> T;
}

macro_rules! numbers {
    ($($real:ty),*) => {$(
        impl Number for $real {
            type Part = $real;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline]
            fn from_products_of_parts(products: [[$real; 2]; 2], _conjugates: bool) -> Self {
                products[0][0]
            }
        }

        impl Number for Complex<$real> {
            type Part = $real;

            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);

            #[inline]
            fn from_products_of_parts([[re_re, re_im], [im_re, im_im]]: [[$real; 2]; 2], conjugates: bool) -> Self {
                let [im_re, im_im] = if conjugates { [-im_re, -im_im] } else { [im_re, im_im] };
                Self::new(re_re - im_im, re_im + im_re)
            }
        }

        impl Scalar<$real> for $real {
            #[inline]
            unsafe fn value(self) -> $real {
                self
            }
        }

        impl Scalar<Complex<$real>> for *const Complex<$real> {
            #[inline]
            unsafe fn value(self) -> Complex<$real> {
                // SAFETY: the caller vouches for the address.
                unsafe { *self }
            }
        }
    )*};
}

numbers!(f32, f64);
