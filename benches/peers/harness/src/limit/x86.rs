//! The probes for x86-64, on the widest vectors that the host has.

use std::arch::asm;
use std::arch::x86_64::{__m128i, __m256i, __m512i};

use super::{Probe, read_as};
use crate::{Case, Element};

const ITERATIONS: usize = 4096;

pub fn read<const STREAMS: usize>(bytes: &[u8]) {
    #[target_feature(enable = "avx512f")]
    fn zmm<const STREAMS: usize>(bytes: &[u8]) {
        read_as::<__m512i, STREAMS>(bytes);
    }
    #[target_feature(enable = "avx")]
    fn ymm<const STREAMS: usize>(bytes: &[u8]) {
        read_as::<__m256i, STREAMS>(bytes);
    }
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the feature was just detected.
        unsafe { zmm::<STREAMS>(bytes) }
    } else if is_x86_feature_detected!("avx") {
        // SAFETY: the feature was just detected.
        unsafe { ymm::<STREAMS>(bytes) }
    } else {
        read_as::<__m128i, STREAMS>(bytes);
    }
}

/// A probe, if the host has `$feature`, that repeats `$step` on 12 independent accumulators: enough to
/// hide its latency. `\i` is the accumulator's number, and `$macs` the multiply-adds in one step.
macro_rules! peak {
    ($case:ident, $name:literal, $feature:tt, $macs:literal, $step:literal) => {
        is_x86_feature_detected!($feature).then(|| {
            Probe::new($name, $case.operations() / (2 * $macs * 12 * ITERATIONS * $case.threads) as f64, |_| {
                // SAFETY: the feature was detected, and the loop changes only the registers that it declares.
                unsafe {
                    asm!(
                        "vzeroall",
                        ".p2align 6",
                        "2:",
                        ".irp i, 0,1,2,3,4,5,6,7,8,9,10,11",
                        $step,
                        ".endr",
                        "dec rcx",
                        "jnz 2b",
                        "vzeroupper",
                        inout("rcx") ITERATIONS => _,
                        clobber_abi("sysv64"),
                        options(nomem, nostack),
                    );
                }
            })
        })
    };
}

/// The peak of the best instruction that sums the case's type exactly.
pub fn arithmetic(case: Case) -> Option<Probe<'static>> {
    let vnni = [
        peak!(case, "vpdpbusd", "avx512vnni", 64, r"vpdpbusd zmm\i, zmm14, zmm15"),
        peak!(case, "vpdpbusd", "avxvnni", 32, r"{{vex}} vpdpbusd ymm\i, ymm14, ymm15"),
    ];
    // A block format's narrow codes don't saturate.
    let bytes = [
        peak!(case, "vpmaddubsw", "avx512bw", 64, r"vpmaddubsw zmm13, zmm14, zmm15; vpaddw zmm\i, zmm\i, zmm13"),
        peak!(case, "vpmaddubsw", "avx2", 32, r"vpmaddubsw ymm13, ymm14, ymm15; vpaddw ymm\i, ymm\i, ymm13"),
    ];
    let words = [
        peak!(case, "vpmaddwd", "avx512bw", 32, r"vpmaddwd zmm13, zmm14, zmm15; vpaddd zmm\i, zmm\i, zmm13"),
        peak!(case, "vpmaddwd", "avx2", 16, r"vpmaddwd ymm13, ymm14, ymm15; vpaddd ymm\i, ymm\i, ymm13"),
    ];
    let floats = [
        peak!(case, "FMA", "avx512f", 16, r"vfmadd231ps zmm\i, zmm14, zmm15"),
        peak!(case, "FMA", "fma", 8, r"vfmadd231ps ymm\i, ymm14, ymm15"),
    ];
    let doubles = [
        peak!(case, "FMA", "avx512f", 8, r"vfmadd231pd zmm\i, zmm14, zmm15"),
        peak!(case, "FMA", "fma", 4, r"vfmadd231pd ymm\i, ymm14, ymm15"),
    ];
    let best_first = match (case.output().real(), case.types.1) {
        (Element::I32, _) => vec![vnni, words],
        (_, Element::Block(_) | Element::Grouped(_)) => vec![vnni, bytes],
        (Element::F64, _) => vec![doubles],
        _ => vec![floats],
    };
    best_first.into_iter().flatten().flatten().next()
}
