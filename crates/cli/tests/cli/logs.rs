use serde_json::{Value, json};

use crate::support::*;

const LOG: &str = "starting
tiermul: a=f32:7x256:256,1 b=Q4_K:256x9:packed c=f32:7x9:9,1 tier=avx2 path=quantized threads=1 ns=2100
12:00:01 tiermul: a=f16:100x80:1,100 b=f32:80:1 c=f32:100:1 tier=neon path=streaming threads=2 ns=900
tiermul: warning: something else
tiermul: a=f32:7x256:256,1 b=Q4_K:256x9:packed c=f32:7x9:9,1 tier=avx2 path=quantized threads=1 ns=1900
tiermul: a=i8:5x40:packed b=u8:40x3:3,1 c=u8:5x3:3,1 tier=avx2 path=packed threads=1 ns=700
tiermul: a=f32:2x3x8:24,8,1 b=f32:4x8x5:40,1,8 c=f32:4x3x5:15,5,1 tier=avx2 path=tiny threads=1 ns=90
tiermul: a=f32:1x8:0,1 b=f32:4x8x5:40,1,8 c=f32:1x2x5:0,5,1 tier=avx2 path=indexed threads=1 ns=90
";

fn replay(bytes: &[u8]) -> Value {
    json(tiermul(BENCH).arg(file(bytes).path()))
}

#[test]
fn equal_calls_are_counted_and_keep_their_layouts_and_packing() {
    let utf16 = format!("\u{feff}{}", LOG.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [LOG.as_bytes().to_vec(), utf16] {
        let report = replay(&bytes);
        let rows = &report["rows"];
        assert_eq!(column(rows, "line"), json!([2, 3, 6, 7]));
        assert_eq!(column(rows, "count"), json!([2, 1, 1, 1]));
        assert_eq!(column(rows, "types"), json!(["f32xQ4_K", "f16xf32", "u8xi8", "f32xf32"]));
        assert_eq!(column(rows, "outputs"), json!([63, 100, 15, 60]));
        assert_eq!(rows[1]["path"], "streaming");
        assert_eq!(report["skipped"], json!({"indexed": 1}));
    }
}

#[test]
fn the_commands_own_log_replays() {
    let mut command = tiermul(BENCH);
    command.args(["--tier", "scalar", "--type", "f32xf16,f32xQ8_0", "--shape", "3x5x64", "--packed"]);
    let log = command.env("TIERMUL_VERBOSE", "1").output().unwrap().stderr;
    let rows = &replay(&log)["rows"];
    assert_eq!(column(rows, "types"), json!(["f32xf16", "f32xQ8_0"]));
    assert_eq!(["m", "n", "k"].map(|size| column(rows, size)), [json!([3, 3]), json!([5, 5]), json!([64, 64])]);
}

#[test]
fn a_damaged_line_is_named() {
    for (line, cause) in [
        ("a=f32:7x256:256,1 b=Q4_K:25", "b is `Q4_K:25`"),
        ("a=f32:7x2:2 b=f32:2:1 c=f32:7:1 threads=1", "a is `f32:7x2:2`"),
        ("a=f32:7x2:2,1 b=f32:3:1 c=f32:7:1 threads=1", "the depths 2 and 3 differ"),
        ("a=f32:: b=f32:3:1 c=f32:7:1 threads=1", "no axes"),
        ("a=f32:2:1 b=f32:2:1 c=f32:: threads=0", "threads is not 1 or more"),
    ] {
        let log = file(format!("{LOG}tiermul: {line}").as_bytes());
        let [report, _] = failure(tiermul(BENCH).arg(log.path()));
        assert!(report.lines().any(|line| line.starts_with("NOT RUN: line 9") && line.contains(cause)), "{report}");
    }
}

#[test]
fn types_that_the_command_lacks_are_named() {
    let pairs = [("f32", "grouped"), ("f32", "fp8"), ("bf16", "Q4_K"), ("c32", "c32"), ("c64", "c64")];
    let lines = pairs.map(|(x, w)| format!("tiermul: a={x}:1x256:256,1 b={w}:256x9:packed c={x}:1x9:9,1 threads=1\n"));
    let [report, _] = failure(tiermul(BENCH).arg(file(lines.concat().as_bytes()).path()));
    for (line, (x, w)) in (1..).zip(pairs) {
        let cause = format!("NOT RUN: line {line}: this command can't replay products of {x} and {w}");
        assert!(report.contains(&cause), "{report}");
    }
}
