//! The stand-in for `matrixmultiply`. `../check` tests its variable, which a process reads once.

macro_rules! tests {
    ($($routine:ident($($option:expr),*): $type:ty;)*) => {$(
        mod $routine {
            use crate::allocator::exhausted;
            use crate::case::Case;

            fn multiply(case: &mut Case<$type>) {
                let Case { sizes: [m, k, n], a, b, c, product_scale, old_scale, .. } = case;
                // SAFETY: each matrix lies in its own buffer, and the elements of C are distinct.
                unsafe {
                    matrixmultiply::$routine(
                        $($option,)* *m, *k, *n, *product_scale,
                        a.origin(), a.strides[0], a.strides[1],
                        b.origin(), b.strides[0], b.strides[1],
                        *old_scale, c.origin(), c.strides[0], c.strides[1],
                    );
                }
            }

            #[test]
            fn any_sizes_strides_and_scales() {
                Case::drawn().for_each(|case| case.check(multiply));
            }

            #[test]
            fn on_threads() {
                Case::large().check(multiply);
            }

            #[test]
            fn without_memory() {
                Case::large().check(|case| exhausted(|| multiply(case)));
            }
        }
    )*};
}

const STANDARD: matrixmultiply::CGemmOption = matrixmultiply::CGemmOption::Standard;

tests! {
    sgemm(): f32;
    dgemm(): f64;
    cgemm(super::STANDARD, super::STANDARD): [f32; 2];
    zgemm(super::STANDARD, super::STANDARD): [f64; 2];
}
