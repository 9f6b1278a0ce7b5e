//! Finding the model in a folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::{index, part_name};

/// In the order in which transformers looks for them.
const USUAL: [&str; 2] = ["model.safetensors", "model.safetensors.index.json"];

/// A file from which the whole of the folder's one model can be found.
pub fn model(folder: &Path) -> Result<PathBuf> {
    let names = names(folder)?;
    if let Some(usual) = USUAL.iter().find(|&usual| names.iter().any(|name| name == usual)) {
        return Ok(folder.join(usual));
    }
    // An index stands for the safetensors files beside it, and any part for the others.
    let indexed = names.iter().any(|name| index::is_of_safetensors(name));
    let mut models = BTreeMap::new();
    for name in &names {
        if index::is_of_safetensors(name) || name.ends_with(".gguf") || (!indexed && name.ends_with(".safetensors")) {
            models.entry(part_name::split(name).unwrap_or((name, ""))).or_insert(name.as_str());
        }
    }
    match Vec::from_iter(models.into_values())[..] {
        [] => bail!("is a directory with no model.safetensors, nor any other safetensors or GGUF file"),
        [only] => Ok(folder.join(only)),
        ref several => bail!("is a directory with several models, so name one: {}", several.join(", ")),
    }
}

/// In order, and without hidden files, such as the `._model.gguf` that macOS leaves.
pub fn names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    // The parent of a bare name is empty.
    for entry in fs::read_dir(Path::new(".").join(folder))? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| !name.starts_with('.')));
    }
    names.sort();
    Ok(names)
}

pub fn of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}
