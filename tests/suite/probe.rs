//! What the probe finds on this CPU, real or emulated.

use tiermul::{ErrorKind, Tier};

use crate::harness::cpu;

fn available() -> Vec<&'static str> {
    Tier::available().map(|tier| tier.name()).collect()
}

#[cfg(target_arch = "x86_64")]
fn supported() -> Vec<(&'static str, bool)> {
    use std::arch::is_x86_feature_detected as has;
    let avx2 = has!("avx2") && has!("fma") && has!("f16c");
    let avx512 = avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
    // `std` can't detect AMX, so elsewhere than on Linux the probe's word is taken.
    #[cfg(target_os = "linux")]
    let amx = crate::amx::state_has_tiles(crate::amx::SUPPORTED);
    #[cfg(not(target_os = "linux"))]
    let amx = available().contains(&"amx");
    vec![
        ("amx", avx512 && has!("avx512vnni") && has!("avx512bf16") && amx),
        ("avx512-vnni", avx512 && has!("avx512vnni")),
        ("avx512", avx512),
        ("avx-vnni-int8", avx2 && has!("avxvnni") && has!("avxvnniint8")),
        ("avx-vnni", avx2 && has!("avxvnni")),
        ("avx2", avx2),
        ("sse2", true),
    ]
}

#[cfg(target_arch = "aarch64")]
fn supported() -> Vec<(&'static str, bool)> {
    use std::arch::is_aarch64_feature_detected as has;
    vec![("neon-i8mm", has!("dotprod") && has!("i8mm")), ("neon-dot", has!("dotprod")), ("neon", true)]
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn supported() -> Vec<(&'static str, bool)> {
    vec![("wasm-simd128", cfg!(all(target_arch = "wasm32", target_feature = "simd128")))]
}

fn sse2_clone() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    return match (is_x86_feature_detected!("avx"), is_x86_feature_detected!("sse4.2")) {
        (true, _) => "avx",
        (false, true) => "sse4.2",
        (false, false) => "sse2",
    };
    #[cfg(not(target_arch = "x86_64"))]
    "-"
}

#[test]
fn lists_the_tiers_that_std_detects_best_first() {
    let vector_tiers = supported().into_iter().filter_map(|(name, runs)| runs.then_some(name));
    assert_eq!(available(), vector_tiers.chain(["scalar"]).collect::<Vec<_>>());
}

/// Emulators drop the features that they lack without a word, so each run must prove its CPU.
#[test]
fn selects_the_expected_tier() {
    let forced = std::env::var("TIERMUL_TIER").ok().filter(|name| !name.is_empty());
    let selected = Tier::selected().unwrap().name();
    match cpu::emulated() {
        Some(cpu) => assert_eq!((selected, sse2_clone()), (cpu.tiers[0], cpu.sse2_clone), "on {}", cpu.name),
        None => assert_eq!(selected, forced.as_deref().unwrap_or(available()[0])),
    }
    // The test harness can't print there.
    #[cfg(target_family = "wasm")]
    crate::harness::node::print(&format!("test probe::selects_the_expected_tier, {selected} ... ok"));
}

#[test]
fn the_newest_emulated_cpus_have_instructions_for_bf16() {
    if let Some(cpu) = cpu::emulated() {
        let tiers = Tier::available().filter(|&tier| cpu::multiplies_bf16(tier)).map(Tier::name);
        let expected: &[&str] = match cpu.tiers[0] {
            "amx" => &["amx", "avx512-vnni"],
            "neon-i8mm" => &["neon-i8mm"],
            _ => &[],
        };
        assert_eq!(Vec::from_iter(tiers), expected);
    }
}

#[test]
fn every_tier_has_an_emulated_cpu() {
    for name in available() {
        assert!(cpu::table().any(|cpu| cpu.tiers.contains(&name)), "no row of .ci/cpus runs {name}");
    }
}

#[test]
fn only_usable_names_parse() {
    for name in cpu::table().flat_map(|cpu| cpu.tiers).chain(["", "avx3", "sse"]) {
        match name.parse::<Tier>() {
            Ok(tier) => {
                assert!(available().contains(&name) && tier.to_string() == name, "{name} gave {tier}")
            }
            Err(error) => {
                assert!(!available().contains(&name), "{error}");
                assert_eq!(error.kind(), ErrorKind::Tier);
                assert!(available().iter().all(|usable| error.to_string().contains(usable)), "{error}");
            }
        }
    }
}
