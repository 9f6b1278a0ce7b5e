//! The binding to the calls that `ggml/shim.c` and `ik_llama/shim.c` both have: a graph of one product.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, bail, ensure};

use crate::library::Library;
use crate::{Buffer, Element, Form, Problem};

#[repr(C)]
struct Tensor {
    data: *const u8,
    shape: [i64; 4],
    ggml_type: u32,
}

impl Tensor {
    const ABSENT: Self = Self { data: null(), shape: [1; 4], ggml_type: 0 };

    /// `shape` is in ggml's order.
    fn new(buffer: &Buffer, shape: [usize; 4]) -> Result<Self> {
        ensure!(buffer.count() == shape.iter().product::<usize>(), "an operand has the wrong size");
        let shape = shape.map(|size| size as i64);
        Ok(Self { data: buffer.as_ptr(), shape, ggml_type: ggml_type(buffer.element())? })
    }
}

#[repr(C)]
struct Request {
    w: Tensor,
    x: Tensor,
    ids: Tensor,
    threads: i32,
    repack: bool,
}

type Handle = *mut std::ffi::c_void;

const OK: u32 = 0;
const UNSUPPORTED: u32 = 1;
const BAD_SHAPES: u32 = 2;

#[derive(Clone, Copy)]
pub struct Graphs {
    prepare: unsafe extern "C" fn(*const Request, *mut Handle) -> u32,
    run: unsafe extern "C" fn(Handle, y: *mut f32) -> bool,
    pause: unsafe extern "C" fn(Handle),
    free: unsafe extern "C" fn(Handle),
    row_size: unsafe extern "C" fn(ggml_type: u32, length: i64) -> usize,
}

impl Graphs {
    /// `library` is one of the two shims.
    pub fn new(library: Library) -> Result<Self> {
        // SAFETY: the types are those of both shims, and of graph.h.
        unsafe {
            Ok(Self {
                prepare: library.function("peer_prepare")?,
                run: library.function("peer_run")?,
                pause: library.function("peer_pause")?,
                free: library.function("peer_free")?,
                row_size: library.function("peer_row_size")?,
            })
        }
    }

    /// The problem, with its dense `nk` weights. `None` if the library can't repack them on this CPU.
    pub fn product(self, problem: &Problem, repack: bool) -> Result<Option<Product<'_>>> {
        let Problem { case, x, w, indices, .. } = problem;
        let [m, n, k] = case.shape;
        self.checked_type(w.element(), k)?;
        let [x_axes, w_axes] = case.form.axes();
        let (x_shape, ids) = match case.form {
            Form::Experts { used, .. } => ([k, 1, m, 1], Tensor::new(indices, [used, m, 1, 1])?),
            _ => ([k, m, x_axes[1], x_axes[0]], Tensor::ABSENT),
        };
        let (x, w) = (Tensor::new(x, x_shape)?, Tensor::new(w, [k, n, w_axes[1], w_axes[0]])?);
        let request = Request { w, x, ids, threads: case.threads as i32, repack };
        let [_, _, outputs] = case.lengths();
        let mut handle = null_mut();
        // SAFETY: the buffers have the request's shapes, and the product borrows them.
        match unsafe { (self.prepare)(&request, &mut handle) } {
            OK => Ok(Some(Product { graphs: self, handle, outputs, operands: PhantomData })),
            UNSUPPORTED => Ok(None),
            BAD_SHAPES => bail!("the operands' shapes don't agree"),
            _ => bail!("out of memory"),
        }
    }

    /// The type's id, once ggml agrees on the size of `length` such elements.
    pub fn checked_type(self, element: Element, length: usize) -> Result<u32> {
        let ggml_type = ggml_type(element)?;
        // SAFETY: the id is one of ggml's, and ik_llama.cpp's peer passes only those that it shares.
        let size = unsafe { (self.row_size)(ggml_type, length as i64) };
        ensure!(size > 0 && size == element.bytes(length), "ggml's type {ggml_type} has another block size");
        Ok(ggml_type)
    }
}

fn ggml_type(element: Element) -> Result<u32> {
    element.ggml_type().context("ggml has no products of this type")
}

/// A graph of one product, with its plan and its pool.
pub struct Product<'a> {
    graphs: Graphs,
    handle: Handle,
    outputs: usize,
    operands: PhantomData<&'a Buffer>,
}

impl Product<'_> {
    pub fn run(&mut self, y: &mut [f32]) -> Result<()> {
        ensure!(y.len() == self.outputs, "the output has the wrong size");
        // SAFETY: the handle and its operands are live, and `y` has the output's size.
        ensure!(unsafe { (self.graphs.run)(self.handle, y.as_mut_ptr()) }, "the graph failed");
        Ok(())
    }

    /// Puts the pool to sleep until the next run.
    pub fn pause(&mut self) {
        // SAFETY: the handle is live.
        unsafe { (self.graphs.pause)(self.handle) }
    }
}

impl Drop for Product<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle came from `prepare`, and is freed only here.
        unsafe { (self.graphs.free)(self.handle) }
    }
}
