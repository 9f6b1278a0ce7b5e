//! A user of ndarray and nalgebra who has never heard of tiermul.

use nalgebra::DMatrix;
use ndarray::{Array2, LinalgScalar};
use num_complex::Complex;

fn number(row: usize, column: usize) -> f32 {
    ((3 * row + 5 * column) % 7) as f32 - 3.0
}

fn with_ndarray<T: LinalgScalar + PartialEq>([m, k, n]: [usize; 3], of: impl Fn(f32, f32) -> T) {
    let element = |(row, column)| of(number(row, column), number(column, row));
    let (a, b) = (Array2::from_shape_fn((m, k), element), Array2::from_shape_fn((n, k), element));
    let sum = |(row, column)| (0..k).fold(T::zero(), |sum, step| sum + a[[row, step]] * b[[column, step]]);
    assert!(a.dot(&b.t()) == Array2::from_shape_fn((m, n), sum));
}

fn main() {
    with_ndarray([7, 20, 9], |real, _| real);
    with_ndarray([7, 20, 9], |real, _| f64::from(real));
    with_ndarray([7, 20, 9], Complex::new);
    with_ndarray([7, 20, 9], |real, imaginary| Complex::new(f64::from(real), f64::from(imaginary)));
    with_ndarray([200, 200, 200], |real, _| real);

    let (a, b) = (DMatrix::from_fn(11, 30, number), DMatrix::from_fn(30, 13, number));
    let expected = DMatrix::from_fn(11, 13, |row, column| a.row(row).tr_dot(&b.column(column)));
    assert_eq!(&a * &b, expected);
    assert_eq!(a.cast::<f64>() * b.cast::<f64>(), expected.cast::<f64>());
}
