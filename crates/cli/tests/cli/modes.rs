//! `bench --packed` and `--threads`.

use safetensors::Dtype;
use serde_json::json;

use crate::support::*;

const CATALOG: &str = "MUL_MAT\tSUPPORTED\t1\tf32 [300,40,4,1]\tf32 [256,300,2,1]\tf32 [256,40,4,1]
MUL_MAT\tSUPPORTED\t1\tf32 [900,9,1,1]\tq4_K [1024,900,1,1]\tf32 [1024,9,1,1]
";

#[test]
fn the_report_names_its_mode() {
    let run = |options: &str| tiermul(&format!("{BENCH} --shape 2x3x4 --type f32xf32 {options}"));
    for (options, packed, threads) in [("", false, 1), ("--packed", true, 1), ("--threads 3", false, 3)] {
        let (report, text) = (json(&mut run(options)), stdout(&mut run(options)));
        assert_eq!(json!([report["packed"], report["threads"]]), json!([packed, threads]));
        assert_eq!((text.contains("are packed"), text.contains("up to 3 threads")), (packed, threads == 3));
    }
}

#[test]
fn a_catalog_takes_the_packed_path_on_each_tier() {
    let catalog = file(CATALOG.as_bytes());
    for tier in tiermul::Tier::available() {
        let path = |options: &str| {
            json(tiermul(&format!("{BENCH} --tier {tier} {options}")).arg(catalog.path()))["rows"][0]["path"].clone()
        };
        assert_ne!(path(""), "packed");
        assert_eq!(path("--packed --threads 2"), "packed");
    }
}

#[test]
fn each_of_a_models_matrices_is_packed_and_checked() {
    let mut zeros = Tensor::random("b", Dtype::BF16, &[70, 90]);
    zeros.bytes.fill(0);
    let model = file(&model(&[Tensor::random("a", Dtype::BF16, &[70, 90]), zeros]));
    let report = json(tiermul(BENCH).args(["--packed", "--threads=2"]).arg(model.path()));
    assert_eq!(report["passed"], true);
    assert_eq!(report["results"][2]["tiers"][0]["matrices_checked"], 2);
}

#[test]
fn threads_leave_the_errors_as_they_were() {
    let catalog = file(CATALOG.as_bytes());
    let errors =
        |threads| column(&json(tiermul(BENCH).args(["--threads", threads]).arg(catalog.path()))["rows"], "max_error");
    assert_eq!(errors("1"), errors("1000"));
}

#[cfg(target_os = "linux")]
#[test]
fn threads_start_the_librarys_workers() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let mut command = tiermul("bench --shape 300x300x300 --type f32xf32 --threads 2 --seconds 60");
    let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let threads = format!("/proc/{}/task", child.id());
    let mut started = false;
    while !started && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
        started = std::fs::read_dir(&threads).unwrap().count() == cores.min(2);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(started);
}
