use crate::support::*;

#[test]
fn covers_every_usable_tier() {
    let report = json(&mut tiermul("check --type u8xi8"));
    assert_eq!(report["passed"], true);
    assert_eq!(column(&report["results"], "tier"), available_tiers());
    for row in report["results"].as_array().unwrap() {
        assert!(row["outputs"].as_u64().unwrap() > 50_000);
        assert_eq!(row["max_error"], 0.0);
    }
}

#[test]
fn passes_for_each_family_of_kernels() {
    let best = tiermul::Tier::available().next().unwrap();
    let families = ["f32xf32", "f64xf64", "f16xf16:f16", "i8xf32", "f32xQ4_K", "Q8_0xf32"];
    let command = format!("check --tier {best} --type {}", families.join(","));
    let text = stdout(tiermul(&command).env("TIERMUL_TIER", "overridden"));
    for types in families {
        assert!(text.contains(&format!("| {types} ")), "no {types} in {text}");
    }
    assert!(text.lines().last().unwrap().starts_with("Passed"));
}
