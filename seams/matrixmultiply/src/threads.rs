//! `MATMUL_NUM_THREADS`.

use std::io::Write;
use std::sync::LazyLock;

/// The original's most. tiermul's pool lowers any count to the number of cores.
const DEFAULT: usize = 4;

/// The variable is read once. Empty counts as unset, and `Gemm` takes 0 for 1.
#[inline]
pub fn count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let Some(value) = std::env::var_os("MATMUL_NUM_THREADS").filter(|value| !value.is_empty()) else {
            return DEFAULT;
        };
        value.to_str().and_then(|text| text.trim().parse().ok()).unwrap_or_else(|| {
            // A closed stderr is no reason to panic.
            let _ =
                writeln!(std::io::stderr(), "tiermul: warning: MATMUL_NUM_THREADS is {value:?}, not a count; using 1");
            1
        })
    });
    *COUNT
}
