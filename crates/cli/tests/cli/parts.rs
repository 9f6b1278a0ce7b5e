//! Models in several files.

use std::fs;
use std::path::Path;

use safetensors::Dtype;
use serde_json::json;
use tempfile::TempDir;

use crate::gguf::writer::{Gguf, I32, U16};
use crate::support::*;

const GGUF: [&str; 3] = ["m-00001-of-00003.gguf", "m-00002-of-00003.gguf", "m-00003-of-00003.gguf"];
const SHARDS: [&str; 2] = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];
const INDEX: &str = "model.safetensors.index.json";

fn gguf(names: &[&str]) -> Gguf {
    names.iter().fold(Gguf::new(), |gguf, name| gguf.tensor(name, 0, &[2, 2], &[0; 16]))
}

fn shard(names: &[&'static str]) -> Vec<u8> {
    model(&Vec::from_iter(names.iter().map(|name| Tensor::random(name, Dtype::F32, &[2, 2]))))
}

fn index([first, second]: [&str; 2]) -> String {
    json!({"metadata": {"total_size": 48}, "weight_map": {"a": first, "b": second, "c": second}}).to_string()
}

fn write(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) {
    fs::write(folder.path().join(name), bytes).unwrap();
}

fn split() -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, part) in GGUF.iter().zip(gguf(&["a", "b", "c"]).split(&[1, 2])) {
        write(&folder, name, part.bytes());
    }
    folder
}

fn sharded(names: [&str; 2]) -> TempDir {
    let folder = TempDir::new().unwrap();
    write(&folder, names[0], shard(&["a"]));
    write(&folder, names[1], shard(&["b", "c"]));
    write(&folder, INDEX, index(names));
    folder
}

/// By each of these names, and by the folder.
#[track_caller]
fn assert_whole(folder: &TempDir, names: &[&str]) {
    for name in names.iter().chain(&["."]) {
        let report = json(tiermul(BENCH).args(["--m=1", name]).current_dir(folder));
        assert_eq!(report["results"][0]["matrices"], json!(["a", "b", "c"]), "{name}");
    }
}

#[track_caller]
fn assert_broken(folder: &TempDir, names: &[&str], cause: &str) {
    for name in names.iter().chain(&["."]) {
        assert_refused(tiermul(BENCH).arg(Path::join(folder.path(), name)), cause);
    }
}

#[test]
fn any_part_the_index_or_the_folder_gives_the_whole_model() {
    let folder = split();
    write(&folder, "._m.gguf", "left by macOS");
    assert_whole(&folder, &GGUF);
    for names in [SHARDS, ["model.safetensors", "extra.safetensors"]] {
        assert_whole(&sharded(names), &[names[0], names[1], INDEX]);
    }
}

#[test]
fn the_first_part_may_hold_only_metadata() {
    let folder = split();
    for (name, part) in GGUF.iter().zip(gguf(&["a", "b", "c"]).split(&[0, 2])) {
        write(&folder, name, part.bytes());
    }
    assert_whole(&folder, &GGUF);
}

#[test]
fn a_merged_file_is_whole() {
    let folder = TempDir::new().unwrap();
    let merged = gguf(&["a", "b", "c"]).split(&[]).remove(0).pair("split.count", U16, &[0, 0]);
    write(&folder, "merged.gguf", merged.bytes());
    assert_whole(&folder, &["merged.gguf"]);
}

#[test]
fn a_missing_or_cut_off_part_is_named() {
    for (folder, lost, others) in
        [(split(), GGUF[0], [GGUF[1], GGUF[2]]), (sharded(SHARDS), SHARDS[1], [SHARDS[0], INDEX])]
    {
        let bytes = fs::read(folder.path().join(lost)).unwrap();
        write(&folder, lost, &bytes[..30]);
        assert_broken(&folder, &others, "cut off");
        assert_broken(&folder, &others, lost);
        fs::remove_file(folder.path().join(lost)).unwrap();
        assert_broken(&folder, &others, &format!("part {lost} is missing: the download"));
    }
}

#[test]
fn a_part_that_cannot_find_the_others_does_not_pass_as_the_whole() {
    let folder = sharded(SHARDS);
    fs::remove_file(folder.path().join(INDEX)).unwrap();
    assert_broken(&folder, &SHARDS, "no .safetensors.index.json beside it");
    assert_file_refused(&gguf(&["a", "b"]).split(&[1])[1].bytes(), "must end in -00002-of-00002.gguf");
}

#[test]
fn gguf_parts_that_do_not_belong_together_are_refused() {
    let last = |names: &[&str]| gguf(names).split(&[1, 2]).remove(2);
    let cases = [
        (last(&["a", "b", "a"]), "tensor a is in both m-00001-of-00003.gguf and m-00003-of-00003.gguf"),
        (last(&["a", "b", "c", "d"]), "not part 3 of 3 of a model with 3 tensors"),
        (last(&["a", "b", "c"]).pair("split.no", U16, &[1, 0]), "not part 3 of 3"),
        (last(&["a", "b", "c"]).pair("split.no", U16, &[3, 0]), "split.no is 3"),
        (last(&["a", "b"]).pair("split.tensors.count", I32, &[3, 0, 0, 0]), "its parts hold 2 tensors"),
        (last(&["a", "b"]).pair("split.tensors.count", I32, &[255; 4]), "split.tensors.count is -1"),
        (gguf(&["c"]), "not part 3 of 3"),
    ];
    for (part, cause) in cases {
        let folder = split();
        write(&folder, GGUF[2], part.bytes());
        assert_broken(&folder, &GGUF[..2], cause);
    }
}

#[test]
fn shards_must_agree_with_a_sound_index() {
    let cases = [
        (SHARDS[1], shard(&["b"]), "has no tensor c, which its index places in model-00002"),
        (SHARDS[1], shard(&["a", "b", "c"]), "tensor a is in both"),
        (INDEX, "{}".into(), "missing field `weight_map`"),
        (INDEX, r#"{"weight_map": {}}"#.into(), "lists no tensors"),
        (INDEX, index([SHARDS[0], "../b.safetensors"]).into(), "not a file in its folder"),
        (INDEX, b"{\"caf\xe9\": 1}".into(), "not valid UTF-8"),
    ];
    for (name, bytes, cause) in cases {
        let folder = sharded(SHARDS);
        write(&folder, name, bytes);
        assert_broken(&folder, &[SHARDS[0], INDEX], cause);
    }
}

#[test]
fn an_index_may_have_a_byte_order_mark() {
    let (folder, text) = (sharded(SHARDS), format!("\u{feff}{}\r\n", index(SHARDS)));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        write(&folder, INDEX, bytes);
        assert_whole(&folder, &[SHARDS[1], INDEX]);
    }
}

#[test]
fn a_folder_with_several_models_asks_which() {
    let folder = split();
    write(&folder, "other.gguf", gguf(&["a"]).bytes());
    assert_broken(&folder, &[], "name one: m-00001-of-00003.gguf, other.gguf");
}

#[test]
fn a_name_used_twice_in_one_file_is_refused() {
    assert_file_refused(&gguf(&["a", "b", "a"]).bytes(), "two tensors named a");
    let entry = |start| format!(r#""w":{{"dtype":"U8","shape":[1,1],"data_offsets":[{start},{}]}}"#, start + 1);
    assert_file_refused(&raw_model(&format!("{{{},{}}}", entry(0), entry(1)), &[0; 2]), "two tensors named w");
    let mut twice = gguf(&["a"]).pair("key", U16, &[1, 0]);
    twice.pairs.extend(Gguf::new().pair("key", U16, &[2, 0]).pairs);
    assert_file_refused(&twice.bytes(), "key key has two values");
}
