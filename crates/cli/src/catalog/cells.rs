//! What a cell holds, and the cells of pasted text, which has no one delimiter.

/// In order of trust: a line with tabs may have commas inside its cells.
pub const DELIMITERS: [char; 4] = ['\t', '|', ';', ','];

/// The cells between any mix of spaces and delimiters. A type stays with the sizes that follow it.
pub fn loose(line: &str) -> Vec<&str> {
    let (mut bracketed, mut rest) = (false, line.chars());
    // How long the line is from the next character that isn't padding. Finding that once keeps long gaps linear.
    let mut solid = usize::MAX;
    let separates = |character| {
        rest.next();
        let rest = rest.as_str();
        if rest.len() < solid {
            solid = rest.trim_start_matches(is_padding).len();
        }
        bracketed = character == '[' || (bracketed && character != ']');
        let is_gap = is_padding(character) || DELIMITERS.contains(&character);
        is_gap && !bracketed && !rest[rest.len() - solid..].starts_with('[')
    };
    line.split(separates).map(trim).filter(|cell| !cell.is_empty()).collect()
}

/// Whether the line has something like `f32 [64,7`, which prose and prompts don't.
pub fn has_tensor(line: &str) -> bool {
    line.match_indices('[').any(|(at, _)| {
        let before = line[..at].trim_end_matches(is_padding);
        let mut sizes = sizes(line[at + 1..].split(['[', ']']).next().unwrap_or_default());
        let mut is_number = || sizes.next().is_some_and(|size| size.parse::<f64>().is_ok());
        before.ends_with(char::is_alphanumeric) && is_number() && is_number()
    })
}

/// The items between a tensor's brackets. Empty ones are kept, so that a lost size is noticed.
pub fn sizes(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';']).flat_map(|item| {
        let item = trim(item);
        item.split_whitespace().chain(item.is_empty().then_some(""))
    })
}

/// A name without case or punctuation: `Src 0` and `src0` have the same key.
pub fn key(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn trim(cell: &str) -> &str {
    cell.trim_matches(is_padding)
}

/// Spaces, and what spreadsheets, Markdown and joined files leave around a cell.
pub fn is_padding(character: char) -> bool {
    character.is_whitespace() || "\"'`“”>\u{feff}\u{200b}".contains(character)
}
