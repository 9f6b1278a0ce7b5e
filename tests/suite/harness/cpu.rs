//! The CPU under test, and the tiers that it is there for.

use tiermul::{Format, Tier};

/// A row of `.ci/cpus`.
pub struct Cpu {
    pub name: &'static str,
    pub sse2_clone: &'static str,
    /// The probe must select the first.
    pub tiers: Vec<&'static str>,
}

pub fn table() -> impl Iterator<Item = Cpu> {
    let rows = include_str!("../../../.ci/cpus").lines().filter(|line| !line.starts_with('#'));
    rows.map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [name, _emulator, _model, sse2_clone, ref tiers @ ..] => Cpu { name, sse2_clone, tiers: tiers.to_vec() },
        _ => panic!("a row of .ci/cpus is too short: {row}"),
    })
}

pub fn emulated() -> Option<Cpu> {
    let name = if cfg!(target_family = "wasm") { "node".into() } else { std::env::var("TIERMUL_TEST_CPU").ok()? };
    Some(table().find(|cpu| cpu.name == name).expect("TIERMUL_TEST_CPU names a row of .ci/cpus"))
}

/// Every tier of a real CPU, or those in an emulated one's row, all of which must run there.
pub fn tiers() -> Vec<Tier> {
    match emulated() {
        Some(cpu) => cpu.tiers.iter().map(|name| name.parse().unwrap()).collect(),
        None => Tier::available().collect(),
    }
}

pub fn formats_and_tiers() -> impl Iterator<Item = (Format, Tier)> {
    Format::all().flat_map(|format| tiers().into_iter().map(move |tier| (format, tier)))
}

/// Whether any of those multiplies integers on matrix instructions. Only then are shapes that reach them worth their time.
pub fn has_matrices() -> bool {
    tiers().iter().any(|tier| matches!(tier.name(), "amx" | "neon-i8mm"))
}

/// Whether a tier has instructions for bf16 on this CPU.
pub fn multiplies_bf16(tier: Tier) -> bool {
    match tier.name() {
        #[cfg(target_arch = "x86_64")]
        "amx" | "avx512-vnni" => is_x86_feature_detected!("avx512bf16"),
        #[cfg(target_arch = "aarch64")]
        "neon-i8mm" => std::arch::is_aarch64_feature_detected!("bf16"),
        _ => false,
    }
}
