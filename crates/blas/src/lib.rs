//! gemm, gemv, syrk, herk and the dot products on [`tiermul`]'s kernels, with the CBLAS and Fortran ABIs.
//!
//! The package builds a shared and a static library for the header `include/tiermul_blas.h`. Integers have 32 bits,
//! except in NumPy's names among the [`wheels`].
//! In Rust, `use tiermul_blas as _;` links it, which is all that ndarray's `blas` feature needs.
//!
//! A bad argument goes to the program's own `xerbla_` or `cblas_xerbla`, or to stderr if it has none, and nothing is
//! computed. Products use every core, unless `TIERMUL_NUM_THREADS` or else `OMP_NUM_THREADS` gives a count.
//! Nothing unwinds into the caller.
//!
//! ```
//! use tiermul_blas::cblas::{NO_TRANS, ROW_MAJOR, cblas_dgemv};
//!
//! let (a, x, mut y) = ([1.0, 2.0, 3.0, 4.0], [2.0, 1.0], [0.0; 2]);
//! // SAFETY: the arrays hold a 2 × 2 matrix and two vectors.
//! unsafe { cblas_dgemv(ROW_MAJOR, NO_TRANS, 2, 2, 1.0, a.as_ptr(), 2, x.as_ptr(), 1, 0.0, y.as_mut_ptr(), 1) };
//! assert_eq!(y, [4.0, 10.0]);
//! ```
//!
//! # Safety
//!
//! Every routine has the same contract. Each pointer to a scalar is valid. Each array is aligned, and as large as its
//! sizes and its leading dimension or increment say. The inputs are initialised, and so is the output unless beta is 0.
//! Nothing else reaches the output during the call. An array that is neither read nor written may be null.

mod arguments;
pub mod cblas;
pub mod fortran;
mod handlers;
mod number;
mod product;
mod routines;
mod settings;
pub mod wheels;
mod xerbla;

pub use tiermul::Complex;

/// One write, so that the lines of threads don't mix. A closed stderr is no reason to panic.
fn print_line(line: String) {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("tiermul: {line}\n").as_bytes());
}
