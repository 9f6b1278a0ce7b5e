//! A `MUL_MAT` row, and the rules that its shapes obey.

use super::cells;

/// The columns that describe a product.
pub const COLUMNS: [&str; 5] = ["Op", "Count", "Result", "Src0", "Src1"];

/// Y[b, h, m, n] = X[b, h, m, k] · W[b₀, h₀, n, k]ᵀ, where neighbouring heads and batch entries share weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Counted from 1.
    pub line: usize,
    /// How often the model issued it.
    pub count: u64,
    /// ggml's names in lower case, such as `f16` or `q4_k`.
    pub x_type: String,
    pub w_type: String,
    pub y_type: String,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// `[b, h]`, of X and Y.
    pub x_batch: [usize; 2],
    /// `[b₀, h₀]`. Each is positive and divides its match in `x_batch`.
    pub w_batch: [usize; 2],
}

pub fn is_product(op: &str) -> bool {
    cells::key(op) == "mulmat"
}

impl Row {
    pub(super) fn parse(line: usize, [_, count, result, src0, src1]: [&str; 5]) -> Result<Self, String> {
        let count = parse_count(count).ok_or_else(|| format!("Count is `{count}`, not a whole number"))?;
        let (y_type, y_sizes) = parse_tensor("Result", result)?;
        let (w_type, [k, n, h0, b0]) = parse_tensor("Src0", src0)?;
        let (x_type, [depth, m, h, b]) = parse_tensor("Src1", src1)?;
        if k != depth {
            return Err(format!("Src0 starts with {k} and Src1 with {depth}, but both are the depth"));
        }
        for (shared, all) in [(h0, h), (b0, b)] {
            if all == 0 || !all.is_multiple_of(shared) {
                return Err(format!("Src1's batch size {all} is not a positive multiple of Src0's {shared}"));
            }
        }
        if y_sizes != [n, m, h, b] {
            return Err(format!("Result is {y_sizes:?}, but Src0 and Src1 give {:?}", [n, m, h, b]));
        }
        Ok(Self { line, count, x_type, w_type, y_type, m, n, k, x_batch: [b, h], w_batch: [b0, h0] })
    }
}

/// Spreadsheets write 22 as `22.0` or `22,00`. Three zeros could be thousands, so they are refused.
fn parse_count(cell: &str) -> Option<u64> {
    let (whole, fraction) = cell.split_once(['.', ',']).unwrap_or((cell, "0"));
    whole.parse().ok().filter(|_| matches!(fraction, "0" | "00"))
}

/// A type and its sizes, fastest first. As in ggml, sizes left off the end are 1.
fn parse_tensor(column: &str, cell: &str) -> Result<(String, [usize; 4]), String> {
    let parse = || {
        let (type_name, list) = cell.strip_suffix(']')?.split_once('[')?;
        let type_name = Some(cells::trim(type_name)).filter(|name| !name.is_empty())?;
        let mut sizes = [1; 4];
        for (axis, size) in cells::sizes(list).enumerate() {
            *sizes.get_mut(axis)? = size.parse().ok()?;
        }
        Some((type_name.to_lowercase(), sizes))
    };
    parse().ok_or_else(|| format!("{column} is `{cell}`, not a type and its sizes, such as f32 [64,7,1,1]"))
}
