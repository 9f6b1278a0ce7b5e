//! MKL: CBLAS, and its own integer product.

use anyhow::Result;

use super::cblas::{Cblas, PLAIN, ROW_MAJOR, trans_b};
use super::{Call, Library, Operands, Peer};
use crate::Element::{I8, U8};
use crate::Problem;

const FIXED_OFFSET: i32 = 173;

/// In row-major order the left operand is the unsigned one, despite the function's name.
#[rustfmt::skip]
type GemmS8U8 = unsafe extern "C" fn(
    order: i32, trans_a: i32, trans_b: i32, offset_kind: i32, m: i32, n: i32, k: i32, alpha: f32,
    a: *const u8, lda: i32, a_offset: i8, b: *const i8, ldb: i32, b_offset: i8,
    beta: f32, c: *mut i32, ldc: i32, c_offset: *const i32,
);

pub struct Mkl {
    floats: Cblas,
    integers: GemmS8U8,
}

impl Mkl {
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the type is that of mkl_cblas.h.
        let integers = unsafe { library.function("cblas_gemm_s8u8s32") }?;
        Ok(Self { floats: Cblas::new(library)?, integers })
    }
}

impl Peer for Mkl {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let case = problem.case;
        if case.types != (U8, I8) {
            return self.floats.prepare(problem);
        }
        let [m, n, k] = case.shape.map(|size| size as i32);
        let (trans, ldw) = (trans_b(case.layout), case.weight_shape()[1] as i32);
        let gemm = self.integers;
        Ok(Operands::new(problem).each(move |x, w, y| {
            let (x, w, y) = (x.as_ptr(), w.as_ptr(), y.as_mut_ptr());
            // SAFETY: the three matrices are dense and have the case's shapes; a fixed offset is one value.
            unsafe { gemm(ROW_MAJOR, PLAIN, trans, FIXED_OFFSET, m, n, k, 1.0, x, k, 0, w, ldw, 0, 0.0, y, n, &0) };
            Ok(())
        }))
    }
}
