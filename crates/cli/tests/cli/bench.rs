use serde_json::json;

use crate::support::*;

#[test]
fn times_and_checks_each_shape_on_each_tier() {
    let report = json(&mut tiermul("bench --shape 3x20x33,40x1x5 --type f32xf32,i8xi8 --seconds 0.01"));
    let results = &report["results"];
    assert_eq!(column(results, "types"), json!(["f32xf32", "f32xf32", "i8xi8", "i8xi8"]));
    assert_eq!(column(results, "n"), json!([20, 1, 20, 1]));
    assert_eq!(column(&results[0]["tiers"], "tier"), available_tiers());

    let floats = &results[0]["tiers"][0];
    let number = |field: &str| floats[field].as_f64().unwrap();
    assert_eq!(floats["outputs"], 3 * 20);
    assert!(number("max_error") > 0.0 && number("max_error_over_bound") <= 1.0);
    assert_eq!((number("gops") * number("seconds") * 1e9).round(), 2.0 * 3.0 * 20.0 * 33.0);
    assert_eq!((number("gb_per_second") * number("seconds") * 1e9).round(), 4.0 * (99.0 + 660.0 + 60.0));
}

#[test]
fn every_pairing_of_types_runs() {
    let square = |types: [&'static str; 3]| types.into_iter().flat_map(move |x| types.map(|w| format!("{x}x{w}")));
    // The command knows a format only by its sizes, and the GGUF tests run each. These have the four block lengths.
    let formats = ["Q8_0", "NVFP4", "Q1_0", "IQ2_XXS"];
    let blocks = formats.into_iter().flat_map(|format| [format!("f32x{format}"), format!("{format}xf32")]);
    let others = ["f64xf64", "f16xf16:f16", "f32xf32:bf16", "u8xi8:i64"].map(String::from);
    let pairings: Vec<_> =
        square(["f32", "u8", "i8"]).chain(square(["f32", "f16", "bf16"])).chain(blocks).chain(others).collect();
    for mode in ["", "--packed", "--packed --f32-activations"] {
        let report = json(&mut tiermul(&format!("{BENCH} {mode} --shape 3x5x256 --type {}", pairings.join(","))));
        assert_eq!(column(&report["results"], "types"), json!(pairings));
    }
}

#[test]
fn batch_sizes_apply_to_the_built_in_layer() {
    let text = stdout(&mut tiermul("bench --m 1 --tier scalar --type u8xu8 --seconds 0"));
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with("| random")).collect();
    assert!(matches!(rows[..], [row] if row.contains("1x6912x1152") && row.contains("exact")), "{text}");
}

#[test]
fn block_formats_run_only_whole_blocks() {
    let report = json(tiermul(BENCH).args(["--shape", "2x3x96"]));
    let types = json!(["f32xf32", "f64xf64", "u8xi8", "f32xu8", "f32xbf16", "f32xQ8_0", "f32xQ4_0"]);
    assert_eq!(column(&report["results"], "types"), types);
    assert_refused(&mut tiermul("bench --shape 2x3x288 --type f32xq4_k"), "multiple of 256");
    let layer = json(&mut tiermul("bench --seconds 0 --m 1 --type f32xQ4_K --tier scalar"));
    assert_eq!(column(&layer["results"], "k"), json!([1280]));
}

#[test]
fn f32_activations_change_only_block_formats() {
    let errors = |option: &str| {
        let report = json(&mut tiermul(&format!("{BENCH} --shape 3x20x64 --type f32xf32,f32xQ8_0 {option}")));
        [0, 1].map(|row| report["results"][row]["tiers"][0]["max_error"].clone())
    };
    let (quantized, plain) = (errors(""), errors("--f32-activations"));
    assert_eq!(quantized[0], plain[0]);
    assert_ne!(quantized[1], plain[1]);
}

#[test]
fn bf16_activations_run_beside_types_that_do_not_take_them() {
    let command = format!("{BENCH} --shape 3x20x64 --type f32xf32,f32xf16,f32xbf16 --bf16-activations");
    let report = json(&mut tiermul(&command));
    assert_eq!([&report["passed"], &report["bf16_activations"]], [true; 2]);
}

#[test]
fn sizes_too_large_for_memory_are_refused() {
    assert_refused(&mut tiermul("bench --shape 100000000x100000000x1"), "MiB of memory");
    assert_refused(tiermul("bench --m").arg(usize::MAX.to_string()), "too large for any memory");
    let deep = format!("bench --type Q8_0xf32 --shape 1x1x{}", usize::MAX - 31);
    assert_refused(&mut tiermul(&deep), "too large for any memory");
}

#[test]
fn bad_arguments_are_refused() {
    let cases = [
        "--shape 1x2",
        "--shape 0x1x1",
        "--m 0",
        "--threads 0",
        "--threads two",
        "--type f32",
        "--seconds nan",
        "x --shape 1x1x1",
    ];
    for arguments in cases {
        let output = tiermul(&format!("bench {arguments}")).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(output.stderr.starts_with(b"error: "), "{arguments}");
    }
}
