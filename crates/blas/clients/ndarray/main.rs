//! Every product that ndarray hands to a BLAS, against plain loops. The values are small integers, so all are exact.

use std::fmt::Debug;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, LinalgScalar, ShapeBuilder, s};
use num_complex::{Complex32, Complex64};
#[cfg(feature = "tiermul-blas")]
use tiermul_blas as _;

fn plain_product<T: LinalgScalar>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    Array2::from_shape_fn((a.nrows(), b.ncols()), |(row, column)| {
        a.row(row).iter().zip(b.column(column)).fold(T::zero(), |sum, (&a, &b)| sum + a * b)
    })
}

fn check<T: LinalgScalar + PartialEq + Debug>(number: fn(i8, i8) -> T) {
    let matrix = |shape: (usize, usize), column_major| {
        Array2::from_shape_fn(shape.set_f(column_major), |(row, column)| {
            number(((3 * row + 5 * column) % 11) as i8 - 5, ((row + 2 * column) % 7) as i8 - 3)
        })
    };
    for orders in 0..8 {
        let [a, b, mut c] = [(0, (40, 50)), (1, (50, 60)), (2, (40, 60))]
            .map(|(operand, shape)| matrix(shape, orders >> operand & 1 == 1));
        let expected = plain_product(a.view(), b.view());
        assert_eq!(a.dot(&b), expected);
        assert_eq!(a.slice(s![..20, ..]).dot(&b.column(3)), expected.slice(s![..20, 3]));
        assert_eq!(a.row(2).dot(&b.column(3)), expected[[2, 3]]);
        assert_eq!(a.row(2).slice(s![..;-1]).dot(&b.column(3).slice(s![..;-1])), expected[[2, 3]]);

        let (alpha, beta) = (number(2, -1), number(-3, 2));
        let updated = expected.mapv(|sum| alpha * sum) + c.mapv(|old| beta * old);
        general_mat_mul(alpha, &a, &b, beta, &mut c);
        assert_eq!(c, updated);
    }
}

fn main() {
    check(|real, _| f32::from(real));
    check(|real, _| f64::from(real));
    check(|real, imaginary| Complex32::new(real.into(), imaginary.into()));
    check(|real, imaginary| Complex64::new(real.into(), imaginary.into()));
}
