use tiermul::{Format, Tier};
use tiermul_chat::{Packing, Perplexity, Session};

use crate::plain;
use crate::support::*;
use crate::tiny::*;

#[test]
fn every_tier_matches_plain_loops_however_the_text_is_cut() {
    let (tiny, tokens) = (Tiny::new(), tokens(CONTEXT));
    let (folder, expected) = (tiny.folder(), plain::logits(&tiny, &tokens));
    for tier in Tier::available() {
        let model = model(&folder, Packing { tier, ..packing(None) });
        let (mut session, mut start) = (Session::new(&model, 1), 0);
        for end in [1, 2, 9, 10, 330, 331, CONTEXT] {
            assert_within(1e-4, session.read(&tokens[start..end]).unwrap(), &expected[end - 1]);
            start = end;
        }
    }
    let model = model(&folder, packing(None));
    assert_within(1e-4, Session::new(&model, 1).read_each(&tokens[..260]).unwrap(), &expected[..260].concat());

    // Two windows, and a rest that is left out.
    let Perplexity { value, scored } =
        Perplexity::measure(&model, 1, &[&tokens[..9], &tokens[..9], &[1]].concat(), 9).unwrap();
    let probability =
        |at: usize| expected[at - 1][tokens[at] as usize].exp() / expected[at - 1].iter().map(|x| x.exp()).sum::<f32>();
    assert_eq!(scored, 8);
    assert_within(1e-4, &[value as f32 * (5..9).map(probability).product::<f32>().powf(0.25)], &[1.0]);
}

#[test]
fn in_a_tied_model_the_embeddings_serve() {
    let (mut tiny, tokens) = (Tiny::new(), tokens(5));
    tiny.tensors.remove("output");
    tiny.config["tie_word_embeddings"] = true.into();
    let found = logits(&model(tiny.folder(), packing(None)), 1, &tokens);
    tiny.tensors.insert("output".into(), tiny.tensors["token_embd"].clone());
    assert_within(1e-4, &found, &plain::logits(&tiny, &tokens)[4]);
}

#[test]
fn a_gguf_file_may_mix_its_types() {
    let (tiny, tokens) = (Tiny::new(), tokens(20));
    let expected = &plain::logits(&tiny, &tokens)[19];
    let blocks = Stored::Blocks(Format::Q8_0);
    // In the last, queries and values share one quantized input.
    let mixes = [(Stored::F32, Stored::F16, 1e-4), (blocks, Stored::F32, 0.05), (Stored::F16, blocks, 0.1)];
    for (keys, others, tolerance) in mixes {
        let gguf = tiny.gguf(|name| if name.ends_with("attn_k") { keys } else { others });
        assert_within(tolerance, &logits(&model(file(&gguf.bytes()), packing(None)), 1, &tokens), expected);
    }
}

#[test]
fn quantizing_on_load_equals_a_quantized_file_on_any_threads() {
    let (tiny, tokens) = (Tiny::new(), tokens(300));
    let exact = logits(&model(tiny.folder(), packing(None)), 1, &tokens);
    for (format, tolerance) in [(Format::Q8_0, 0.1), (Format::Q4_0, 1.0)] {
        let expected = logits(&model(file(&tiny.gguf(|_| Stored::Blocks(format)).bytes()), packing(None)), 1, &tokens);
        assert_within(tolerance, &expected, &exact);
        let quantized = model(tiny.folder(), packing(Some(format)));
        for threads in [1, 2, 5] {
            assert_eq!(logits(&quantized, threads, &tokens), expected);
        }
    }
}

#[test]
fn a_refused_prompt_leaves_the_session_as_it_was() {
    let model = model(Tiny::new().folder(), packing(None));
    let mut session = Session::new(&model, 1);
    let unknown = [tokens(300), vec![VOCABULARY as u32]].concat();
    for (prompt, cause) in [(vec![], "empty"), (tokens(CONTEXT + 1), "room for 400"), (unknown, "vocabulary")] {
        assert!(session.read(&prompt).unwrap_err().to_string().contains(cause));
    }
    assert_eq!(session.read(&tokens(3)).unwrap(), logits(&model, 1, &tokens(3)));
}
