//! The tiers: the only code that knows an instruction set.

// Each vector operation is one unsafe step under the contract in `kernel::vector`.
#![allow(unsafe_op_in_unsafe_fn)]
#![allow(clippy::needless_range_loop, reason = "indexed loops unroll and vectorise where adapters may not")]

#[macro_use]
mod target;
#[macro_use]
#[allow(unused_macros, reason = "other architectures have only portable lanes")]
mod register;

pub mod cache;
mod float_mode;
pub mod halves;
mod portable;
mod select;
#[allow(dead_code, reason = "some targets have no tier that uses it")]
mod short;

pub use float_mode::{FloatMode, raise_float_flags};
pub use select::{Tier, UnavailableTier};

/// Declares the tiers' modules, and `for_each_tier!`, which makes an array with one constant per tier.
macro_rules! registry {
    ($($condition:meta => [$(mod $module:ident: $tier:ident;)*])*) => {
        $($(#[cfg($condition)] pub mod $module;)*)*

        pub const COUNT: usize = [$($(#[cfg($condition)] stringify!($tier),)*)*].len();

        macro_rules! for_each_tier {
            (|$alias:ident| $value:expr) => {
                [$($(#[cfg($condition)] {
                    type $alias = crate::tier::$module::$tier;
                    $value
                },)*)*]
            };
        }
    };
}

// Best first. A line here enrols a tier in the probe, the kernel tables, the tests and the benchmarks.
registry! {
    all(target_arch = "x86_64", target_feature = "sse2") => [
        mod avx512_vnni: Avx512Vnni;
        mod avx512: Avx512;
        mod avx_vnni_int8: AvxVnniInt8;
        mod avx_vnni: AvxVnni;
        mod avx2: Avx2;
        mod sse2: Sse2;
    ]
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little") => [
        mod neon_dot: NeonDot;
        mod neon: Neon;
    ]
    all(target_arch = "wasm32", target_feature = "simd128") => [
        mod wasm_simd128: WasmSimd128;
    ]
    all() => [
        mod scalar: Scalar;
    ]
}

static DESCRIPTIONS: [target::Description; COUNT] = for_each_tier!(|T| T::DESCRIPTION);

/// Hides a count from the optimiser, so that a loop over it stays one copy of its body.
#[inline(always)]
pub fn opaque(count: usize) -> usize {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    {
        let mut count = count;
        // SAFETY: the assembly is empty.
        unsafe { core::arch::asm!("/* {} */", inout(reg) count, options(pure, nomem, nostack, preserves_flags)) };
        count
    }
    #[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri))))]
    core::hint::black_box(count)
}
