//! SmolLM2 against `reference.json`, which `scripts/reference.py` makes with Hugging Face `transformers`.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use serde::Deserialize;
use tiermul::{Format, Tier};
use tiermul_chat::{Model, Packing, Session, most_likely};

use crate::support::*;

#[derive(Deserialize)]
struct Case {
    prompt: String,
    prompt_tokens: Vec<u32>,
    /// Some of those after the prompt.
    logits: BTreeMap<usize, f32>,
    tokens: Vec<u32>,
    text: String,
}

fn cases() -> [Case; 5] {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn path(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set: run crates/chat/check")).into()
}

/// The logits after the prompt, and after each of the reference's tokens but the last.
fn follow(model: &Model, threads: usize, case: &Case) -> Vec<Vec<f32>> {
    let mut session = Session::new(model, threads);
    let steps = [&case.prompt_tokens[..]].into_iter().chain(case.tokens.chunks(1)).take(case.tokens.len());
    steps.map(|tokens| session.read(tokens).unwrap().to_vec()).collect()
}

fn choices(logits: &[Vec<f32>]) -> Vec<u32> {
    logits.iter().map(|logits| most_likely(logits).unwrap()).collect()
}

#[test]
#[ignore = "needs the model"]
fn both_kinds_of_file_match_transformers() {
    for variable in ["SMOLLM_FOLDER", "SMOLLM_GGUF"] {
        let (model, tokenizer) = tiermul_chat::load(&path(variable), packing(None)).unwrap();
        for case in cases() {
            assert_eq!(tokenizer.encode(&*case.prompt, true).unwrap().get_ids(), case.prompt_tokens);
            let logits = follow(&model, 1, &case);
            assert_eq!(choices(&logits), case.tokens, "{variable}: {}", case.prompt);
            let (found, expected): (Vec<_>, Vec<_>) = case.logits.iter().map(|(&id, &x)| (logits[0][id], x)).unzip();
            assert_within(1e-3, &found, &expected);
        }
    }
}

#[test]
#[ignore = "needs the model"]
fn the_command_writes_what_transformers_does() {
    let [Case { prompt, text, tokens, .. }, .., answer] = cases();
    let outcome = chat(path("SMOLLM_GGUF"), &["--tokens", &tokens.len().to_string(), &prompt], "");
    assert_eq!(outcome.text, format!("{prompt}{text}\n"));

    let messages = "What is the capital of France?\nAnd of Italy?\n";
    let Outcome { text, .. } = chat(path("SMOLLM_FOLDER"), &["--tokens", &tokens.len().to_string()], messages);
    assert!(text.strip_prefix(&format!("{}\n", answer.text)).is_some_and(|rest| rest.contains("Rome")), "{text}");
}

#[test]
#[ignore = "needs the model"]
fn every_thread_count_gives_the_same_logits() {
    let [.., long, _] = cases();
    for quantize in [None, Some(Format::Q4_0)] {
        let model = model(path("SMOLLM_FOLDER"), packing(quantize));
        let expected = follow(&model, 1, &long);
        for threads in [2, 3, 16] {
            assert!(follow(&model, threads, &long) == expected, "{quantize:?} on {threads} threads");
        }
    }
}

#[test]
#[ignore = "needs the model"]
fn tiers_agree() {
    let [case, ..] = cases();
    for (quantize, tolerance) in [(None, 1e-3), (Some(Format::Q8_0), 2.0)] {
        let on =
            |tier| logits(&model(path("SMOLLM_FOLDER"), Packing { tier, ..packing(quantize) }), 1, &case.prompt_tokens);
        let all: Vec<_> = Tier::available().map(on).collect();
        all.iter().for_each(|logits| assert_within(tolerance, logits, &all[0]));
    }
}

#[test]
#[ignore = "needs the model"]
fn quantized_weights_mostly_choose_the_same_tokens() {
    for (format, least_share) in [(Format::Q8_0, 0.9), (Format::Q4_0, 0.6)] {
        let (model, mut agreements) = (model(path("SMOLLM_FOLDER"), packing(Some(format))), Vec::new());
        for case in cases() {
            agreements.extend(choices(&follow(&model, 1, &case)).iter().zip(&case.tokens).map(|(a, b)| a == b));
        }
        let share = agreements.iter().filter(|&&same| same).count() as f64 / agreements.len() as f64;
        println!("{format}: {share}");
        assert!(share >= least_share, "{format}: {share}");
    }
}
