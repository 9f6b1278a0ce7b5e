//! Matvec and matmul kernels that pick the best instructions that the CPU has.

#![no_std]
