//! The same model, saved in other ways, gives the same bits.

use std::fs;
use std::path::Path;

use safetensors::SafeTensors;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::gguf::{ARRAY, I32, STRING, U32, array, string};
use crate::support::*;
use crate::tiny::*;

fn output(path: impl AsRef<Path>) -> Vec<f32> {
    logits(&model(path, packing(None)), 1, &tokens(5))
}

fn encode(path: impl AsRef<Path>, text: &str) -> Vec<u32> {
    tiermul_chat::load(path.as_ref(), packing(None)).unwrap().1.encode(text, true).unwrap().get_ids().into()
}

/// With the keys of `changes` set, and those in `absent` removed.
fn with_config(mut tiny: Tiny, changes: Value, absent: &[&str]) -> TempDir {
    let config = tiny.config.as_object_mut().unwrap();
    config.retain(|key, _| !absent.contains(&key.as_str()));
    config.extend(changes.as_object().unwrap().clone());
    tiny.folder()
}

#[test]
fn a_split_gguf_model_uses_the_output_matrix_of_its_last_part() {
    let (whole, folder) = (Tiny::new().gguf(|_| Stored::F16), TempDir::new().unwrap());
    let paths = [1, 2].map(|number| folder.path().join(format!("tiny-0000{number}-of-00002.gguf")));
    let mut reordered = whole.clone();
    let head = reordered.descriptions.extract_if(.., |bytes| bytes.starts_with(&string("output.weight"))).next();
    let cut = reordered.descriptions.len();
    reordered.descriptions.push(head.unwrap());
    for (path, part) in paths.iter().zip(reordered.split(&[cut])) {
        fs::write(path, part.bytes()).unwrap();
    }
    for path in [&paths[0], &paths[1], folder.path()] {
        assert_eq!(output(path), output(file(&whole.bytes())));
    }
    fs::remove_file(&paths[1]).unwrap();
    assert_refused(&paths[0], "part tiny-00002-of-00002.gguf is missing");
}

#[test]
fn a_sharded_checkpoint_loads_from_any_of_its_files() {
    let folder = Tiny::new().folder();
    let path = |name: &str| folder.path().join(name);
    let (expected, bytes) = (output(&folder), fs::read(path("model.safetensors")).unwrap());
    assert_eq!(output(path("model.safetensors")), expected);
    fs::remove_file(path("model.safetensors")).unwrap();
    let names = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];
    let mut map = Map::new();
    for (name, tensors) in names.into_iter().zip(SafeTensors::deserialize(&bytes).unwrap().tensors().chunks(11)) {
        map.extend(tensors.iter().map(|(tensor, _)| (tensor.clone(), name.into())));
        fs::write(path(name), safetensors::serialize(tensors.to_vec(), None).unwrap()).unwrap();
    }
    fs::write(path("model.safetensors.index.json"), json!({"weight_map": map}).to_string()).unwrap();
    for name in [names[0], names[1], "model.safetensors.index.json", ""] {
        assert_eq!(output(path(name)), expected);
    }
}

#[test]
fn only_a_tied_model_may_lack_its_head_or_its_embeddings() {
    let without = |lost: &str| {
        let mut tiny = Tiny::new();
        tiny.tensors.get_mut("output").unwrap().values = tiny.tensors["token_embd"].values.clone();
        tiny.tensors.remove(lost);
        tiny
    };
    let tied = |tiny, value: bool| with_config(tiny, json!({"tie_word_embeddings": value}), &[]);
    for (lost, name) in [("output", "lm_head"), ("token_embd", "model.embed_tokens")] {
        assert_eq!(output(tied(without(lost), true)), output(without("").folder()));
        assert_refused(tied(without(lost), false), &format!("has no tensor {name}.weight: it was"));
    }
    assert_refused(without("output").folder(), "\"tie_word_embeddings\": true");
    assert_refused(without("blk.1.ffn_up").folder(), "layers.1.mlp.up_proj.weight: it was probably saved");
    assert_eq!(output(tied(Tiny::new(), true)), output(Tiny::new().folder()));
    let [lacking, both] = ["output", ""].map(|lost| file(&without(lost).gguf(|_| Stored::F16).bytes()));
    assert_eq!(output(lacking), output(both));
}

#[test]
fn every_layout_of_the_rotary_base_is_read() {
    let cases = [
        json!({"rope_parameters": {"rope_type": "default", "rope_theta": THETA}, "head_dim": HEAD}),
        json!({"rope_parameters": {"rope_theta": THETA}, "rope_theta": 7, "rope_scaling": null}),
        json!({"rope_parameters": {"rope_type": "default"}, "rope_theta": THETA}),
        json!({"rope_scaling": {"type": "linear", "factor": 1}, "rope_theta": THETA}),
    ];
    for changes in cases {
        assert_eq!(output(with_config(Tiny::new(), changes, &["rope_theta"])), output(Tiny::new().folder()));
    }
}

#[test]
fn absent_keys_take_transformers_defaults() {
    let ungrouped = || {
        let mut tiny = Tiny::new();
        for (_, tensor) in tiny.tensors.iter_mut().filter(|(name, _)| name.ends_with("_k") || name.ends_with("_v")) {
            (tensor.shape[0], tensor.values) = (WIDTH, tensor.values.repeat(WIDTH / KEY_WIDTH));
        }
        tiny
    };
    let defaults = json!({"num_key_value_heads": WIDTH / HEAD, "rope_theta": 10_000, "rms_norm_eps": 1e-6});
    let expected = output(with_config(ungrouped(), defaults, &[]));
    let absent = ["num_key_value_heads", "rope_theta", "rms_norm_eps", "hidden_act"];
    for changes in [json!({}), json!({"num_key_value_heads": null, "head_dim": null})] {
        assert_eq!(output(with_config(ungrouped(), changes, &absent)), expected);
    }
}

#[test]
fn a_gguf_file_may_lack_its_rotary_base_or_scale_by_nothing() {
    let sound = Tiny::new().gguf(|_| Stored::F16);
    let expected = output(file(&sound.clone().pair("llama.rope.freq_base", F32, &10_000_f32.to_le_bytes()).bytes()));
    let bare = sound.without("llama.rope.freq_base");
    let factor = |factor: f32| bare.clone().pair("llama.rope.scaling.factor", F32, &factor.to_le_bytes());
    let switched_off = factor(4.0).pair("llama.rope.scaling.type", STRING, &string("none"));
    for gguf in [factor(0.0), factor(1.0), switched_off, bare.clone()] {
        assert_eq!(output(file(&gguf.bytes())), expected);
    }
}

#[test]
fn stored_rotary_frequencies_are_passed_over() {
    let folder = Tiny::new().folder();
    let (expected, path) = (output(&folder), folder.path().join("model.safetensors"));
    let bytes = fs::read(&path).unwrap();
    let mut tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
    tensors.push(("model.layers.0.self_attn.rotary_emb.inv_freq".into(), tensors[0].1.clone()));
    fs::write(&path, safetensors::serialize(tensors, None).unwrap()).unwrap();
    assert_eq!(output(&folder), expected);
}

#[test]
fn text_files_may_have_a_byte_order_mark() {
    let encodings: [fn(String) -> Vec<u8>; 2] =
        [String::into_bytes, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for to_bytes in encodings {
        let folder = Tiny::new().folder();
        fs::write(folder.path().join("generation_config.json"), "{}").unwrap();
        let expected = (output(&folder), encode(&folder, "a café cat"));
        for path in ["config.json", "generation_config.json", "tokenizer.json"].map(|name| folder.path().join(name)) {
            fs::write(&path, to_bytes(format!("\u{feff}{}\r\n", fs::read_to_string(&path).unwrap()))).unwrap();
        }
        assert_eq!((output(&folder), encode(&folder, "a café cat")), expected);
    }
}

#[test]
fn any_of_the_end_tokens_stops_the_text() {
    let every: Vec<_> = (0..VOCABULARY).collect();
    let text = |folder: &TempDir| chat(folder, &["--tokens=9", "Hello"], "").text;
    assert_eq!(text(&with_config(Tiny::new(), json!({"eos_token_id": every}), &[])), "Hello\n");
    let folder = with_config(Tiny::new(), json!({"eos_token_id": null}), &[]);
    assert_ne!(text(&folder), "Hello\n");
    fs::write(folder.path().join("generation_config.json"), json!({"eos_token_id": every}).to_string()).unwrap();
    assert_eq!(text(&folder), "Hello\n");
    let gguf = Tiny::new().gguf(|_| Stored::F16).pair("tokenizer.ggml.eot_token_id", U32, &[7, 0, 0, 0]);
    assert_eq!(model(file(&gguf.bytes()), packing(None)).end_tokens, [VOCABULARY as u32 - 1, 7]);
}

#[test]
fn a_tokenizer_saved_in_training_neither_cuts_nor_pads() {
    let folder = Tiny::new().folder();
    let (expected, path) = (encode(&folder, "Hello"), folder.path().join("tokenizer.json"));
    let mut tokenizer: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    tokenizer["truncation"] = json!({"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0});
    tokenizer["padding"] =
        json!({"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "!"});
    fs::write(&path, tokenizer.to_string()).unwrap();
    assert_eq!(encode(&folder, "Hello"), expected);
}

#[test]
fn a_gguf_tokenizer_keeps_its_opening_closing_and_added_tokens() {
    let (sound, end) = (Tiny::new().gguf(|_| Stored::F16), VOCABULARY as u32 - 1);
    let types = [[1, 0, 0, 0].repeat(VOCABULARY - 1), vec![4, 0, 0, 0]].concat();
    let added = sound.clone().pair("tokenizer.ggml.token_type", ARRAY, &array(I32, VOCABULARY as u64, &types));
    assert_eq!(encode(file(&added.bytes()), "<|im_end|>"), [end]);
    let framed = sound
        .pair("tokenizer.ggml.add_bos_token", BOOL, &[1])
        .pair("tokenizer.ggml.add_eos_token", BOOL, &[1])
        .pair("tokenizer.ggml.bos_token_id", U32, &[7, 0, 0, 0]);
    assert_eq!(encode(file(&framed.bytes()), "at"), [7, end - 1, end]);
}
