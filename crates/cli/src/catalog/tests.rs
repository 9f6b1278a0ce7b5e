use super::{Catalog, Row};

const HEADER: &str = "Op\tDecision\tCount\tResult\tSrc0\tSrc1";
const PRODUCT: &str = "MUL_MAT\tREJECTED\t22\tf32 [5,7,8,6]\tq4_K [256,5,4,3]\tf32 [256,7,8,6]";
const OTHER: &str = "MUL_MAT_ID\tSUPPORTED\t1\tf32 [64,1,1,1]\tf32 [64,1,1,1]\tnone [0,0,0,0]";

fn each_line(change: impl Fn(&str) -> String) -> String {
    [HEADER, PRODUCT, OTHER].map(|line| change(line) + "\n").concat()
}

fn table() -> String {
    each_line(str::to_owned)
}

#[track_caller]
fn assert_reads(bytes: impl AsRef<[u8]>, line: usize) {
    let (catalog, text) = (Catalog::read(bytes.as_ref()), String::from_utf8_lossy(bytes.as_ref()));
    let [x_type, w_type, y_type] = ["f32", "q4_k", "f32"].map(String::from);
    let (x_batch, w_batch) = ([6, 8], [3, 4]);
    assert_eq!(catalog.unreadable, [], "{text}");
    let row = Row { line, count: 22, x_type, w_type, y_type, m: 7, n: 5, k: 256, x_batch, w_batch };
    assert_eq!(catalog.rows, [row], "{text}");
    assert_eq!(catalog.skipped, [("MUL_MAT_ID".into(), 1)].into(), "{text}");
}

#[test]
fn any_encoding_and_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = table().replace('\n', ending);
        assert_reads(text.trim_end(), 2);
        let marked = format!("\u{feff}{text}");
        assert_reads(&marked, 2);
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_reads(marked.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>(), 2);
        }
    }
    assert_reads([b"Mod\xe8le\n", table().as_bytes()].concat(), 3);
}

#[test]
fn any_separator_and_letter_case() {
    for separator in [" ", "    ", "\u{a0}", ",", ", ", ";", " | ", "\t\t", " \t "] {
        assert_reads(table().replace('\t', separator), 2);
        assert_reads(table().replacen('\t', separator, 7), 2);
    }
    assert_reads(each_line(|line| format!("\"{}\"", line.replace('\t', "\",\""))), 2);
    assert_reads(each_line(|line| format!("| {} |", line.replace('\t', " | "))), 2);
    assert_reads(each_line(|line| format!(">   {line}\t\t")), 2);
    for (from, to) in [(",", ", "), (",", " "), (" [", "["), ("22", "22.0"), ("Src", "src ")] {
        assert_reads(table().replace(from, to), 2);
    }
    assert_reads(table().to_lowercase(), 2);
    assert_reads(table().to_uppercase(), 2);
}

#[test]
fn a_quoted_cell_may_hold_delimiters_and_quotes() {
    for separator in [",", ", ", ";", "\t", " | "] {
        for note in [format!("\"one{separator}two\""), format!("\"5\"\" wide{separator}or so\"")] {
            let line = |first: &str, rest: &str| format!("{first}\t{rest}\n").replace('\t', separator);
            assert_reads([line("Note", HEADER), line(&note, PRODUCT), line("", OTHER)].concat(), 2);
        }
    }
    assert_reads(table().replace("22", "\"22,0\"").replace('\t', ", "), 2);
    assert_reads(format!("{}\n{OTHER}", PRODUCT.replace("REJECTED", "\"too large, or not\"").replace('\t', ",")), 1);
}

#[test]
fn a_tensor_may_hold_unquoted_delimiters() {
    for separator in [",", ";", "\t"] {
        assert_reads(each_line(|line| format!("a note\t{line}").replace([',', '\t'], separator)), 2);
    }
}

#[test]
fn a_stray_quote_ends_with_its_line() {
    assert_reads(format!("\"A title, cut off\n{}", table().replace('\t', ",")), 3);
}

#[test]
fn the_header_places_the_columns() {
    assert_reads(each_line(|line| line.rsplit('\t').collect::<Vec<_>>().join("\t")), 2);
    assert_reads(each_line(|line| format!("a note, or two\t{line}")), 2);
    assert_reads(format!("\t{HEADER}\n0\t{PRODUCT}\n1\t{OTHER}"), 2);
    assert_reads(table().replace("REJECTED", ""), 2);
    assert_reads(format!("{PRODUCT}\n{OTHER}"), 1);
}

#[test]
fn text_around_the_table_is_left_alone() {
    let above = "MUL_MAT and others\n[me@host ~]$ grep MUL_MAT log[1]\n";
    let below = format!("\t\t\n# {PRODUCT}\n{HEADER}\n2 rows [12:30]\n$ ");
    assert_reads(format!("{above}{HEADER}\n\n--- | ---\n{PRODUCT}\n{OTHER}\n{below}"), 6);
}

#[test]
fn a_damaged_row_is_reported_with_its_line() {
    let damages = [
        ("22", "many", "Count is `many`"),
        ("22", "1.000", "Count is `1.000`"),
        ("22", "-1", "Count is `-1`"),
        ("22", "", "Count is ``"),
        ("MUL_MAT", "", "Op is ``"),
        ("MUL_MAT", "MUL_MAT (slow)", "Op is `MUL_MAT (slow)`"),
        ("MUL_MAT\t", "", "expected 6 columns, and found 5"),
        ("REJECTED", "not \"this\tone\"", "must be quoted as a whole"),
        ("q4_K", "", "Src0 is `[256,5,4,3]`"),
        ("256,5", "256,,5", "Src0 is"),
        ("256,5,4,3", "256,5,4,3,1", "Src0 is"),
        ("256,7", "99999999999999999999,7", "Src1 is"),
        ("256,7", "512,7", "both are the depth"),
        ("5,4,3", "5,3,3", "8 is not a positive multiple of Src0's 3"),
        ("5,4,3", "5,4,0", "6 is not a positive multiple of Src0's 0"),
        ("[5,7", "[7,5", "give [5, 7, 8, 6]"),
    ];
    let changed = damages.map(|(from, to, cause)| (PRODUCT.replace(from, to), cause));
    let cut_off = ("MUL_MAT".len()..PRODUCT.len()).map(|len| (PRODUCT[..len].into(), ""));
    let joined = (format!("{OTHER}{PRODUCT}"), "columns");
    for (row, cause) in changed.into_iter().chain(cut_off).chain([joined]) {
        let catalog = Catalog::read(format!("{HEADER}\r\n\r\n{row}\r\n{PRODUCT}").as_bytes());
        assert!(matches!(&catalog.unreadable[..], [(3, found)] if found.contains(cause)), "{row}: {catalog:?}");
        assert_eq!(catalog.rows.len(), 1);
    }
}
