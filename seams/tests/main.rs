//! Tests the stand-ins against plain loops.

mod allocator;
mod case;
mod element;
mod gemm_seam;
mod matrix;
mod matrixmultiply_seam;
