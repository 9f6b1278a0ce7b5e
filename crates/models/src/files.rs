//! All the files of one model's weights.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use memmap2::Mmap;

use crate::gguf::{self, Metadata, Split};
use crate::{Index, Tensor, folder, is_index, map, safetensors};

const MIXED: &str = "the files probably come from different versions of the model";

/// Whether the bytes start as a GGUF or safetensors file does.
pub fn recognises(file: &[u8]) -> bool {
    file.starts_with(gguf::MAGIC) || safetensors::recognises(file)
}

/// The tensors of one file of either format, which may be only a part of a model.
pub fn tensors(file: &[u8]) -> Result<Vec<Tensor<'_>>> {
    if file.starts_with(gguf::MAGIC) { Ok(gguf::read(file)?.1) } else { safetensors::tensors(file) }
}

/// A whole model, mapped.
pub struct Files {
    folder: PathBuf,
    /// Each with its name, in order. Never empty.
    parts: Vec<(String, Mmap)>,
    /// Empty if there is none.
    index: Index,
    /// How many tensors a split GGUF model says that it has.
    promised: Option<usize>,
}

impl Files {
    /// Opens the model of which `path` is the file, any part, the index or the folder.
    ///
    /// # Errors
    /// If a part is missing, damaged or another model's, or the parts don't hold each tensor once. The caller adds
    /// `path` to the message.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Self::around(path);
        }
        let file = folder::model(path)?;
        Self::around(&file).with_context(|| folder::file_name(&file))
    }

    /// Where the files are, and with them a checkpoint's config and tokenizer.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A GGUF model's keys, which its first part holds. `None` for safetensors.
    pub fn metadata(&self) -> Result<Option<Metadata<'_>>> {
        let first = self.parts.first().filter(|(_, bytes)| bytes.starts_with(gguf::MAGIC));
        first.map(|(_, bytes)| Ok(gguf::read(bytes)?.0)).transpose()
    }

    /// Those of every part.
    pub fn tensors(&self) -> Result<Vec<Tensor<'_>>> {
        let (mut all, mut homes) = (Vec::new(), HashMap::new());
        for (part, bytes) in &self.parts {
            let found = tensors(bytes);
            let is_whole = self.promised.is_none() && self.index.weight_map.is_empty();
            for tensor in if is_whole { found } else { found.with_context(|| format!("part {part}")) }? {
                if let Some(other) = homes.insert(tensor.name.clone(), part) {
                    bail!("tensor {} is in both {other} and {part}: {MIXED}", tensor.name);
                }
                all.push(tensor);
            }
        }
        if let Some((name, part)) = self.index.weight_map.iter().find(|&(name, _)| !homes.contains_key(name)) {
            bail!("has no tensor {name}, which its index places in {part}: {MIXED}");
        }
        let (found, promised) = (all.len(), self.promised.unwrap_or(all.len()));
        ensure!(found == promised, "its parts hold {found} tensors, and split.tensors.count is {promised}: {MIXED}");
        Ok(all)
    }

    fn around(path: &Path) -> Result<Self> {
        let folder = folder::of(path).into();
        let mut files = Self { folder, parts: Vec::new(), index: Index::default(), promised: None };
        if is_index(path) {
            files.add_listed(Index::read(path)?)?;
        } else {
            files.add_with_siblings(path)?;
        }
        files.tensors()?;
        Ok(files)
    }

    fn add_with_siblings(&mut self, path: &Path) -> Result<()> {
        let (name, bytes) = (folder::file_name(path), map(path)?);
        if bytes.starts_with(gguf::MAGIC) {
            if let Some(split) = Split::read(&gguf::read(&bytes)?.0)? {
                return self.add_split(split, &name);
            }
        } else if let Some(index) = Index::of_part(path)? {
            return self.add_listed(index);
        }
        self.parts.push((name, bytes));
        Ok(())
    }

    fn add_listed(&mut self, index: Index) -> Result<()> {
        for name in index.parts() {
            self.parts.push((name.into(), self.map_part(name)?));
        }
        self.index = index;
        Ok(())
    }

    fn add_split(&mut self, split: Split, own_name: &str) -> Result<()> {
        for (number, name) in split.names(own_name)?.enumerate() {
            let bytes = self.map_part(&name)?;
            let checked = gguf::read(&bytes).and_then(|(metadata, _)| split.ensure_part(number, &metadata));
            checked.with_context(|| format!("part {name}"))?;
            self.parts.push((name, bytes));
        }
        self.promised = Some(split.tensors);
        Ok(())
    }

    fn map_part(&self, name: &str) -> Result<Mmap> {
        let path = self.folder.join(name);
        ensure!(
            path.try_exists().unwrap_or(true),
            "part {name} is missing: the download is probably incomplete, or the part was moved or renamed"
        );
        map(&path).with_context(|| format!("part {name}"))
    }
}
