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
    let square =
        |types: [&'static str; 3]| types.into_iter().flat_map(move |x| types.map(|w| format!("{x}x{w}")));
    let blocks = tiermul::Format::all().flat_map(|format| [format!("f32x{format}"), format!("{format}xf32")]);
    let others = ["f64xf64", "f16xf16:f16", "f32xf32:bf16"].map(String::from);
    for types in square(["f32", "u8", "i8"]).chain(square(["f32", "f16", "bf16"])).chain(blocks).chain(others)
    {
        assert!(text.contains(&format!("| {types} ")), "no {types} in {text}");
    }
    assert!(text.lines().last().unwrap().starts_with("Passed"));
}
