//! Names such as `model-00001-of-00002.gguf`, which llama.cpp and transformers give to a model's parts.

/// What comes before and after a part's numbers.
pub fn split(name: &str) -> Option<(&str, &str)> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let (before, after) = name.rsplit_once("-of-")?;
    let (stem, ending) = (before.trim_end_matches(is_digit), after.trim_start_matches(is_digit));
    (stem.len() < before.len() && ending.len() < after.len()).then_some((stem, ending))
}
