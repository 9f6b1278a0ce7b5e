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
fn covers_every_pairing_of_types() {
    let best = tiermul::Tier::available().next().unwrap();
    let text = stdout(tiermul("check --tier").arg(best.name()).env("TIERMUL_TIER", "overridden"));
    for x in ["f32", "u8", "i8"] {
        for w in ["f32", "u8", "i8"] {
            assert!(text.contains(&format!("| {x}x{w} ")), "{text}");
        }
    }
    assert!(text.lines().last().unwrap().starts_with("Passed"));
}
