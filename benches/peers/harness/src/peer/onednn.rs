//! oneDNN's BLAS-like functions, which are row-major. It has no gemv and no f64.

use anyhow::{Result, ensure};

use super::{Call, Library, Operands, Peer};
use crate::Element::{F32, I8, U8};
use crate::{Layout, Problem};

#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    trans_a: u8, trans_b: u8, m: i64, n: i64, k: i64,
    alpha: f32, a: *const f32, lda: i64, b: *const f32, ldb: i64, beta: f32, c: *mut f32, ldc: i64,
) -> i32;

#[rustfmt::skip]
type IntegerGemm<X> = unsafe extern "C" fn(
    trans_a: u8, trans_b: u8, offset_kind: u8, m: i64, n: i64, k: i64, alpha: f32,
    a: *const X, lda: i64, a_offset: X, b: *const i8, ldb: i64, b_offset: i8,
    beta: f32, c: *mut i32, ldc: i64, c_offset: *const i32,
) -> i32;

pub struct OneDnn {
    sgemm: Sgemm,
    unsigned: IntegerGemm<u8>,
    signed: IntegerGemm<i8>,
}

impl OneDnn {
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the types are those of dnnl.h.
        unsafe {
            Ok(Self {
                sgemm: library.function("dnnl_sgemm")?,
                unsigned: library.function("dnnl_gemm_u8s8s32")?,
                signed: library.function("dnnl_gemm_s8s8s32")?,
            })
        }
    }
}

impl Peer for OneDnn {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let operands @ Operands { case, .. } = Operands::row_major(problem);
        let [m, n, k] = case.shape.map(|size| size as i64);
        let trans = if case.layout == Layout::Nk { b'T' } else { b'N' };
        let ldw = case.weight_shape()[1] as i64;
        macro_rules! integer {
            ($gemm:expr) => {
                operands.each(move |x, w, y| {
                    let (x, w, y) = (x.as_ptr(), w.as_ptr(), y.as_mut_ptr());
                    // SAFETY: the matrices are dense and have the case's shapes; an `F` offset is one value.
                    succeeded(unsafe { $gemm(b'N', trans, b'F', m, n, k, 1.0, x, k, 0, w, ldw, 0, 0.0, y, n, &0) })
                })
            };
        }
        Ok(match case.types {
            (F32, F32) => operands.each(move |x, w, y| {
                let (x, w, y) = (x.as_ptr(), w.as_ptr(), y.as_mut_ptr());
                // SAFETY: the matrices are dense and have the case's shapes.
                succeeded(unsafe { (self.sgemm)(b'N', trans, m, n, k, 1.0, x, k, w, ldw, 0.0, y, n) })
            }),
            (U8, I8) => integer!(self.unsigned),
            (I8, I8) => integer!(self.signed),
            _ => None,
        })
    }
}

fn succeeded(status: i32) -> Result<()> {
    ensure!(status == 0, "the call failed with status {status}");
    Ok(())
}
