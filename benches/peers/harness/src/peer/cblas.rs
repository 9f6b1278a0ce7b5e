//! Any library with the CBLAS interface and 32-bit indices.

use anyhow::Result;
use bytemuck::Pod;
use faer::{c32, c64};

use super::{Call, Library, Operands, Peer};
use crate::Element::{C32, C64, F32, F64};
use crate::{Form, Layout, Problem};

pub const ROW_MAJOR: i32 = 101;
pub const PLAIN: i32 = 111;
const TRANSPOSED: i32 = 112;
const LOWER: i32 = 122;

#[rustfmt::skip]
type Gemm<S, T> = unsafe extern "C" fn(
    order: i32, trans_a: i32, trans_b: i32, m: i32, n: i32, k: i32,
    alpha: S, a: *const T, lda: i32, b: *const T, ldb: i32, beta: S, c: *mut T, ldc: i32,
);

#[rustfmt::skip]
type Gemv<S, T> = unsafe extern "C" fn(
    order: i32, trans: i32, rows: i32, columns: i32,
    alpha: S, a: *const T, lda: i32, x: *const T, incx: i32, beta: S, y: *mut T, incy: i32,
);

#[rustfmt::skip]
type Syrk<S, T> = unsafe extern "C" fn(
    order: i32, uplo: i32, trans: i32, n: i32, k: i32, alpha: S, a: *const T, lda: i32, beta: S, c: *mut T, ldc: i32,
);

pub struct Cblas {
    single: Routines<f32, f32>,
    double: Routines<f64, f64>,
    complex: Routines<&'static c32, c32>,
    double_complex: Routines<&'static c64, c64>,
}

/// `S` is how they take a factor.
struct Routines<S, T> {
    gemm: Gemm<S, T>,
    gemv: Gemv<S, T>,
    syrk: Syrk<S, T>,
    zero: S,
    one: S,
}

impl Cblas {
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the letters are those of these types.
        unsafe {
            Ok(Self {
                single: Routines::new(library, 's', 0.0, 1.0)?,
                double: Routines::new(library, 'd', 0.0, 1.0)?,
                complex: Routines::new(library, 'c', &c32::ZERO, &c32::ONE)?,
                double_complex: Routines::new(library, 'z', &c64::ZERO, &c64::ONE)?,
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

    fn has_syrk(&self) -> bool {
        true
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        Ok(match problem.case.types {
            (F32, F32) => self.single.call(Operands::row_major(problem)),
            (F64, F64) => self.double.call(Operands::row_major(problem)),
            (C32, C32) => self.complex.call(Operands::row_major(problem)),
            (C64, C64) => self.double_complex.call(Operands::row_major(problem)),
            _ => None,
        })
    }
}

impl<S: Copy + 'static, T: Pod> Routines<S, T> {
    /// # Safety
    /// The letter is that of the types in cblas.h.
    unsafe fn new(library: Library, letter: char, zero: S, one: S) -> Result<Self> {
        let [gemm, gemv, syrk] = ["gemm", "gemv", "syrk"].map(|routine| format!("cblas_{letter}{routine}"));
        // SAFETY: the caller's promise.
        let (gemm, gemv, syrk) =
            unsafe { (library.function(&gemm)?, library.function(&gemv)?, library.function(&syrk)?) };
        Ok(Self { gemm, gemv, syrk, zero, one })
    }

    fn call<'a>(&self, operands: Operands<'a>) -> Option<Call<'a>> {
        let Self { gemm, gemv, syrk, zero, one } = *self;
        let [m, n, k] = operands.case.shape.map(|size| size as i32);
        let [rows, ldw] = operands.case.weight_shape().map(|size| size as i32);
        let trans = trans_b(operands.case.layout);
        // gemv has W on the left, which inverts the flag.
        let inverted = if trans == PLAIN { TRANSPOSED } else { PLAIN };
        let (trans_x, x_rows, ldx) =
            if operands.case.form == Form::TransposedX { (TRANSPOSED, k, m) } else { (PLAIN, m, k) };
        let is_syrk = operands.case.form == Form::Syrk;
        operands.each(move |x, w, y| {
            let (x, w, y) = (x.as_ptr(), w.as_ptr(), y.as_mut_ptr());
            // SAFETY: the three matrices are dense and have the case's shapes.
            unsafe {
                match (m, n) {
                    _ if is_syrk => syrk(ROW_MAJOR, LOWER, PLAIN, m, k, one, x, k, zero, y, n),
                    (1, _) => gemv(ROW_MAJOR, inverted, rows, ldw, one, w, ldw, x, 1, zero, y, 1),
                    (_, 1) => gemv(ROW_MAJOR, trans_x, x_rows, ldx, one, x, ldx, w, 1, zero, y, 1),
                    _ => gemm(ROW_MAJOR, trans_x, trans, m, n, k, one, x, ldx, w, ldw, zero, y, n),
                }
            }
            Ok(())
        })
    }
}
