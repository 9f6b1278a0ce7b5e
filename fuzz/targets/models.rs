//! The GGUF and safetensors readers.
#![no_main]

use arbitrary::Arbitrary;
use tiermul_fuzz::{Number, Piece, join};
use tiermul_models::gguf;

const KEYS: [&str; 2] = ["general.alignment", "key"];
const JSON: [&str; 8] = ["F32", "BF16", "U8", "F64", "F4", "\"", ",", "\"__metadata__\":{},"];

#[derive(Arbitrary, Debug)]
enum File {
    /// Pairs and descriptions that are sound as far as their pieces.
    Gguf {
        pairs: Vec<(bool, u8, Vec<Piece>)>,
        tensors: Vec<(Vec<Number>, u8, Number)>,
        data: u16,
    },
    RawGguf(Vec<Piece>),
    Safetensors {
        tensors: Vec<(Vec<Piece>, Vec<Number>, [Number; 2])>,
        data: u8,
    },
    Raw(Vec<u8>),
}

impl File {
    fn bytes(&self) -> Vec<u8> {
        const START: &[u8] = b"GGUF\x03\0\0\0";
        let wide = |number: usize| (number as u64).to_le_bytes();
        let narrow = |number: usize| (number as u32).to_le_bytes();
        match self {
            Self::Gguf { pairs, tensors, data } => {
                let mut bytes = [START, &wide(tensors.len()), &wide(pairs.len())].concat();
                for (key, value_type, value) in pairs {
                    let (key, value_type) = (KEYS[usize::from(*key)], narrow(usize::from(value_type % 14)));
                    bytes.extend([&wide(key.len())[..], key.as_bytes(), &value_type, &join(value, &KEYS)].concat());
                }
                for (name, (sizes, type_id, offset)) in tensors.iter().enumerate() {
                    bytes.extend([&wide(1)[..], &[b'0' + (name % 64) as u8], &narrow(sizes.len())].concat());
                    bytes.extend(sizes.iter().flat_map(|size| wide(size.get())));
                    bytes.extend([&narrow(usize::from(type_id % 44))[..], &wide(offset.get())].concat());
                }
                [bytes, vec![0; usize::from(*data)]].concat()
            }
            Self::RawGguf(pieces) => [START, &join(pieces, &KEYS)].concat(),
            Self::Safetensors { tensors, data } => {
                let entries = tensors.iter().enumerate().map(|(name, (dtype, shape, offsets))| {
                    let (dtype, shape) = (join(dtype, &JSON), Vec::from_iter(shape.iter().map(|size| size.get())));
                    let (dtype, offsets) = (String::from_utf8_lossy(&dtype), offsets.map(Number::get));
                    format!(r#""{name}":{{"dtype":"{dtype}","shape":{shape:?},"data_offsets":{offsets:?}}}"#)
                });
                let header = format!("{{{}}}", Vec::from_iter(entries).join(","));
                [&wide(header.len())[..], header.as_bytes(), &vec![0; usize::from(*data)]].concat()
            }
            Self::Raw(bytes) => bytes.clone(),
        }
    }
}

libfuzzer_sys::fuzz_target!(|file: File| {
    let bytes = file.bytes();
    assert!(tiermul_cli::products_in(&bytes, false).unwrap_or(0) <= bytes.len());
    if let Ok((metadata, _)) = gguf::read(&bytes) {
        let key = KEYS[1];
        let readings = [
            metadata.size(key).is_ok(),
            metadata.bool(key).is_ok(),
            metadata.f32(key).is_ok(),
            metadata.string(key).is_ok(),
            metadata.strings(key).is_ok(),
            metadata.i32s(key).is_ok(),
        ];
        assert!(readings.iter().filter(|&&read| read).count() <= 1, "a value has one type");
    }
});
