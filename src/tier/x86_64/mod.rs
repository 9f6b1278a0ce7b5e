//! x86-64.

#[cfg(not(any(target_env = "sgx", miri)))]
pub mod caches;
pub mod halves;
#[cfg(any(target_env = "sgx", miri))]
pub use super::portable::caches;

tiers! {
    avx512_vnni: Avx512Vnni,
    avx512: Avx512,
    avx_vnni_int8: AvxVnniInt8,
    avx_vnni: AvxVnni,
    avx2: Avx2,
    sse2: Sse2,
}
