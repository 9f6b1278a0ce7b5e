use serde_json::json;
use tiermul::Tier;

use crate::support::*;

#[test]
fn lists_every_tier_with_what_it_lacks() {
    let usable = Tier::available().map(|tier| json!({"name": tier.name(), "usable": true, "missing_features": []}));
    let unusable = Tier::unavailable().map(|tier| {
        let missing: Vec<_> = tier.missing_features().collect();
        json!({"name": tier.name(), "usable": false, "missing_features": missing})
    });
    let report = json(&mut tiermul("tiers"));
    assert_eq!(report["tiers"], usable.chain(unusable).collect::<serde_json::Value>());
    assert_eq!(report["selected"], available_tiers()[0]);
}

#[test]
fn the_environment_selects_a_tier() {
    let text = stdout(tiermul("tiers").env("TIERMUL_TIER", "scalar"));
    let selected: Vec<_> = text.lines().filter(|line| line.contains("| selected")).collect();
    assert!(matches!(selected[..], [line] if line.starts_with("| scalar")), "{text}");
}

#[test]
fn a_bad_tier_is_refused_with_the_usable_ones() {
    for command in ["tiers", "check", "bench"] {
        assert_refused(tiermul(command).env("TIERMUL_TIER", "abacus"), "scalar");
    }
    assert_refused(&mut tiermul("check --tier abacus"), "scalar");
    for tier in Tier::unavailable() {
        assert_refused(tiermul("bench --tier").arg(tier.name()), "scalar");
    }
}

#[test]
fn a_closed_pipe_is_no_crash() {
    for arguments in ["tiers", "tiers --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(stdout(tiermul(arguments).stdout(writer)), "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    assert_refused(tiermul("tiers").stdout(full), "can't write the report");
}
