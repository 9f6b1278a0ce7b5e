use tiermul_chat::most_likely;

use crate::plain;
use crate::support::*;
use crate::tiny::*;

#[test]
fn both_kinds_of_file_continue_a_text_greedily() {
    let (tiny, prompt) = (Tiny::new(), "a café cat<|im_end|>");
    let (folder, gguf) = (tiny.folder(), file(&tiny.gguf(|_| Stored::F16).bytes()));
    let tokenizer = tiermul_chat::load(folder.path(), packing(None)).unwrap().1;
    let mut tokens = tokenizer.encode(prompt, true).unwrap().get_ids().to_vec();
    for _ in 0..12 {
        tokens.push(most_likely(plain::logits(&tiny, &tokens).last().unwrap()).unwrap());
    }
    // The stream holds back a character that is not yet whole.
    let text = tokenizer.decode(&tokens[11..], true).unwrap();
    let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
    assert!(text.contains(char::is_control));
    for model in [folder.path(), gguf.path()] {
        let outcome = chat(model, &["--tokens=12", prompt], "");
        assert_eq!(outcome.text, format!("{prompt}{}\n", text.replace(char::is_control, "\u{fffd}")));
        assert!(outcome.report.contains("prompt: 11 tokens") && outcome.report.contains("decode: 11 tokens"));
        assert!(outcome.report.contains("cut short by --tokens"));
    }
}

#[test]
fn a_conversation_goes_on_until_the_context_is_full() {
    let outcome = chat(Tiny::new().folder(), &["--tokens=3"], &"Hello\n".repeat(20));
    assert!(outcome.report.matches("tokens/s]").count() > 1, "{}", outcome.report);
    assert!(outcome.status == Some(2) && outcome.report.contains("context has room for"), "{}", outcome.report);
}

#[test]
fn writing_stops_at_the_end_of_the_context() {
    let outcome = chat(Tiny::new().folder(), &[&"x".repeat(CONTEXT - 2)], "");
    assert!(outcome.status == Some(0) && outcome.report.contains("decode: 2 tokens"), "{}", outcome.report);
    assert!(outcome.report.contains("the context is full"));
}

#[test]
fn a_model_without_the_chat_format_only_continues_texts() {
    let folder = Tiny::new().folder();
    let path = folder.path().join("tokenizer.json");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("<|im_end|>", "</s>")).unwrap();
    let outcome = chat(&folder, &[], "Hello\n");
    assert!(outcome.status == Some(2) && outcome.report.contains("no token <|im_end|>"), "{}", outcome.report);
    assert_eq!(chat(&folder, &["--tokens=1", "Hello"], "").status, Some(0));
}

#[test]
fn bad_input_gets_a_message() {
    let mut damaged = Tiny::new();
    damaged.tensors.get_mut("blk.0.ffn_up").unwrap().values[7] = f32::NAN;
    let folder = damaged.folder();
    let cases: [(&[&str], &str); 9] = [
        (&["--threads=0"], "--threads"),
        (&["--tokens=-1"], "--tokens"),
        (&["--quantize=Q4_K"], "Q8_0 or Q4_0"),
        (&["--quantize=q8_0"], "tensor model.layers.0.mlp.up_proj.weight"),
        (&[""], "the prompt is empty"),
        (&["Hello"], "NaN"),
        (&["--perplexity=2"], "from 3 to 400 tokens"),
        (&["--perplexity=8"], "has 0 tokens, too few"),
        (&["--perplexity=8", "Hello"], "cannot be used with"),
    ];
    for (arguments, cause) in cases {
        let Outcome { status, report, .. } = chat(&folder, arguments, "");
        assert!(status == Some(2) && report.contains(cause), "{arguments:?}: {report}");
    }
    assert!(chat(&folder, &["--perplexity=4"], "Hello").report.contains("NaN"));
}

#[test]
fn errors_are_escaped_and_survive_a_closed_pipe() {
    let name = "no\u{1b}[2Jmodel.gguf";
    assert!(chat(name, &["text"], "").report.contains(r"no\u{1b}[2Jmodel"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tiermul-chat"));
    assert_eq!(command.args(["--model", name, "text"]).stderr(writer).status().unwrap().code(), Some(2));
}
