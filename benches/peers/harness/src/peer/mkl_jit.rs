//! MKL's generated f32 kernels, which are its plans.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};

use super::cblas::{PLAIN, ROW_MAJOR, trans_b};
use super::{Call, Library, Operands, Peer};
use crate::Element::F32;
use crate::{Form, Problem};

/// The other statuses give a kernel, which may only forward to sgemm.
const FAILED: i32 = 2;

type Handle = *mut c_void;
type Kernel = unsafe extern "C" fn(Handle, a: *const f32, b: *const f32, c: *mut f32);
type Destroy = unsafe extern "C" fn(Handle) -> i32;

#[rustfmt::skip]
type Create = unsafe extern "C" fn(
    *mut Handle, order: i32, trans_a: i32, trans_b: i32, m: i32, n: i32, k: i32,
    alpha: f32, lda: i32, ldb: i32, beta: f32, ldc: i32,
) -> i32;

pub struct MklJit {
    create: Create,
    kernel: unsafe extern "C" fn(Handle) -> Option<Kernel>,
    destroy: Destroy,
}

impl MklJit {
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the types are those of mkl_blas.h.
        unsafe {
            Ok(Self {
                create: library.function("mkl_cblas_jit_create_sgemm")?,
                kernel: library.function("mkl_jit_get_sgemm_ptr")?,
                destroy: library.function("mkl_jit_destroy")?,
            })
        }
    }
}

/// Owns a kernel's code.
struct Jitter(Handle, Destroy);

impl Drop for Jitter {
    fn drop(&mut self) {
        // SAFETY: the handle came from `create`, and is destroyed only here.
        unsafe { self.1(self.0) };
    }
}

impl Peer for MklJit {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let operands @ Operands { case, .. } = Operands::row_major(problem);
        if case.types != (F32, F32) || !matches!(case.form, Form::Planned | Form::Batch(_)) {
            return Ok(None);
        }
        let [m, n, k] = case.shape.map(|size| size as i32);
        let (trans, ldw) = (trans_b(case.layout), case.weight_shape()[1] as i32);
        let mut handle = null_mut();
        // SAFETY: it only writes the handle.
        let status = unsafe { (self.create)(&mut handle, ROW_MAJOR, PLAIN, trans, m, n, k, 1.0, k, ldw, 0.0, n) };
        ensure!(status != FAILED, "can't generate a kernel");
        let jitter = Jitter(handle, self.destroy);
        // SAFETY: the handle is live.
        let kernel = unsafe { (self.kernel)(handle) }.context("the jitter has no kernel")?;
        Ok(operands.each(move |x, w, y| {
            // Named whole, so that the closure owns it.
            let jitter = &jitter;
            // SAFETY: the jitter is live, and was made for these dense matrices.
            unsafe { kernel(jitter.0, x.as_ptr(), w.as_ptr(), y.as_mut_ptr()) };
            Ok(())
        }))
    }

    fn plans(&self) -> bool {
        true
    }
}
