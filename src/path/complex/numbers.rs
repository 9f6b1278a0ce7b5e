//! Takes complex numbers apart for the real kernels, and puts their sums together.

use crate::layer::ComplexSteps;
use crate::operand::{Kind, Matrix};
use crate::simd::Lane;

/// The sides of the real product that are twice the complex one's.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubled {
    ColumnsAndDepth,
    RowsAndDepth,
    RowsAndColumns,
}

impl Doubled {
    /// For the rows, the columns and the depth.
    #[inline]
    pub fn factors(self) -> [usize; 3] {
        match self {
            Self::ColumnsAndDepth => [1, 2, 2],
            Self::RowsAndDepth => [2, 1, 2],
            Self::RowsAndColumns => [2, 2, 1],
        }
    }
}

#[inline(always)]
fn sign<T: Lane>(negates: bool) -> T {
    T::from_f64(if negates { -1.0 } else { 1.0 })
}

/// Makes two real rows of each complex one: of the left operand if the rows are doubled, and else of the right one.
///
/// # Safety
/// That many rows and steps of `source` are readable, and their doubles are writable in the contiguous rows of `target`.
/// Their parts are of type `sum`.
pub unsafe fn expand(
    sum: Kind,
    doubled: Doubled,
    conjugated: [bool; 2],
    source: Matrix,
    target: Matrix,
    sizes: [usize; 2],
) {
    unsafe fn typed<T: Lane>(
        doubled: Doubled,
        [left, right]: [bool; 2],
        source: Matrix,
        target: Matrix,
        [rows, depth]: [usize; 2],
    ) {
        let [left, right, crossed] = [left, right, left == right].map(sign::<T>);
        for row in 0..rows {
            let [upper, lower] = [0, 1].map(|part| target.at(2 * row + part, 0).start.cast::<T>());
            for step in 0..depth {
                // SAFETY: the number and its places are the caller's.
                unsafe {
                    let [real, imaginary] = source.at(row, step).start.cast::<[T; 2]>().read();
                    let [first, second] = match doubled {
                        Doubled::ColumnsAndDepth => {
                            [[real, imaginary.times(right)], [imaginary.times(crossed), real.times(left)]]
                        }
                        Doubled::RowsAndDepth => {
                            [[real, imaginary.times(crossed)], [imaginary.times(left), real.times(right)]]
                        }
                        Doubled::RowsAndColumns => {
                            upper.add(step).write(real);
                            lower.add(step).write(imaginary.times(left));
                            continue;
                        }
                    };
                    upper.cast::<[T; 2]>().add(step).write(first);
                    lower.cast::<[T; 2]>().add(step).write(second);
                }
            }
        }
    }
    // SAFETY: the type is that of the parts.
    unsafe { (if sum == Kind::F32 { typed::<f32> } else { typed::<f64> })(doubled, conjugated, source, target, sizes) }
}

/// Writes `alpha · sums + beta · output` for that many rows and columns of complex numbers.
///
/// # Safety
/// Their real sums are readable in contiguous rows. The output is writable, and readable unless beta is 0. The parts
/// are of type `sum`.
pub unsafe fn store(
    sum: Kind,
    doubled: Doubled,
    steps: &ComplexSteps,
    sums: Matrix,
    output: Matrix,
    sizes: [usize; 2],
) {
    unsafe fn typed<T: Lane>(
        doubled: Doubled,
        steps: &ComplexSteps,
        sums: Matrix,
        output: Matrix,
        [rows, columns]: [usize; 2],
    ) {
        let [right, negated] = [steps.conjugated[1], !steps.conjugated[1]].map(sign::<T>);
        let (alpha, beta) = (Factor::<T>::new(steps.alpha), Factor::new(steps.beta));
        for row in 0..rows {
            let first = row * doubled.factors()[0];
            let [upper, lower] = [first, first + 1].map(|row| sums.at(row, 0).start.cast::<T>());
            for column in 0..columns {
                let place = output.at(row, column).start.cast::<[T; 2]>();
                // SAFETY: these sums and this place are the caller's. Being volatile keeps the read inside its branch.
                unsafe {
                    let sum = match doubled {
                        Doubled::ColumnsAndDepth => upper.cast::<[T; 2]>().add(column).read(),
                        Doubled::RowsAndDepth => [upper.add(column).read(), lower.add(column).read()],
                        Doubled::RowsAndColumns => {
                            let [by_real, by_imaginary] =
                                [upper, lower].map(|row| row.cast::<[T; 2]>().add(column).read());
                            [
                                by_real[0].plus(by_imaginary[1].times(negated)),
                                by_real[1].times(right).plus(by_imaginary[0]),
                            ]
                        }
                    };
                    let product = alpha.times(sum);
                    if steps.beta == [0.0; 2] {
                        place.write(product);
                    } else {
                        let old = beta.times([0, 1].map(|part| place.cast::<T>().add(part).read_volatile()));
                        place.write([product[0].plus(old[0]), product[1].plus(old[1])]);
                    }
                }
            }
        }
    }
    // SAFETY: the type is that of the parts.
    unsafe { (if sum == Kind::F32 { typed::<f32> } else { typed::<f64> })(doubled, steps, sums, output, sizes) }
}

/// Alpha or beta. A part that is 0 multiplies nothing, so that a real factor makes no NaN of an infinity.
#[derive(Clone, Copy)]
enum Factor<T> {
    Real(T),
    Imaginary(T),
    Both(T, T),
}

impl<T: Lane> Factor<T> {
    fn new([real, imaginary]: [f64; 2]) -> Self {
        match (real, imaginary) {
            (_, 0.0) => Self::Real(T::from_f64(real)),
            (0.0, _) => Self::Imaginary(T::from_f64(imaginary)),
            _ => Self::Both(T::from_f64(real), T::from_f64(imaginary)),
        }
    }

    #[inline(always)]
    fn times(self, [real, imaginary]: [T; 2]) -> [T; 2] {
        let turned = |by: T| [imaginary.times(by).times(sign(true)), real.times(by)];
        match self {
            Self::Real(by) => [real.times(by), imaginary.times(by)],
            Self::Imaginary(by) => turned(by),
            Self::Both(by, turning) => {
                [real.times(by).plus(turned(turning)[0]), imaginary.times(by).plus(turned(turning)[1])]
            }
        }
    }
}
