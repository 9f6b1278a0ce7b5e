pub mod writer;

use safetensors::Dtype;
use serde_json::{Value, json};
use tiermul::Format;

use crate::support::*;
use writer::*;

const F32: u32 = 0;
const Q4_K: u32 = 12;

fn weights(dtype: Dtype) -> Tensor {
    Tensor::random("w", dtype, &[3, 64])
}

fn with_weights(gguf: Gguf) -> Vec<u8> {
    gguf.tensor("w", F32, &[64, 3], &weights(Dtype::F32).bytes).bytes()
}

/// Metadata of every type, alone and in arrays.
fn every_value() -> Gguf {
    let sizes = [(0, 1), (1, 1), (2, 2), (3, 2), (4, 4), (5, 4), (6, 4), (7, 1), (10, 8), (11, 8), (12, 8)];
    let numbers = sizes.into_iter().fold(Gguf::new(), |gguf, (id, size)| {
        let several = array(id, 3, &vec![1; 3 * size]);
        gguf.pair(&format!("one.{id}"), id, &vec![1; size]).pair(&format!("several.{id}"), ARRAY, &several)
    });
    numbers
        .pair("general.name", STRING, &string("模型"))
        .pair("tokens", ARRAY, &array(STRING, 2, &[string(""), string("ab")].concat()))
        .pair("nested", ARRAY, &nested_arrays(5))
}

fn report(gguf: &Gguf) -> Value {
    json(tiermul(BENCH).arg("--m=2").arg(file(&gguf.bytes()).path()))
}

#[test]
fn both_versions_give_the_weights_that_safetensors_does() {
    for (type_id, dtype) in [(F32, Dtype::F32), (1, Dtype::F16), (30, Dtype::BF16), (24, Dtype::I8)] {
        let expected = max_error(&model(&[weights(dtype)]));
        assert_ne!(expected, 0.0);
        for version in [2, 3] {
            let gguf = Gguf { version, ..every_value() }.tensor("bias", F32, &[3], &[0; 12]);
            assert_eq!(max_error(&gguf.tensor("w", type_id, &[64, 3], &weights(dtype).bytes).bytes()), expected);
        }
    }
}

#[test]
fn the_files_alignment_places_its_data() {
    let expected = max_error(&with_weights(Gguf::new()));
    for alignment in [8, 24, 4096] {
        let value = (alignment as u32).to_le_bytes();
        let gguf = Gguf { alignment, ..Gguf::new() }.pair("general.alignment", U32, &value);
        assert_eq!(max_error(&with_weights(gguf.tensor("bias", F32, &[1], &[0; 4]))), expected);
    }
}

#[test]
fn every_block_format_runs() {
    let gguf = Format::all().fold(Gguf::new(), |gguf, format| {
        // Bytes like these are small, finite scales in every format.
        let bytes: Vec<_> = (0..6 * format.block_bytes()).map(|index| 0x30 + (index % 13) as u8).collect();
        gguf.tensor(format.name(), format.ggml_type(), &[2 * format.block_len() as u64, 3], &bytes)
    });
    let report = report(&gguf);
    for format in Format::all() {
        let row = report["results"].as_array().unwrap().iter().find(|row| row["types"] == format!("f32x{format}"));
        let row = row.unwrap_or_else(|| panic!("no row for {format}"));
        assert_eq!(json!([row["n"], row["k"], row["tiers"][0]["outputs"]]), json!([3, 2 * format.block_len(), 6]));
    }
}

#[test]
fn other_tensors_are_skipped_by_type_name() {
    let others = Gguf::new()
        .tensor("a", 15, &[256, 1], &[0; 292])
        .tensor("b", 999, &[7, 2], &[0; 14])
        .tensor("c", 26, &[2, 2], &[0; 16])
        .tensor("experts", F32, &[2, 2, 2], &[0; 32])
        .tensor("nothing", Q4_K, &[0, u64::MAX], &[]);
    assert_file_refused(&others.bytes(), "1 of type Q8_K");
    assert_eq!(
        report(&others.tensor("w", F32, &[1, 1], &[0; 4]))["skipped"],
        json!({"of type Q8_K": 1, "of type #999": 1, "of type I32": 1, "of rank 3": 1, "empty": 1})
    );
    assert_file_refused(&every_value().bytes(), "no tensors");
}

#[test]
fn a_file_cut_off_anywhere_says_so() {
    let gguf = Gguf::new().pair("tokens", ARRAY, &array(STRING, 1, &string("ab")));
    let bytes = gguf.tensor("w", F32, &[2, 1], &[0; 8]).bytes();
    for len in 1..bytes.len() {
        assert_file_refused(&bytes[..len], "cut off");
    }
}

#[test]
fn other_versions_and_byte_orders_are_named() {
    let cases = [(1, "version 1"), (4, "version 4"), (3_u32.swap_bytes(), "big-endian")];
    for (version, cause) in cases {
        assert_file_refused(&with_weights(Gguf { version, ..Gguf::new() }), cause);
    }
}

#[test]
fn absurd_counts_are_refused() {
    for count in [1_000_000, 1 << 61, u64::MAX] {
        for (position, items) in [(8, "tensors"), (16, "metadata pairs"), (24, "bytes of text")] {
            let mut bytes = with_weights(every_value());
            bytes[position..][..8].copy_from_slice(&u64::to_le_bytes(count));
            assert_file_refused(&bytes, &format!("{count} {items} can't fit"));
        }
        for element_type in [U8, STRING, ARRAY, 12] {
            let gguf = Gguf::new().pair("list", ARRAY, &array(element_type, count, &[]));
            assert_file_refused(&with_weights(gguf), &format!("{count} array elements"));
        }
    }
}

#[test]
fn damaged_metadata_is_refused() {
    let cases = [
        ("deep", ARRAY, nested_arrays(200_000), "nest more than"),
        ("new\n", 13, vec![0; 8], r"key new\n: damaged: no metadata type has the id 13"),
        ("list", ARRAY, array(77, 0, &[]), "the id 77"),
        (&"k".repeat(70_000), U8, vec![0], "a name has 70000 bytes"),
        ("general.alignment", U32, vec![0; 4], "alignment, 0,"),
        ("general.alignment", U32, vec![12, 0, 0, 0], "alignment, 12,"),
        ("general.alignment", U32, vec![0xf8, 0xff, 0xff, 0xff], "cut off"),
        ("general.alignment", STRING, string("32"), "not a u32"),
    ];
    for (key, value_type, value, cause) in cases {
        assert_file_refused(&with_weights(Gguf::new().pair(key, value_type, &value)), cause);
    }
}

#[test]
fn damaged_tensors_are_named() {
    let cases: [(u32, &[u64], u64, &str); 7] = [
        (F32, &[1; 9], 0, "damaged: it has 9 axes"),
        (F32, &[1 << 32, 1 << 32], 0, "damaged: its shape"),
        (Q4_K, &[288, 1], 0, "damaged: its rows of 288"),
        (F32, &[2, 2], 4, "damaged: its offset, 4,"),
        (F32, &[1 << 20, 2], 0, "cut off"),
        (F32, &[8, 2], u64::MAX - 31, "cut off"),
        (999, &[2, 2], 1 << 20, "cut off"),
    ];
    for (type_id, sizes, offset, cause) in cases {
        let gguf = Gguf::new().describe("bad", type_id, sizes, offset);
        assert_file_refused(&with_weights(gguf), &format!("tensor bad: {cause}"));
    }
}
