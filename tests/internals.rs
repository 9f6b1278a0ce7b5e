//! Tests what the public API can't reach. It compiles only the lowest folders, since the kernel tables take a minute.

#![allow(unused, reason = "the rest of the library is missing")]

extern crate alloc;

#[macro_use]
#[path = "../src/support/mod.rs"]
mod support;
#[macro_use]
#[path = "../src/simd/mod.rs"]
mod simd;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/kernel/mod.rs"]
mod kernel;
#[path = "../src/tier/mod.rs"]
mod tier;

use kernel::quantized::{Centred, Quantize, QuantizeArgs, Record};
use simd::Kernel;
use tier::arch::{DESCRIPTIONS, TIER_COUNT};
use tier::portable::scalar::Scalar;
use tier::{Caches, runnable};

const KIB: usize = 1024;

#[test]
fn a_debug_build_checks_invariants() {
    let is_release = std::env::current_exe().unwrap().iter().any(|folder| folder == "release");
    assert_eq!(std::panic::catch_unwind(|| invariant!(core::hint::black_box(false))).is_ok(), is_release);
}

#[test]
fn unexpected_reports_give_sound_sizes() {
    assert_eq!(Caches::reported(None, None), Caches::COMMON);
    assert_eq!(Caches::reported(Some(0), Some(1)), Caches::COMMON);
    assert_eq!(Caches::reported(Some(48 * KIB), Some(256 * KIB)), Caches { l1: 48 * KIB, l2: 256 * KIB });
    assert_eq!(Caches::reported(Some(usize::MAX), Some(usize::MAX)), Caches { l1: 256 * KIB, l2: 2048 * KIB });
}

#[test]
#[cfg(all(feature = "std", target_os = "linux", target_arch = "x86_64"))]
fn linux_and_the_cpu_report_plausible_caches() {
    // A hybrid CPU's cores differ, and a container may have no such files.
    let plausible = |bytes: usize| bytes.is_multiple_of(8 * KIB) && (8 * KIB..=256 * KIB).contains(&bytes);
    let has_files = std::path::Path::new("/sys/devices/system/cpu/cpu0/cache/index0/size").exists();
    assert_eq!(tier::portable::caches::bytes(1).is_some_and(plausible), has_files);
    assert!(tier::arch::caches::bytes(1).is_none_or(plausible));
}

fn best_with(features: &str) -> &'static str {
    let tiers = runnable(|feature| features.split(' ').any(|name| name == feature.name));
    DESCRIPTIONS[tiers.trailing_zeros() as usize].name
}

#[test]
#[cfg(target_arch = "x86_64")]
fn real_x86_cpus_get_their_best_tier() {
    let haswell = "sse4.2 avx avx2 fma f16c";
    let skylake = "avx512f avx512bw avx512dq avx512vl";
    let (zen_5, amx) = ("avx512vnni avx512bf16 avxvnni", "amx tile-state-in-xcr0 linux-permission-for-tile-state");
    for (cpu, features, tier) in [
        ("Core 2", &["ssse3"][..], "sse2"),
        ("Sandy Bridge", &["sse4.2 avx"], "sse2"),
        ("Piledriver", &["sse4.2 avx fma f16c"], "sse2"),
        ("a VM that hides FMA", &["sse4.2 avx avx2 f16c"], "sse2"),
        ("Haswell, Zen 3, or AVX-512 that the OS leaves off", &[haswell], "avx2"),
        ("Knights Landing", &[haswell, "avx512f"], "avx2"),
        ("a VM that hides only AVX-512 BW", &[haswell, "avx512f avx512dq avx512vl avx512vnni"], "avx2"),
        ("Skylake-X", &[haswell, skylake], "avx512"),
        ("Ice Lake, Zen 4", &[haswell, skylake, "avx512vnni"], "avx512-vnni"),
        ("Zen 5", &[haswell, skylake, zen_5], "avx512-vnni"),
        ("Sapphire Rapids", &[haswell, skylake, zen_5, amx], "amx"),
        ("the same under an old OS", &[haswell, skylake, zen_5, "amx linux-permission-for-tile-state"], "avx512-vnni"),
        ("Diamond Rapids", &[haswell, skylake, zen_5, amx, "avxvnniint8"], "amx"),
        ("Alder Lake, Meteor Lake", &[haswell, "avxvnni"], "avx-vnni"),
        ("Arrow Lake, Sierra Forest", &[haswell, "avxvnni avxvnniint8"], "avx-vnni-int8"),
        ("a VM that hides only AVX-VNNI", &[haswell, "avxvnniint8"], "avx2"),
    ] {
        assert_eq!(best_with(&features.join(" ")), tier, "{cpu}");
    }
}

#[test]
#[cfg(target_arch = "aarch64")]
fn real_arm_cpus_get_their_best_tier() {
    assert_eq!(best_with("neon"), "neon", "Cortex-A53");
    assert_eq!(best_with("neon dotprod"), "neon-dot", "Neoverse N1");
    assert_eq!(best_with("neon dotprod i8mm bf16"), "neon-i8mm", "Apple M2");
}

#[test]
fn scalar_is_selected_only_where_there_is_no_other_tier() {
    assert_eq!(best_with("") == "scalar", TIER_COUNT == 1);
}

#[test]
fn the_largest_magnitude_gets_127_on_either_side_of_where_its_inverse_overflows() {
    let record = Record::new::<Scalar, Centred>();
    for bits in 0x02fd_fff0..0x02fe_0010 {
        let (floats, mut words) = ([-f32::from_bits(bits); 32], [0_i32; 10]);
        let records = words.as_mut_ptr().cast();
        // SAFETY: there is one group, with no outliers, and room for its record.
        unsafe {
            let (floats, outliers) = (floats.as_ptr(), core::ptr::null_mut());
            Quantize::<Scalar>::run(&QuantizeArgs { floats, groups: 1, first: 0, records, outliers, record, centre: 0 })
        };
        assert_eq!(words[..8], [i32::from_ne_bytes([-127_i8 as u8; 4]); 8], "{:e}", floats[0]);
    }
}
