//! Tables, and the text in their cells.

use comfy_table::{CellAlignment, Table, presets};
pub use tiermul_models::escape;

use crate::workload::Accuracy;

pub enum Column {
    Text(&'static str),
    Number(&'static str),
}

/// A table that is also Markdown, so that it can be pasted into a report.
pub fn table<const N: usize>(columns: [Column; N], rows: impl IntoIterator<Item = [String; N]>) -> Table {
    let (titles, alignments): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .map(|column| match column {
            Column::Text(title) => (title, CellAlignment::Left),
            Column::Number(title) => (title, CellAlignment::Right),
        })
        .unzip();
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(titles);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| escape(&cell))));
    for (column, alignment) in table.column_iter_mut().zip(alignments) {
        column.set_cell_alignment(alignment);
    }
    table
}

/// JSON must escape only the controls below a space. This does the rest of what isn't printable.
pub fn escape_json(json: &str) -> String {
    let mut escaped = String::new();
    for character in json.chars() {
        if character <= '~' || character.escape_debug().len() == 1 {
            escaped.push(character);
        } else {
            escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    escaped
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    format!("{:.1} {unit}", seconds / size)
}

/// A report's last lines: the first mismatch of each row, then the count.
pub fn verdict<'a>(rows: impl Iterator<Item = &'a Accuracy>) -> String {
    let (mut lines, mut outputs, mut mismatches) = (Vec::new(), 0, 0);
    for row in rows {
        lines.extend(row.first_mismatch.as_deref().map(escape));
        outputs += row.outputs;
        mismatches += row.mismatches;
    }
    lines.push(match mismatches {
        0 => format!("Passed: all {outputs} outputs compared are within the oracle's bound."),
        _ => format!("FAILED: {mismatches} of {outputs} outputs compared are outside the oracle's bound."),
    });
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_take_the_largest_unit_that_fits() {
        assert_eq!([2.5, 0.25, 2.5e-6, 2.5e-8].map(duration), ["2.5 s", "250.0 ms", "2.5 µs", "25.0 ns"]);
    }
}
