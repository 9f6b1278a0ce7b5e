//! Matrices of small integers, whose products are exact, in drawn layouts.

use fastrand::Rng;
use gemm::c64;

use crate::element::Element;

/// The buffer holds every element, and numbers around and between them that a product must leave alone.
#[derive(Clone)]
pub struct Matrix<T> {
    pub buffer: Vec<T>,
    pub strides: [isize; 2],
    origin: usize,
}

impl<T: Element> Matrix<T> {
    pub fn new(rng: &mut Rng, sizes: [usize; 2], strides: [isize; 2]) -> Self {
        const MARGIN: usize = 16;
        let spans = [0, 1].map(|axis| sizes[axis].saturating_sub(1) as isize * strides[axis]);
        let origin = MARGIN + spans.iter().map(|span| span.min(&0).unsigned_abs()).sum::<usize>();
        let len = 2 * MARGIN + spans.iter().map(|span| span.unsigned_abs()).sum::<usize>();
        let buffer = (0..len).map(|_| T::narrow(c64::new(rng.i8(-3..=3).into(), rng.i8(-3..=3).into()))).collect();
        Self { buffer, strides, origin }
    }

    /// An input may repeat a row or a column.
    pub fn input(rng: &mut Rng, sizes: [usize; 2]) -> Self {
        let strides = distinct_strides(rng, sizes).map(|stride| if rng.u8(..10) == 0 { 0 } else { stride });
        Self::new(rng, sizes, strides)
    }

    pub fn output(rng: &mut Rng, sizes: [usize; 2]) -> Self {
        let strides = distinct_strides(rng, sizes);
        Self::new(rng, sizes, strides)
    }

    pub fn get(&self, row: usize, column: usize) -> c64 {
        self.buffer[self.index(row, column)].widen()
    }

    pub fn set(&mut self, row: usize, column: usize, number: c64) {
        let index = self.index(row, column);
        self.buffer[index] = T::narrow(number);
    }

    pub fn origin(&mut self) -> *mut T {
        self.buffer.as_mut_ptr().wrapping_add(self.origin)
    }

    fn index(&self, row: usize, column: usize) -> usize {
        self.origin.wrapping_add_signed(row as isize * self.strides[0] + column as isize * self.strides[1])
    }
}

fn distinct_strides(rng: &mut Rng, sizes: [usize; 2]) -> [isize; 2] {
    let [rows, columns] = sizes.map(|size| size as isize);
    let strides = match rng.u8(..8) {
        0..=2 => [columns, 1],
        3..=4 => [1, rows],
        5 => [2 * columns + 3, 2],
        6 => [1, rows + 5],
        // The rows interleave, but never meet.
        _ => [columns, columns + 1],
    };
    strides.map(|stride| if rng.u8(..4) == 0 { -stride } else { stride })
}
