use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use tiermul::{Format, Tier};
use tiermul_chat::{Model, Packing, Session};

pub fn packing(quantize: Option<Format>) -> Packing {
    Packing { tier: Tier::selected().unwrap(), quantize, threads: 2 }
}

pub fn model(path: impl AsRef<Path>, packing: Packing) -> Model {
    tiermul_chat::load(path.as_ref(), packing).unwrap().0
}

pub fn logits(model: &Model, threads: usize, tokens: &[u32]) -> Vec<f32> {
    Session::new(model, threads).read(tokens).unwrap().to_vec()
}

#[track_caller]
pub fn assert_within(tolerance: f32, found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    let error = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
    println!("{}: {error:e}", std::panic::Location::caller());
    assert!(error <= tolerance, "logits differ by {error}");
}

#[track_caller]
pub fn assert_refused(path: impl AsRef<Path>, cause: &str) {
    let error = format!("{:#}", tiermul_chat::load(path.as_ref(), packing(None)).err().expect(cause));
    assert!(error.contains(cause) && error.starts_with(path.as_ref().to_str().unwrap()), "{error}");
}

pub struct Outcome {
    pub status: Option<i32>,
    pub text: String,
    pub report: String,
}

pub fn chat(model: impl AsRef<Path>, arguments: &[&str], input: &str) -> Outcome {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tiermul-chat"));
    let output = command.arg("--model").arg(model.as_ref()).args(arguments).stdin(file).output().unwrap();
    let [text, report] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code(), text, report }
}
