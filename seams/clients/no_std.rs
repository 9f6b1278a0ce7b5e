//! A user without `std`, whose panic handler would clash with that of `std` if a stand-in linked it.

#![no_std]

pub use {gemm, ndarray};

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
