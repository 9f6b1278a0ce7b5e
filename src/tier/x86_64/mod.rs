//! x86-64.

features! {
    has_sse4: "sse4.2", has_avx: "avx", has_avx2: "avx2", has_fma: "fma", has_f16c: "f16c",
    has_avx_vnni: "avxvnni", has_avx_vnni_int8: "avxvnniint8",
    has_avx512f: "avx512f", has_avx512bw: "avx512bw", has_avx512dq: "avx512dq", has_avx512vl: "avx512vl",
    has_avx512_vnni: "avx512vnni", has_avx512_bf16: "avx512bf16";
    crate::tier::arch::tile_state::cpu_has_amx: "amx",
    crate::tier::arch::tile_state::is_saved: "tile-state-in-xcr0",
    crate::tier::arch::tile_state::is_not_refused: "linux-permission-for-tile-state"
}

pub mod avx512_bf16;
#[cfg(not(any(target_env = "sgx", miri)))]
pub mod caches;
pub mod halves;
#[cfg(any(target_env = "sgx", miri))]
pub use super::portable::caches;
mod tile_state;

tiers! {
    amx: Amx,
    avx512_vnni: Avx512Vnni,
    avx512: Avx512,
    avx_vnni_int8: AvxVnniInt8,
    avx_vnni: AvxVnni,
    avx2: Avx2,
    sse2: Sse2,
}
