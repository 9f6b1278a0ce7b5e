//! Writing GGUF files, sound or not.

pub const U8: u32 = 0;
pub const U16: u32 = 2;
pub const U32: u32 = 4;
pub const I32: u32 = 5;
pub const STRING: u32 = 8;
pub const ARRAY: u32 = 9;

#[derive(Clone)]
pub struct Gguf {
    pub version: u32,
    /// Of the padding, whatever the metadata says.
    pub alignment: usize,
    pub pairs: Vec<Vec<u8>>,
    pub descriptions: Vec<Vec<u8>>,
    pub data: Vec<u8>,
}

impl Gguf {
    pub fn new() -> Self {
        Self { version: 3, alignment: 32, pairs: vec![], descriptions: vec![], data: vec![] }
    }

    pub fn without(mut self, key: &str) -> Self {
        self.pairs.retain(|pair| !pair.starts_with(&string(key)));
        self
    }

    /// Adds a key, or replaces it.
    pub fn pair(mut self, key: &str, value_type: u32, value: &[u8]) -> Self {
        self = self.without(key);
        self.pairs.push([&string(key)[..], &value_type.to_le_bytes(), value].concat());
        self
    }

    /// Describes a tensor without storing it. `sizes` has the fastest axis first.
    pub fn describe(mut self, name: &str, type_id: u32, sizes: &[u64], offset: u64) -> Self {
        let mut description = string(name);
        description.extend((sizes.len() as u32).to_le_bytes());
        description.extend(sizes.iter().flat_map(|size| size.to_le_bytes()));
        description.extend(type_id.to_le_bytes());
        description.extend(offset.to_le_bytes());
        self.descriptions.push(description);
        self
    }

    pub fn tensor(mut self, name: &str, type_id: u32, sizes: &[u64], bytes: &[u8]) -> Self {
        let offset = pad(&mut self.data, self.alignment);
        self.data.extend(bytes);
        self.describe(name, type_id, sizes, offset as u64)
    }

    /// Parts that start at tensor 0 and at each of `cuts`. As with llama.cpp, only the first has the model's keys.
    pub fn split(&self, cuts: &[usize]) -> Vec<Self> {
        let bounds = [&[0], cuts, &[self.descriptions.len()]].concat();
        let parts = bounds.windows(2).zip(0_u16..).map(|(span, number)| {
            let pairs = if number == 0 { self.pairs.clone() } else { vec![] };
            Self { pairs, descriptions: self.descriptions[span[0]..span[1]].into(), ..self.clone() }
                .pair("split.no", U16, &number.to_le_bytes())
                .pair("split.count", U16, &(cuts.len() as u16 + 1).to_le_bytes())
                .pair("split.tensors.count", I32, &(self.descriptions.len() as i32).to_le_bytes())
        });
        parts.collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let counts = [self.descriptions.len(), self.pairs.len()].map(|count| (count as u64).to_le_bytes());
        let mut file = [*b"GGUF", self.version.to_le_bytes()].concat();
        file.extend([counts.concat(), self.pairs.concat(), self.descriptions.concat()].concat());
        pad(&mut file, self.alignment);
        file.extend(&self.data);
        file
    }
}

pub fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

pub fn array(element_type: u32, len: u64, elements: &[u8]) -> Vec<u8> {
    [&element_type.to_le_bytes()[..], &len.to_le_bytes(), elements].concat()
}

/// An array that holds an array, and so on.
pub fn nested_arrays(depth: usize) -> Vec<u8> {
    [array(ARRAY, 1, &[]).repeat(depth - 1), array(U8, 0, &[])].concat()
}

fn pad(bytes: &mut Vec<u8>, alignment: usize) -> usize {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    bytes.len()
}
