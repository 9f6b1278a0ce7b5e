//! Operands of small integers in the layouts of BLAS, and their exact products by plain loops.

use std::ffi::c_int;

use fastrand::Rng;
use tiermul_blas::Complex;

/// Holds a number of any type.
pub type Wide = Complex<f64>;

pub const NAN: Wide = Wide::new(f64::NAN, f64::NAN);

pub trait Element: Copy {
    /// How CBLAS takes alpha and beta.
    type Scalar;

    /// A real type drops the imaginary part.
    fn narrow(value: Wide) -> Self;
    fn widen(self) -> Wide;
    fn scalar(&self) -> Self::Scalar;
}

macro_rules! elements {
    ($($real:ty),*) => {$(
        impl Element for $real {
            type Scalar = Self;

            fn narrow(value: Wide) -> Self {
                value.re as $real
            }

            fn widen(self) -> Wide {
                Wide::new(self.into(), 0.0)
            }

            fn scalar(&self) -> Self {
                *self
            }
        }

        impl Element for Complex<$real> {
            type Scalar = *const Self;

            fn narrow(value: Wide) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }

            fn widen(self) -> Wide {
                Wide::new(self.re.into(), self.im.into())
            }

            fn scalar(&self) -> *const Self {
                self
            }
        }
    )*};
}

elements!(f32, f64);

/// A matrix or vector in a buffer. The gaps hold NaN, which spoils any sum that reads it.
#[derive(Clone)]
pub struct Stored<T> {
    pub buffer: Vec<T>,
    /// The leading dimension or the increment.
    pub step: c_int,
    first: c_int,
    strides: [c_int; 2],
    conjugated: bool,
}

impl<T: Element> Stored<T> {
    pub fn matrix(rng: &mut Rng, [rows, columns]: [c_int; 2], row_major: bool) -> Self {
        let step = if row_major { columns } else { rows }.max(1) + rng.i32(0..3);
        Self::new(rng, [rows, columns], 0, if row_major { [step, 1] } else { [1, step] }, step)
    }

    /// A column, with one of those increments.
    pub fn vector(rng: &mut Rng, length: c_int, increments: &[c_int]) -> Self {
        let step = *rng.choice(increments).unwrap();
        Self::new(rng, [length, 1], if step < 0 { (length - 1) * -step } else { 0 }, [step, 0], step)
    }

    fn new(rng: &mut Rng, shape: [c_int; 2], first: c_int, strides: [c_int; 2], step: c_int) -> Self {
        let buffer = vec![T::narrow(NAN); (shape[0] * strides[0].abs() + shape[1] * strides[1] + 1) as usize];
        let mut stored = Self { buffer, step, first, strides, conjugated: false };
        for position in positions(shape) {
            stored.set(position, Wide::new(rng.i8(-4..=4).into(), rng.i8(-4..=4).into()));
        }
        stored
    }

    pub fn transposed(&self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self.clone() }
    }

    /// Changes what [`at`](Self::at) gives, and not the buffer.
    pub fn conjugated_if(self, conjugates: bool) -> Self {
        Self { conjugated: self.conjugated != conjugates, ..self }
    }

    fn index(&self, [row, column]: [c_int; 2]) -> usize {
        (self.first + row * self.strides[0] + column * self.strides[1]) as usize
    }

    pub fn at(&self, position: [c_int; 2]) -> Wide {
        let value = self.buffer[self.index(position)].widen();
        if self.conjugated { value.conj() } else { value }
    }

    pub fn set(&mut self, position: [c_int; 2], value: Wide) {
        let index = self.index(position);
        self.buffer[index] = T::narrow(value);
    }

    /// The whole buffer, with `None` for NaN.
    pub fn values(&self) -> Vec<Option<Wide>> {
        self.buffer.iter().map(|value| Some(value.widen()).filter(|value| !value.is_nan())).collect()
    }

    /// What the product must make of this output. If beta is 0, the positions are then spoilt with NaN.
    pub fn expect(
        &mut self,
        positions: impl Iterator<Item = [c_int; 2]>,
        depth: c_int,
        [alpha, beta]: [Wide; 2],
        [a, b]: [&Self; 2],
    ) -> Self {
        let mut expected = self.clone();
        for position in positions {
            expected.set(position, alpha * a.sum(b, position, depth) + beta * self.at(position));
            if beta == Wide::ZERO {
                self.set(position, NAN);
            }
        }
        expected
    }

    /// One element of `self·other`.
    pub fn sum(&self, other: &Self, [row, column]: [c_int; 2], depth: c_int) -> Wide {
        (0..depth).map(|term| self.at([row, term]) * other.at([term, column])).sum()
    }
}

pub fn positions([rows, columns]: [c_int; 2]) -> impl Iterator<Item = [c_int; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}
