//! Turns the arguments of `gemm` into tiermul's.

use core::any::{TypeId, type_name};
use core::mem::transmute_copy;
use core::ops::Neg;

use tiermul::{Complex, Gemm};

use crate::{Parallelism, c32, c64};

/// `dst = alpha·dst + beta·lhs·rhs`, where `lhs` is `m × k`, `rhs` is `k × n` and `dst` is `m × n`.
///
/// Each matrix comes with its column stride and then its row stride, in elements. Without `read_dst`, alpha counts as
/// 0. Each `conj_` flag conjugates that matrix on the right of the equation, and does nothing to real numbers.
///
/// # Panics
/// Unless `T` is `f32`, `f64`, [`c32`], [`c64`] or, with its feature, `f16`.
///
/// # Safety
/// Each matrix is aligned and lies in one allocation. The inputs are initialised, and so is `dst` with `read_dst`. The
/// elements of `dst` are distinct, and nothing else reaches them during the call.
pub unsafe fn gemm<T: 'static>(
    m: usize,
    n: usize,
    k: usize,
    dst: *mut T,
    dst_cs: isize,
    dst_rs: isize,
    read_dst: bool,
    lhs: *const T,
    lhs_cs: isize,
    lhs_rs: isize,
    rhs: *const T,
    rhs_cs: isize,
    rhs_rs: isize,
    alpha: T,
    beta: T,
    conj_dst: bool,
    conj_lhs: bool,
    conj_rhs: bool,
    parallelism: Parallelism,
) {
    let work = m.saturating_mul(n).saturating_mul(k);

    macro_rules! run_if {
        ($element:ty $(, complex of $part:ty)?) => {
            if TypeId::of::<T>() == TypeId::of::<$element>() {
                // SAFETY: `T` is this type, and the contracts agree: a scale of 0 keeps `dst` from being read.
                return unsafe {
                    let dst_scale: $element = if read_dst { transmute_copy(&alpha) } else { Default::default() };
                    let (lhs, rhs) = ((lhs.cast(), [lhs_rs, lhs_cs]), (rhs.cast(), [rhs_rs, rhs_cs]));
                    let dst = (dst.cast(), [dst_rs, dst_cs]);
                    let product = Gemm::new([m, k, n], transmute_copy(&beta), lhs, rhs, dst_scale, dst);
                    $(
                        if conj_dst && dst_scale != Complex::default() {
                            conjugate::<$part>([m, n], dst);
                        }
                        let (product, work) = (product.conjugate(conj_lhs, conj_rhs), work.saturating_mul(4));
                    )?
                    parallelism.apply(product, work).run()
                };
            }
        };
    }
    run_if!(f32);
    run_if!(f64);
    #[cfg(feature = "f16")]
    run_if!(crate::f16);
    run_if!(c32, complex of f32);
    run_if!(c64, complex of f64);
    panic!("gemm can't multiply {}", type_name::<T>());
}

/// Conjugates a matrix where it lies, since tiermul conjugates only inputs.
///
/// # Safety
/// The matrix is aligned and initialised, its elements are distinct, and nothing else reaches them.
unsafe fn conjugate<T: Copy + Neg<Output = T>>(sizes: [usize; 2], (origin, strides): (*mut Complex<T>, [isize; 2])) {
    if sizes.contains(&0) {
        return;
    }
    let [outer, inner] = if strides[0].unsigned_abs() < strides[1].unsigned_abs() { [1, 0] } else { [0, 1] };
    for line in 0..sizes[outer] as isize {
        for step in 0..sizes[inner] as isize {
            // SAFETY: the element is inside the matrix, which the caller lends.
            let number = unsafe { &mut *origin.offset(line * strides[outer] + step * strides[inner]) };
            number.im = -number.im;
        }
    }
}
