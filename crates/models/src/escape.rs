//! Printing what a file holds.

/// Spells out what isn't printable, so that a name from a file can't break a line or steer the terminal.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' | '\'' | '"' => escaped.push(character),
            _ => escaped.extend(character.escape_debug()),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unprintable_characters_are_escaped() {
        assert_eq!(escape("a\n\u{1b}[2J\u{9b}\u{202e}"), r"a\n\u{1b}[2J\u{9b}\u{202e}");
        assert_eq!(escape(r#"C:\模型\"é's""#), r#"C:\模型\"é's""#);
    }
}
