//! Any library with the CBLAS interface and 32-bit indices.

use anyhow::Result;
use bytemuck::Pod;

use super::{Call, Library, Operands, Peer};
use crate::Element::{F32, F64};
use crate::{Form, Layout, Problem};

pub const ROW_MAJOR: i32 = 101;
pub const PLAIN: i32 = 111;
const TRANSPOSED: i32 = 112;

#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    order: i32, trans_a: i32, trans_b: i32, m: i32, n: i32, k: i32,
    alpha: T, a: *const T, lda: i32, b: *const T, ldb: i32, beta: T, c: *mut T, ldc: i32,
);

#[rustfmt::skip]
type Gemv<T> = unsafe extern "C" fn(
    order: i32, trans: i32, rows: i32, columns: i32,
    alpha: T, a: *const T, lda: i32, x: *const T, incx: i32, beta: T, y: *mut T, incy: i32,
);

pub struct Cblas {
    single: Routines<f32>,
    double: Routines<f64>,
}

struct Routines<T> {
    gemm: Gemm<T>,
    gemv: Gemv<T>,
}

impl Cblas {
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the types are those of cblas.h.
        unsafe {
            Ok(Self {
                single: Routines { gemm: library.function("cblas_sgemm")?, gemv: library.function("cblas_sgemv")? },
                double: Routines { gemm: library.function("cblas_dgemm")?, gemv: library.function("cblas_dgemv")? },
            })
        }
    }
}

/// The flag that makes W the right operand of a row-major product.
pub fn trans_b(layout: Layout) -> i32 {
    if layout == Layout::Nk { TRANSPOSED } else { PLAIN }
}

impl Peer for Cblas {
    fn transposes_x(&self) -> bool {
        true
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        Ok(match problem.case.types {
            (F32, F32) => self.single.call(Operands::row_major(problem)),
            (F64, F64) => self.double.call(Operands::row_major(problem)),
            _ => None,
        })
    }
}

impl<T: Pod + From<f32>> Routines<T> {
    fn call<'a>(&self, operands: Operands<'a>) -> Option<Call<'a>> {
        let Self { gemm, gemv } = *self;
        let [m, n, k] = operands.case.shape.map(|size| size as i32);
        let [rows, ldw] = operands.case.weight_shape().map(|size| size as i32);
        let trans = trans_b(operands.case.layout);
        // gemv has W on the left, which inverts the flag.
        let inverted = if trans == PLAIN { TRANSPOSED } else { PLAIN };
        let (trans_x, x_rows, ldx) =
            if operands.case.form == Form::TransposedX { (TRANSPOSED, k, m) } else { (PLAIN, m, k) };
        let [zero, one] = [0.0, 1.0].map(T::from);
        operands.each(move |x, w, y| {
            let (x, w, y) = (x.as_ptr(), w.as_ptr(), y.as_mut_ptr());
            // SAFETY: the three matrices are dense and have the case's shapes.
            unsafe {
                match (m, n) {
                    (1, _) => gemv(ROW_MAJOR, inverted, rows, ldw, one, w, ldw, x, 1, zero, y, 1),
                    (_, 1) => gemv(ROW_MAJOR, trans_x, x_rows, ldx, one, x, ldx, w, 1, zero, y, 1),
                    _ => gemm(ROW_MAJOR, trans_x, trans, m, n, k, one, x, ldx, w, ldw, zero, y, n),
                }
            }
            Ok(())
        })
    }
}
