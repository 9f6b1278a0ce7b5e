use std::fs;

use serde_json::json;

use crate::gguf::{ARRAY, STRING, U32, array, string};
use crate::support::*;
use crate::tiny::*;

#[test]
fn a_wrong_config_is_refused() {
    let cases = [
        ("model_type", json!("gpt2"), "model_type is \"gpt2\""),
        ("rope_scaling", json!({"factor": 2}), "rope_scaling"),
        ("rope_scaling", json!({"type": "dynamic"}), "rope_scaling: it scales its rotary positions"),
        ("rope_parameters", json!({"rope_type": "llama3", "factor": 32}), "(rope_type \"llama3\", factor 32)"),
        ("rope_parameters", json!({"full_attention": {"rope_type": "yarn"}}), "layers of type full_attention"),
        ("rope_parameters", json!({"partial_rotary_factor": 0.5}), "partial_rotary_factor is 0.5"),
        ("partial_rotary_factor", json!(0.5), "partial_rotary_factor is 0.5"),
        ("head_dim", json!(32), "head_dim is 32, and only 16"),
        ("hidden_act", json!("gelu"), "hidden_act is \"gelu\""),
        ("attention_bias", json!(true), "attention_bias is true"),
        ("mlp_bias", json!(true), "mlp_bias is true"),
        ("quantization_config", json!({"bits": 4}), "quantization_config"),
        ("eos_token_id", json!([1, "two"]), "its eos_token_id"),
        ("rope_theta", json!(1e300), "out of range"),
        ("vocab_size", json!(null), "has no vocab_size"),
        ("num_hidden_layers", json!(3), "which has 3 layers, is probably another model's"),
        ("hidden_size", json!("wide"), "config.json: its hidden_size: invalid type"),
        ("num_attention_heads", json!(0), "sizes is 0"),
        ("num_attention_heads", json!(32), "even width"),
        ("num_key_value_heads", json!(4), "can't share"),
        ("rope_theta", json!(-1), "out of range"),
        ("vocab_size", json!(usize::MAX), "embed_tokens.weight: its shape is [258, 96]"),
        ("num_hidden_layers", json!(usize::MAX), "no tensor model.layers.2."),
        ("num_hidden_layers", json!(1), "lacks: model.layers.1."),
    ];
    for (key, value, cause) in cases {
        let mut tiny = Tiny::new();
        tiny.config[key] = value;
        assert_refused(tiny.folder(), cause);
    }
}

#[test]
fn a_missing_or_cut_off_file_is_named() {
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let folder = Tiny::new().folder();
        let path = folder.path().join(name);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert_refused(&folder, name);
        assert_refused(&path, if name.ends_with("json") { "not a safetensors or GGUF file" } else { "cut off" });
        fs::remove_file(&path).unwrap();
        assert_refused(&folder, name);
        assert_refused(&path, "no such file");
    }
}

#[test]
fn a_wrong_gguf_file_is_refused() {
    let sound = Tiny::new().gguf(|_| Stored::F16);
    let merges = |merge| array(STRING, 1, &string(merge));
    let cases = [
        ("general.architecture", STRING, string("gemma3"), "architecture is \"gemma3\""),
        ("tokenizer.ggml.pre", STRING, string("llama-bpe"), "only \"smollm\""),
        ("llama.block_count", STRING, string("2"), "llama.block_count is not a u32"),
        ("llama.feed_forward_length", U32, vec![64, 0, 0, 0], "should be [64, 96]"),
        ("tokenizer.ggml.tokens", ARRAY, array(U32, 0, &[]), "does not hold strings"),
        ("tokenizer.ggml.merges", ARRAY, merges("at"), "not a pair"),
        ("tokenizer.ggml.merges", ARRAY, merges("c at"), "its tokenizer"),
        ("tokenizer.ggml.merges", ARRAY, merges("h h"), "makes no token"),
        ("llama.rope.scale_linear", F32, 4_f32.to_le_bytes().into(), "scales its rotary positions"),
        ("llama.rope.scaling.factor", F32, 4_f32.to_le_bytes().into(), "scaling.factor is 4"),
        ("llama.rope.scaling.attn_factor", F32, 2_f32.to_le_bytes().into(), "attn_factor is 2"),
        ("llama.rope.scaling.type", STRING, string("yarn"), "scaling.type is \"yarn\""),
        ("llama.attention.key_length", U32, vec![8, 0, 0, 0], "key_length is 8"),
        ("llama.expert_count", U32, vec![8, 0, 0, 0], "expert_count is 8"),
        ("llama.rope.dimension_count", 10, 2_u64.to_le_bytes().into(), "rotates 2 of a head's values"),
    ];
    for (key, value_type, value, cause) in cases {
        assert_refused(file(&sound.clone().pair(key, value_type, &value).bytes()), cause);
    }
    let llama3 = sound.clone().tensor("rope_freqs.weight", 0, &[8], &[0; 32]);
    assert_refused(file(&llama3.bytes()), "scales its rotary positions (by the tensor rope_freqs.weight)");
    let bytes = sound.bytes();
    for len in [5, 500, bytes.len() - 1] {
        assert_refused(file(&bytes[..len]), "cut off");
    }
    let mut unsupported = sound;
    unsupported.descriptions.pop();
    let unsupported = unsupported.describe("token_embd.weight", 15, &[WIDTH as u64, VOCABULARY as u64], 0);
    assert_refused(file(&unsupported.bytes()), "its type, Q8_K, is not supported");
}
