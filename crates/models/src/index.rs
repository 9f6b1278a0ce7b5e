//! `model.safetensors.index.json`, which says in which file each of a checkpoint's tensors is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{folder, json, part_name};

/// The list of a checkpoint's parts.
#[derive(Default, Deserialize)]
pub struct Index {
    /// Each tensor's file.
    pub(crate) weight_map: BTreeMap<String, String>,
}

/// Whether it is named as an index is. A variant's is `model.safetensors.index.fp16.json`.
pub fn is_index(path: &Path) -> bool {
    let name = folder::file_name(path);
    name.contains(".index") && name.ends_with(".json")
}

pub(crate) fn is_of_safetensors(name: &str) -> bool {
    name.contains(".safetensors.index") && name.ends_with(".json")
}

impl Index {
    /// Reads and checks it, without opening the parts.
    pub fn read(path: &Path) -> Result<Self> {
        let index: Self = json(path)?;
        ensure!(!index.weight_map.is_empty(), "its weight_map lists no tensors");
        for part in index.parts() {
            let is_inside = Path::new(part).components().all(|c| matches!(c, Component::Normal(_) | Component::CurDir));
            ensure!(is_inside && !part.is_empty(), "its weight_map lists {part:?}, which is not a file in its folder");
        }
        Ok(index)
    }

    /// The files' names.
    pub fn parts(&self) -> BTreeSet<&str> {
        self.weight_map.values().map(String::as_str).collect()
    }

    /// The index that lists a safetensors file, unless that is a whole model.
    pub(crate) fn of_part(path: &Path) -> Result<Option<Self>> {
        let (folder, name) = (folder::of(path), folder::file_name(path));
        if name.ends_with(".safetensors") {
            for other in folder::names(folder).context("its folder")?.iter().filter(|other| is_of_safetensors(other)) {
                let index = Self::read(&folder.join(other)).with_context(|| other.clone())?;
                if index.parts().iter().any(|part| Path::new(part).file_name() == path.file_name()) {
                    return Ok(Some(index));
                }
            }
        }
        // The numbers can't stand in for the index, since some publishers count from 0.
        ensure!(
            part_name::split(&name).is_none_or(|(_, ending)| !ending.ends_with(".safetensors")),
            "is named as one part of a model, and no .safetensors.index.json beside it lists it: \
             the index was probably not downloaded, or the part was renamed"
        );
        Ok(None)
    }
}
