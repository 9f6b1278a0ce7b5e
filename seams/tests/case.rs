//! `C = product_scale·A·B + old_scale·C`, and what plain loops make of it.

use fastrand::Rng;
use gemm::c64;

use crate::element::Element;
use crate::matrix::Matrix;

pub struct Case<T> {
    /// `[m, k, n]`.
    pub sizes: [usize; 3],
    pub a: Matrix<T>,
    pub b: Matrix<T>,
    pub c: Matrix<T>,
    pub product_scale: T,
    pub old_scale: T,
    /// Without this C starts as NaN, as it does at an `old_scale` of 0.
    pub reads_c: bool,
    /// Of A, B and the old C.
    pub conjugated: [bool; 3],
}

impl<T: Element> Case<T> {
    /// Several cases of each triple of sizes, from empty to a few tiles.
    pub fn drawn() -> impl Iterator<Item = Self> {
        const SIZES: [usize; 5] = [0, 1, 3, 8, 37];
        let mut rng = Rng::with_seed(1);
        (0..4 * 125).map(move |index| {
            let rng = &mut rng;
            let sizes @ [m, k, n] = [1, 5, 25].map(|period| SIZES[index / period % 5]);
            let scales = [(0.0, 0.0), (1.0, 0.0), (1.0, 0.0), (-2.0, 0.0), (0.5, -1.0), (0.0, 1.0)];
            let [product_scale, old_scale] =
                [(); 2].map(|()| scales[rng.usize(..scales.len())]).map(|(re, im)| T::narrow(c64::new(re, im)));
            let (a, b, c) = (Matrix::input(rng, [m, k]), Matrix::input(rng, [k, n]), Matrix::output(rng, [m, n]));
            Self { sizes, a, b, c, product_scale, old_scale, reads_c: true, conjugated: [false; 3] }
        })
    }

    /// Large enough for threads, with strides that call for packing.
    pub fn large() -> Self {
        let rng = &mut Rng::with_seed(2);
        let sizes @ [m, k, n] = [150, 140, 130];
        let [a, b, c] = [[m, k], [k, n], [m, n]].map(|sizes| Matrix::new(rng, sizes, [2 * sizes[1] as isize, -2]));
        let [product_scale, old_scale] = [c64::new(2.0, -1.0), c64::new(-1.0, 0.5)].map(T::narrow);
        Self { sizes, a, b, c, product_scale, old_scale, reads_c: true, conjugated: [false; 3] }
    }

    /// Checks that `multiply` gives the product, and changes nothing around it.
    pub fn check(mut self, multiply: impl FnOnce(&mut Self)) {
        let [m, k, n] = self.sizes;
        let (product_scale, old_scale) = (self.product_scale.widen(), self.old_scale.widen());
        let taken = |operand: usize, number: c64| if self.conjugated[operand] { number.conj() } else { number };
        let mut expected = self.c.clone();
        for (row, column) in (0..m).flat_map(|row| (0..n).map(move |column| (row, column))) {
            let term = |step| taken(0, self.a.get(row, step)) * taken(1, self.b.get(step, column));
            let mut number = product_scale * (0..k).map(term).sum::<c64>();
            if self.reads_c && old_scale != c64::default() {
                number += old_scale * taken(2, self.c.get(row, column));
            } else {
                self.c.set(row, column, c64::new(f64::NAN, f64::NAN));
            }
            expected.set(row, column, number);
        }
        multiply(&mut self);
        let Self { sizes, a, b, c, reads_c, conjugated, .. } = self;
        assert_eq!(
            c.buffer.iter().zip(&expected.buffer).enumerate().find(|(_, (found, expected))| found != expected),
            None,
            "{sizes:?}, strides {:?}, scales {product_scale} and {old_scale}, {reads_c}, conjugated {conjugated:?}",
            [a.strides, b.strides, c.strides],
        );
    }
}
