//! Any library with the CBLAS interface and 32-bit indices.

use anyhow::Result;

use super::{Call, Library, Peer};
use crate::Element::F32;
use crate::{Layout, Problem};

pub const ROW_MAJOR: i32 = 101;
pub const PLAIN: i32 = 111;
const TRANSPOSED: i32 = 112;

#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    order: i32, trans_a: i32, trans_b: i32, m: i32, n: i32, k: i32,
    alpha: f32, a: *const f32, lda: i32, b: *const f32, ldb: i32, beta: f32, c: *mut f32, ldc: i32,
);

#[rustfmt::skip]
type Sgemv = unsafe extern "C" fn(
    order: i32, trans: i32, rows: i32, columns: i32,
    alpha: f32, a: *const f32, lda: i32, x: *const f32, incx: i32, beta: f32, y: *mut f32, incy: i32,
);

pub struct Cblas {
    sgemm: Sgemm,
    sgemv: Sgemv,
}

impl Cblas {
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the types are those of cblas.h.
        unsafe {
            Ok(Self { sgemm: library.function("cblas_sgemm")?, sgemv: library.function("cblas_sgemv")? })
        }
    }
}

/// The flag that makes W the right operand of a row-major product.
pub fn trans_b(layout: Layout) -> i32 {
    if layout == Layout::Nk { TRANSPOSED } else { PLAIN }
}

impl Peer for Cblas {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let Problem { case, x, w, .. } = problem;
        if case.types != (F32, F32) {
            return Ok(None);
        }
        let [m, n, k] = case.shape.map(|size| size as i32);
        let [rows, ldw] = case.weight_shape().map(|size| size as i32);
        let (x, w, trans) = (x.as_ptr(), w.as_ptr(), trans_b(case.layout));
        Ok(Some(Box::new(move |y| {
            let y = y.as_mut_ptr();
            if m == 1 {
                // gemv has W on the left, which inverts the flag.
                let trans = if trans == PLAIN { TRANSPOSED } else { PLAIN };
                // SAFETY: W is dense, x has k elements and y has n.
                unsafe { (self.sgemv)(ROW_MAJOR, trans, rows, ldw, 1.0, w, ldw, x, 1, 0.0, y, 1) };
            } else {
                // SAFETY: the three matrices are dense and have the case's shapes.
                unsafe { (self.sgemm)(ROW_MAJOR, PLAIN, trans, m, n, k, 1.0, x, k, w, ldw, 0.0, y, n) };
            }
            Ok(())
        })))
    }
}
