//! The process-wide settings. All can be read back, but only the threading threshold affects a product.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

macro_rules! settings {
    ($(
        $meaning:literal $default:ident: $type:ty = $value:expr, $cell:ident,
        $get:ident, $set:ident $(, at most $most:literal)?;
    )*) => {$(
        #[doc = concat!("What [`", stringify!($get), "`] returns until it is set.")]
        pub const $default: $type = $value;

        mod $get {
            pub static VALUE: super::$cell = super::$cell::new(super::$default);
        }

        #[doc = $meaning]
        #[inline]
        pub fn $get() -> $type {
            $get::VALUE.load(Relaxed)
        }

        #[doc = concat!("Sets what [`", stringify!($get), "`] returns", $(", to at most ", $most,)? ".")]
        #[inline]
        pub fn $set(value: $type) {
            $get::VALUE.store(value$(.min($most))?, Relaxed);
        }
    )*};
}

settings! {
    "A product with fewer real multiplications than this stays on the calling thread."
    DEFAULT_THREADING_THRESHOLD: usize = 589_824, AtomicUsize, get_threading_threshold, set_threading_threshold;

    "No effect: tiermul decides when to pack."
    DEFAULT_RHS_PACKING_THRESHOLD: usize = if cfg!(target_arch = "aarch64") { 2 } else { 128 }, AtomicUsize,
    get_rhs_packing_threshold, set_rhs_packing_threshold, at most 256;

    "No effect: tiermul decides when to pack."
    DEFAULT_LHS_PACKING_THRESHOLD_SINGLE_THREAD: usize = 8, AtomicUsize,
    get_lhs_packing_threshold_single_thread, set_lhs_packing_threshold_single_thread, at most 256;

    "No effect: tiermul decides when to pack."
    DEFAULT_LHS_PACKING_THRESHOLD_MULTI_THREAD: usize = 16, AtomicUsize,
    get_lhs_packing_threshold_multi_thread, set_lhs_packing_threshold_multi_thread, at most 256;

    "No effect: tiermul uses WebAssembly's SIMD if the build has `-C target-feature=+simd128`."
    DEFAULT_WASM_SIMD128: bool = cfg!(feature = "wasm-simd128-enable"), AtomicBool, get_wasm_simd128, set_wasm_simd128;
}
