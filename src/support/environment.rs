//! Reads environment variables, and writes to stderr.

/// Empty counts as unset.
pub fn variable(name: &str) -> Option<std::string::String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

/// One write, so that the lines of threads don't mix. A closed stderr is no reason to panic.
pub fn print_line(line: core::fmt::Arguments<'_>) {
    use std::io::Write;

    let mut buffer = std::io::Cursor::new([0; 1024]);
    let _ = writeln!(buffer, "{line}");
    let _ = std::io::stderr().write_all(&buffer.get_ref()[..buffer.position() as usize]);
}
