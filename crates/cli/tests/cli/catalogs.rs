use serde_json::{Value, json};

use crate::support::*;

const CATALOG: &str = "Op\tDecision\tCount\tResult\tSrc0\tSrc1
ADD\tSUPPORTED\t18\tf32 [64,1,1,1]\tf32 [64,1,1,1]\tf32 [64,1,1,1]
MUL_MAT\tREJECTED\t22\tf32 [5,3,6,2]\tf16 [16,5,2,1]\tf32 [16,3,6,2]
MUL_MAT\tSUPPORTED\t3\tf32 [9,1,4,1]\tq4_K [256,9,2,1]\tf32 [256,1,4,1]
";

fn replay(bytes: &[u8]) -> Value {
    json(tiermul(BENCH).arg(file(bytes).path()))
}

#[test]
fn every_product_runs_and_is_weighted_by_its_count() {
    let report = replay(CATALOG.as_bytes());
    let rows = &report["rows"];
    assert_eq!(column(rows, "line"), json!([3, 4]));
    assert_eq!(column(rows, "types"), json!(["f32xf16", "f32xQ4_K"]));
    assert_eq!(column(rows, "outputs"), json!([5 * 3 * 6 * 2, 9 * 4]));
    assert_eq!(column(rows, "runs"), json!([1, 1]));
    assert_ne!(rows[0]["path"].as_str().unwrap(), "");
    assert_eq!(report["skipped"], json!({"ADD": 1}));

    let total = &report["totals"][available_tiers()[0].as_str().unwrap()];
    let seconds = |timed: &Value| timed["seconds"].as_f64().unwrap();
    assert!((seconds(total) - 22.0 * seconds(&rows[0]) - 3.0 * seconds(&rows[1])).abs() < 1e-12);
    assert_eq!(total["operations"], 2.0 * (22.0 * 180.0 * 16.0 + 3.0 * 36.0 * 256.0));
}

#[test]
fn a_pasted_or_utf16_catalog_is_known_by_its_content() {
    let pasted = format!("$ cat ops\n\n{}$ ", CATALOG.replace('\t', "   ").to_lowercase());
    let windows = format!("\u{feff}{}", CATALOG.replace('\t', ",").replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let headless = CATALOG.split_once('\n').unwrap().1;
    for bytes in [pasted.into_bytes(), utf16, headless.into()] {
        assert_eq!(column(&replay(&bytes)["rows"], "k"), json!([16, 256]));
    }
}

#[test]
fn rows_that_cannot_run_are_listed_and_fail_the_replay() {
    let bad_rows = [
        ("f32 [2,1] f32 [2,2] f32 [2,1", "Src1 is `f32 [2,1`"),
        ("f32 [2,1] q8_k [256,2] f32 [256,1]", "q8_k weights"),
        ("f32 [2,1] q8_0 [40,2] f32 [40,1]", "multiple of 32"),
        ("f32 [1000,1000,99999,99999] f16 [1,1000] f32 [1,1000,99999,99999]", "MiB of memory"),
        ("f32 [1,1,9999999999,9999999999] f32 [1,1] f32 [1,1,9999999999,9999999999]", "too large"),
        ("f32 [2,1] \u{1b}x [2,2] f32 [2,1]", r"\u{1b}x weights"),
    ];
    let added = bad_rows.map(|(tensors, _)| format!("MUL_MAT REJECTED 1 {tensors}\n")).concat();
    let catalog = file((CATALOG.to_owned() + &added).as_bytes());
    let [text, stderr] = failure(tiermul(BENCH).arg(catalog.path()));
    assert!(stderr.starts_with("tiermul: 6 rows were not run, starting with line 5: "), "{stderr}");
    assert!(text.contains("| f32xQ4_K ") && text.contains("Total of the rows that ran"), "{text}");
    for (line, (_, cause)) in (5..).zip(bad_rows) {
        let start = format!("NOT RUN: line {line}: ");
        assert!(text.lines().any(|text| text.starts_with(&start) && text.contains(cause)), "{text}");
    }

    let [text, _] = failure(tiermul(BENCH).arg("--json").arg(catalog.path()));
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(report["passed"], false);
    assert_eq!(column(&report["not_run"], "line"), json!([5, 6, 7, 8, 9, 10]));
}

#[test]
fn an_empty_product_runs() {
    let report = replay(b"MUL_MAT SUPPORTED 0 f32 [8,0,1,1] f16 [4,8,1,1] f32 [4,0,1,1]");
    assert_eq!(column(&report["rows"], "operations"), json!([0.0]));
}

#[test]
fn options_apply_to_a_catalog() {
    let catalog = file(CATALOG.as_bytes());
    let report = json(tiermul(BENCH).args(["--tier=scalar", "--type=f32xf16"]).arg(catalog.path()));
    assert_eq!(column(&report["rows"], "tier"), json!(["scalar"]));
    assert_eq!(report["skipped"], json!({"ADD": 1, "MUL_MAT of other types": 1}));
    assert_refused(tiermul("bench --type u8xu8").arg(catalog.path()), "no row matches");
    assert_refused(tiermul("bench --m 2").arg(catalog.path()), "leave out --m");
}

#[test]
fn a_table_without_products_is_refused() {
    assert_file_refused(CATALOG.lines().next().unwrap().as_bytes(), "no MUL_MAT rows");
    let named = tempfile::Builder::new().suffix(".TSV").tempfile().unwrap();
    std::fs::write(&named, "name\tage\n").unwrap();
    assert_refused(tiermul(BENCH).arg(named.path()), "no MUL_MAT rows");
}
